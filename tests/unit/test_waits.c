/* Kernel stacks: how they are folded, sorted into causes, and merged. */
#include "tests/unit/support.h"

#include <sys/syscall.h>

#include "harness/sample/wait_sampler.h"
#include "harness/stats/waits.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"

#define READING "vfs_read;filemap_read;filemap_get_pages;folio_wait_bit_common"
#define JOURNAL "ext4_create;jbd2__journal_start;start_this_handle;wait_transaction_locked"

/* Linux 6.1 in User-Mode Linux shows the functions that take a lock, and x86 leaves them out. */
TEST(stacks_of_each_filesystem_get_their_cause)
{
	static const char *const cases[][2] = {
		{ "read", READING },
		{ "read", "ext4_bread;ext4_read_bh;__wait_on_buffer;__wait_on_bit;bit_wait_io" },
		{ "read", "xfs_iget;xfs_trans_read_buf_map;xfs_buf_read_map;xfs_buf_iowait" },
		{ "read", "btrfs_search_slot;btrfs_read_extent_buffer;read_extent_buffer_pages" },
		{ "read", "txCommit;__get_metapage;read_cache_page;folio_wait_bit_common" },
		{ "read",
		  "f2fs_iget;__get_node_page;lock_page;__folio_lock;folio_wait_bit_common" },
		{ "read", "reiserfs_lookup;search_by_key;__wait_on_buffer" },
		{ "read", "read();folio_wait_bit_common" },
		{ "journal", JOURNAL },
		{ "journal", "ext4_orphan_add;jbd2_journal_get_write_access;do_get_write_access" },
		{ "journal", "xfs_trans_reserve;xfs_log_reserve;xlog_grant_head_wait" },
		{ "journal", "btrfs_create_common;start_transaction;wait_current_trans" },
		{ "journal", "jfs_unlink;txCommit;lmLog;lmWriteRecord;lmNextPage;lbmAllocate" },
		{ "journal", "__block_write_begin_int;extAlloc;txBeginAnon;TXN_SLEEP_DROP_LOCK" },
		{ "journal", "reiserfs_create;do_journal_begin_r;queue_log_writer" },
		{ "journal", "f2fs_create;f2fs_balance_fs;f2fs_gc" },
		{ "fsync", "ext4_buffered_write_iter;ext4_sync_file;jbd2_log_wait_commit" },
		{ "fsync", "xfs_file_fsync;xfs_log_force_seq;xlog_wait_on_iclog" },
		{ "fsync", "btrfs_sync_file;folio_wait_writeback;folio_wait_bit_common" },
		{ "fsync", "jfs_fsync;jfs_commit_inode;txCommit;lmGroupCommit" },
		{ "fsync", "reiserfs_sync_file;flush_commit_list;mutex_lock;__mutex_lock" },
		{ "fsync", "fdatasync();folio_wait_bit_common" },
		{ "dirty", "generic_perform_write;balance_dirty_pages" },
		{ "writeback", "truncate_inode_pages;folio_wait_writeback;folio_wait_bit_common" },
		{ "queue", "ext4_sync_file;submit_bio;__rq_qos_throttle;wbt_wait;rq_qos_wait" },
		{ "lock", "jfs_create;txCommit;lmLog;mutex_lock;__mutex_lock" },
		{ "lock", "filename_create;down_write;rwsem_down_write_slowpath" },
		{ "lock", "vfs_write;ext4_buffered_write_iter" },
		{ "lock", "xfs_read_agi;xfs_buf_read_map;xfs_buf_find_lock;xfs_buf_lock" },
		{ "read", "xfs_da_read_buf;xfs_buf_read_map;xfs_buf_find_lock;xfs_buf_lock" },
		{ "read", "xfs_da_read_buf;xfs_buf_read_map;xfs_buf_lock;down;__down_common" },
		{ "read", "xfs_btree_read_buf_block;xfs_buf_read_map;xfs_buf_lock" },
		{ "journal", "xfs_da_read_buf;xfs_buf_lock;xfs_log_force;xlog_wait_on_iclog" },
		{ "lock", "__x64_sys_rename;do_renameat2" },
		{ "lock", "do_renameat2;lock_rename;lock_two_directories" },
		{ "lock", "__se_sys_rename;filename_renameat2;__start_renaming" },
		{ "lock", "__se_sys_unlink;filename_unlinkat" },
		{ "lock", "__se_sys_rmdir;filename_rmdir" },
		{ "lock", "do_file_open;path_openat;lookup_open" },
		{ "lock", "__x64_sys_utimensat;do_utimes;vfs_utimes" },
		{ "lock", "btrfs_search_slot;btrfs_read_lock_root_node" },
		{ "memory", "filemap_read;__alloc_pages;try_to_free_pages;reclaim_throttle" },
		{ "other", "path_openat;fuse_lookup;request_wait_answer" },
		{ "other", "sys_read;sock_read_iter;tcp_recvmsg;sk_wait_data" },
		{ "other", "folio_wait_bit_common" },
		{ "other", STACK_BLOCKED },
		{ "writeback", "[writeback]" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *expected = xprintf("%s %s", cases[i][0], cases[i][1]);

		assert_taken_equal(xprintf("%s %s", wait_cause_names[stack_cause(cases[i][1])].key,
					   cases[i][1]),
				   expected);
		assert_false(stack_is_idle(cases[i][1]));
	}
}

TEST(waiting_for_ones_own_processes_is_no_cause)
{
	assert_true(stack_is_idle("sys_wait4;kernel_wait4;do_wait"));
	assert_true(stack_is_idle("ksys_read;vfs_read;anon_pipe_read"));
	assert_true(stack_is_idle("do_pselect;core_sys_select;do_select"));
	assert_true(stack_is_idle("sys_vfork;kernel_clone;wait_for_completion_state"));
	assert_false(stack_is_idle("kernel_clone;copy_process;try_to_free_pages;shrink_node"));
	assert_false(stack_is_idle("common_nsleep;hrtimer_nanosleep"));
}

static char read_thread(enum wait_source source, char *folded)
{
	struct thread_files thread = stacks_thread(7);
	const char state = stacks_read(&thread, source, folded);

	stacks_close(&thread);
	return state;
}

static void a_stack_is_folded_to_bare_functions(void **state)
{
	AUTO_FREE char *call = xprintf("echo %d 0x3 >proc/7/task/7/syscall", SYS_fsync);
	char folded[FOLDED_STACK_BYTES];

	sys_set_prefix(*state);
	assert_int_equal(stacks_source(), WAITS_FROM_STATE);
	shell("mkdir -p proc/self proc/7/task/7; touch proc/self/wchan; cd proc/7/task/7\n"
	      "echo '7 (a) R) D 1' >stat; printf bit_wait_io >wchan\n"
	      "printf '[<0>] %s\\n' __schedule+0x5/0x9 'xlog_wait.isra.0+0x1/0x2 [xfs]' 0xffffc0 "
	      "vfs_fsync+0x1/0x2 do_syscall_64+0x1/0x2 >stack");
	assert_int_equal(stacks_source(), WAITS_FROM_STATE);
	shell("touch proc/self/stack");
	assert_int_equal(stacks_source(), WAITS_FROM_WCHAN);
	assert_int_equal(read_thread(WAITS_FROM_STACK, folded), 'D');
	assert_string_equal(folded, "vfs_fsync;xlog_wait");
	shell(call);
	assert_int_equal(read_thread(WAITS_FROM_WCHAN, folded), 'D');
	assert_string_equal(folded, "fsync();bit_wait_io");
	assert_int_equal(read_thread(WAITS_FROM_STATE, folded), 'D');
	assert_string_equal(folded, "fsync()");
	shell("cp proc/7/task/7/stack proc/self; echo '7 (a) Z 1' >proc/7/task/7/stat");
	assert_int_equal(stacks_source(), WAITS_FROM_STACK);
	assert_int_equal(read_thread(WAITS_FROM_STACK, folded), 0);
	sys_set_prefix("");
}

/* Of 10 s with 4 s of CPU time, of which the looks covered half. */
static struct sample sample_with(int64_t reading_s, int64_t journal_s, int64_t runnable_s)
{
	struct sample sample = sample_blank();

	sample.wall_ns = 10 * NS_PER_S;
	sample.job_cpu.total_ns = 4 * NS_PER_S;
	sample.waits = (struct sampled_waits){ WAITS_FROM_STACK, 50, 5 * NS_PER_S, { 0 } };
	named_times_add(&sample.waits.stacks, READING, reading_s * NS_PER_S / 2);
	named_times_add(&sample.waits.stacks, JOURNAL, journal_s * NS_PER_S / 2);
	named_times_add(&sample.waits.stacks, STACK_RUNNABLE, runnable_s * NS_PER_S / 2);
	return sample;
}

TEST(shares_add_up_and_running_is_no_waiting)
{
	struct sample samples[] = { sample_with(1, 4, 5), sample_with(3, 2, 5), sample_blank() };
	const struct sample *all[] = { &samples[0], &samples[1], &samples[2] };
	AUTO_WAITS struct waits both = waits_of((struct series){ all, 3 });
	AUTO_WAITS struct waits first = waits_of((struct series){ all, 1 });
	AUTO_WAITS struct waits none = waits_of((struct series){ all + 2, 1 });
	double growth_s;

	assert_int_equal(both.looks, 100);
	assert_int_equal(both.cause_count, 3);
	assert_near(both.running_share, 0.4, 1e-9);
	assert_string_equal(waits_top(&both), "journal");
	assert_near(both.causes[0].share, 0.3, 1e-9);
	assert_string_equal(both.causes[0].function, "wait_transaction_locked");
	assert_near(both.causes[1].seconds, 2, 1e-9);
	assert_string_equal(both.causes[1].function, "filemap_get_pages");
	assert_int_equal(both.causes[2].cause, WAIT_CPU);
	assert_near(both.causes[2].share, 0.1, 1e-9);
	assert_int_equal(waits_grown(&first, &both, &growth_s)->cause, WAIT_READ);
	assert_near(growth_s, 1, 1e-9);
	assert_null(waits_top(&none));
	assert_null(waits_grown(&none, &both, &growth_s));
	sample_free(&samples[0]);
	sample_free(&samples[1]);
}

/* The looks in a job of 20 s, of which the tenth has a cost of its own. */
static int64_t looks_in_job(int64_t usual_ns, int64_t tenth_ns, int64_t *cpu_ns)
{
	struct sampling_costs costs = { 0 };
	int64_t looks = 0;

	*cpu_ns = 0;
	for (int64_t clock_ns = 0; clock_ns < 20 * NS_PER_S;) {
		const int64_t look_ns = ++looks == 10 ? tenth_ns : usual_ns;

		*cpu_ns += look_ns;
		clock_ns += look_ns +
			    stack_sampling_pause_ns(&costs, clock_ns, clock_ns + look_ns, *cpu_ns);
	}
	return looks;
}

TEST(looks_keep_to_their_share_and_a_costly_one_is_paid_for_once)
{
	const int64_t cheap_ns = NS_PER_MS / 10;
	int64_t cpu_ns;

	/* 0.4% of the job's time, and 20 ms more. */
	assert_in_range(looks_in_job(cheap_ns, cheap_ns, &cpu_ns), 790, 800);
	assert_in_range(looks_in_job(cheap_ns, 40 * NS_PER_MS, &cpu_ns), 570, 601);
	assert_in_range(cpu_ns, 97 * NS_PER_MS, 100 * NS_PER_MS);
	assert_in_range(looks_in_job(2 * NS_PER_MS, 2 * NS_PER_MS, &cpu_ns), 40, 51);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_of_each_filesystem_get_their_cause),
		cmocka_unit_test(waiting_for_ones_own_processes_is_no_cause),
		scratch_test(a_stack_is_folded_to_bare_functions),
		cmocka_unit_test(shares_add_up_and_running_is_no_waiting),
		cmocka_unit_test(looks_keep_to_their_share_and_a_costly_one_is_paid_for_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
