#include "harness/stats/waits.h"

#include <fnmatch.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "harness/stats/estimate.h"
#include "lib/util/text.h"

const struct wait_cause_name wait_cause_names[WAIT_CAUSES] = {
	[WAIT_CPU] = { "cpu", "waiting for a CPU" },
	[WAIT_READ] = { "read", "waiting for reads" },
	[WAIT_JOURNAL] = { "journal", "waiting for the journal" },
	[WAIT_FSYNC] = { "fsync", "waiting in fsync" },
	[WAIT_DIRTY] = { "dirty", "throttled for dirty pages" },
	[WAIT_WRITEBACK] = { "writeback", "waiting for pages to be written" },
	[WAIT_QUEUE] = { "queue", "waiting for room in the request queue" },
	[WAIT_LOCK] = { "lock", "waiting for a lock" },
	[WAIT_MEMORY] = { "memory", "waiting for memory" },
	[WAIT_OTHER] = { "other", "waiting for something else" },
};

enum rule_scope {
	ANYWHERE, /* the first such rule that fits any frame decides */
	NEAREST, /* failing that, the innermost frame that one of these fits */
	INNERMOST, /* the same, but only for the stack's last frame */
};

/* Patterns of function names, with spaces between them, for Linux 5.x and later. */
static const struct {
	enum rule_scope scope;
	enum wait_cause cause;
	const char *functions;
} rules[] = {
	{ ANYWHERE, WAIT_MEMORY,
	  "try_to_free_*pages __alloc_*pages_slowpath __alloc_pages_direct_* shrink_node "
	  "reclaim_throttle throttle_direct_reclaim *mem_cgroup_handle_over_high do_swap_page "
	  "shmem_swapin* *migration_entry_wait* compact_zone" },
	{ ANYWHERE, WAIT_DIRTY, "balance_dirty_pages*" },
	{ ANYWHERE, WAIT_QUEUE,
	  "blk_mq_get_tag rq_qos_wait wbt_wait ioc_rqos_throttle blkcg_maybe_throttle_current "
	  "blk_queue_enter __bio_queue_enter" },
	{ ANYWHERE, WAIT_FSYNC,
	  "*sys_fsync *sys_fdatasync *sys_msync *sys_sync *sys_syncfs do_fsync vfs_fsync* "
	  "sync_filesystem *_sync_file *_fsync *sync() syncfs()" },

	{ NEAREST, WAIT_JOURNAL,
	  /* ext3 and ext4 */
	  "jbd2_* __jbd2_* wait_transaction_* add_transaction_credits start_this_handle "
	  "do_get_write_access ext4_fc_* ext4_force_commit "
	  /* xfs */
	  "xlog_* xfs_log_* xfs_buf_wait_unpin *xfs_iunpin_wait "
	  /* btrfs */
	  "wait_current_trans wait_for_commit btrfs_commit_transaction btrfs_wait_for_commit "
	  "start_transaction wait_log_commit btrfs_sync_log wait_reserve_ticket "
	  "handle_reserve_ticket __reserve_bytes reserve_bytes "
	  /* jfs */
	  "txBegin* txLockAlloc lmGroupCommit lmLog* lmWriteRecord lmNextPage lbm* "
	  "jfs_flush_journal "
	  /* reiserfs */
	  "do_journal_* queue_log_writer reiserfs_wait_on_write_block flush_commit_list "
	  "flush_journal_list reiserfs_prepare_for_journal let_transaction_grow "
	  /* f2fs */
	  "f2fs_*_checkpoint f2fs_balance_fs* f2fs_lock_op f2fs_gc" },
	{ NEAREST, WAIT_WRITEBACK,
	  "*wait*_writeback *wait_stable wait_for_stable_page *fdatawait* *write_and_wait* "
	  "*sys_sync_file_range* wb_wait_for_completion inode_sleep_on_writeback "
	  "*sync_dirty_buffer *_writepages *_ordered_extent* btrfs_wait_ordered_* *_dio_write* "
	  "btrfs_direct_write blkdev_direct_write" },
	{ NEAREST, WAIT_LOCK,
	  "*mutex_lock* rwsem_down_* down_read* down_write* percpu_rwsem_wait d_alloc_parallel "
	  "__wait_on_freeing_inode *locks_lock_inode_wait *_setlk *sys_flock xfs_ilock* "
	  "xfs_buf_lock *btrfs_tree_*lock* btrfs_*lock_root_node *lock_extent* wait_extent_bit "
	  "reiserfs_write_lock* "
	  "txLock *lock_metapage" },
	{ NEAREST, WAIT_READ,
	  "filemap_read* filemap_get_pages filemap_update_page filemap_fault *file_buffered_read "
	  "*read_cache_folio *read_cache_page* *_readahead page_cache_*_ra* *file_read_iter "
	  "*_dio_read* *bread* *bh_read* read() readv() pread64() getdents64() "
	  "ext4_read_* *ext4_find_entry *ext4_get_inode_loc ext4_wait_block_bitmap "
	  "ext4_get_branch ext4_block_write_begin __block_write_begin* "
	  "*xfs_buf_read* iomap_read_folio* "
	  "read_extent_buffer_pages* btrfs_read_extent_buffer read_tree_block "
	  "__get_metapage "
	  "search_by_key reiserfs_read_bitmap_block "
	  "__get_node_page __get_node_folio __get_meta_page __get_meta_folio "
	  "f2fs_get_lock_data_* f2fs_find_data_*" },
	/* Most kernels leave the functions that take a lock out of a stack. These call them. */
	{ INNERMOST, WAIT_LOCK,
	  "path_openat open_last_lookups lookup_open walk_component lookup_slow* filename_create "
	  "do_unlinkat filename_unlinkat do_rmdir filename_rmdir do_renameat2 filename_renameat2 "
	  "lock_rename* lock_two_*directories *start_renaming* start_creating* start_removing* "
	  "vfs_link vfs_unlink vfs_rmdir vfs_rename iterate_dir do_truncate vfs_utimes "
	  "vfs_setxattr vfs_removexattr chmod_common chown_common *fdget_pos *start_dirop "
	  "btrfs_opendir ext4_buffered_write_iter "
	  "ext4_map_blocks ext4_orphan_* btrfs_inode_lock btrfs_search_slot "
	  "generic_file_write_iter "
	  "f2fs_file_write_iter" },
};

/* xfs locks a buffer while it reads it ahead. Other locks keep other tasks from these buffers. */
static const char xfs_reading_ahead[] = "xfs_da_read_buf xfs_btree_read_buf_block";

/* These functions say that a task waits, and nothing about what for. */
static const char primitives[] =
	"*wait_bit* *wait_on_*bit* bit_wait* *wait_on_buffer *lock_buffer *folio_lock* "
	"*lock_page* *wait_for_common* *wait_for_completion* submit_bio_wait blk_*io_schedule "
	"down *__down* down_* *mutex_lock* rwsem_down_* xlog_wait TXN_SLEEP_DROP_LOCK";

static const char idle[] =
	"do_wait *sys_wait4 *sys_waitid *pipe_read *pipe_write pipe_wait* *futex* *sigsuspend "
	"*sigtimedwait *sys_pause do_select do_poll do_sys_poll poll_schedule_timeout ep_poll "
	"do_epoll_wait unix_stream_* *wait_for_vfork_done kernel_clone _do_fork io_wq_worker*";

static bool fits(const char *function, const char *patterns)
{
	char pattern[64];

	for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
		length = strcspn(patterns, " ");
		g_strlcpy(pattern, patterns, min_u64(length + 1, sizeof(pattern)));
		if ((*pattern == '*' || *pattern == *function) &&
		    fnmatch(pattern, function, 0) == 0)
			return true;
	}
	return false;
}

static bool any_fits(const struct strv *frames, const char *patterns)
{
	for (size_t i = frames->count; i--;)
		if (fits(frames->items[i], patterns))
			return true;
	return false;
}

static enum wait_cause cause_of_frames(const struct strv *frames)
{
	for (size_t k = 0; k < COUNT_OF(rules); k++)
		if (rules[k].scope == ANYWHERE && any_fits(frames, rules[k].functions))
			return rules[k].cause;
	if (any_fits(frames, idle))
		return WAIT_OTHER;
	if (any_fits(frames, "xfs_buf_lock") && any_fits(frames, xfs_reading_ahead) &&
	    !any_fits(frames, "xfs_log_force"))
		return WAIT_READ;
	for (size_t i = frames->count; i--;)
		for (size_t k = 0; k < COUNT_OF(rules); k++)
			if ((rules[k].scope == NEAREST ||
			     (rules[k].scope == INNERMOST && i + 1 == frames->count)) &&
			    fits(frames->items[i], rules[k].functions))
				return rules[k].cause;
	return WAIT_OTHER;
}

enum wait_cause stack_cause(const char *stack)
{
	AUTO_STRV struct strv frames = { 0 };

	if (text_is(stack, STACK_RUNNABLE) || text_is(stack, STACK_CPU_WAIT))
		return WAIT_CPU;
	for (enum wait_cause cause = 0; *stack == '[' && cause < WAIT_CAUSES; cause++)
		if (text_starts(stack + 1, wait_cause_names[cause].key))
			return cause;
	strv_split(&frames, stack, ";");
	return cause_of_frames(&frames);
}

bool stack_is_idle(const char *stack)
{
	AUTO_STRV struct strv frames = { 0 };

	strv_split(&frames, stack, ";");
	return any_fits(&frames, idle) && cause_of_frames(&frames) == WAIT_OTHER;
}

static void add_function(struct named_times *functions, const struct named_time *stack)
{
	AUTO_STRV struct strv frames = { 0 };
	size_t i;

	strv_split(&frames, stack->name, ";");
	if (!frames.count || *stack->name == '[')
		return;
	for (i = frames.count - 1; i && fits(frames.items[i], primitives);)
		i--;
	named_times_add(functions, frames.items[i], stack->ns);
}

static bool is_usable(const struct sample *sample)
{
	return !sample->error && sample->waits.looks > 0 && sample->waits.covered_ns > 0;
}

static int64_t to_ns(double ns)
{
	return (int64_t)fmin(ns, (double)(INT64_MAX / 2));
}

/* A stack sample cannot tell a task that runs from one that waits to, but the CPU time is known. */
static void merge_stacks(struct series series, size_t usable, struct waits *waits)
{
	double runnable_ns = 0;
	double running_ns = 0;

	for (size_t i = 0; i < series.count; i++) {
		const struct sample *sample = series.samples[i];
		const struct sampled_waits *seen = &sample->waits;
		const double scale =
			(double)sample->wall_ns / (double)seen->covered_ns / (double)usable;

		if (!is_usable(sample))
			continue;
		waits->looks += min_i64(seen->looks, INT32_MAX);
		if (!waits->source || seen->source > waits->source)
			waits->source = seen->source;
		running_ns += (double)max_i64(sample->job_cpu.total_ns, 0) / (double)usable;
		for (size_t k = 0; k < seen->stacks.count; k++) {
			const struct named_time *stack = &seen->stacks.items[k];

			if (text_is(stack->name, STACK_RUNNABLE))
				runnable_ns += (double)stack->ns * scale;
			else
				named_times_add(&waits->stacks, stack->name,
						to_ns((double)stack->ns * scale));
		}
	}
	if (running_ns > 0)
		named_times_add(&waits->stacks, STACK_RUNNING, to_ns(running_ns));
	if (runnable_ns > running_ns)
		named_times_add(&waits->stacks, STACK_CPU_WAIT, to_ns(runnable_ns - running_ns));
	named_times_sum(&waits->stacks);
}

static int largest_first(const void *first, const void *second)
{
	const struct wait_share *a = first;
	const struct wait_share *b = second;

	return ORDER(b->seconds, a->seconds) ?: ORDER(a->cause, b->cause);
}

static void sort_into_causes(struct waits *waits)
{
	struct named_times functions[WAIT_CAUSES] = { 0 };
	double running_s = 0;
	double total_s = 0;

	for (size_t i = 0; i < waits->stacks.count; i++) {
		const struct named_time *stack = &waits->stacks.items[i];
		const enum wait_cause cause = stack_cause(stack->name);
		const double seconds = (double)stack->ns / 1e9;

		total_s += seconds;
		if (text_is(stack->name, STACK_RUNNING)) {
			running_s = seconds;
			continue;
		}
		waits->causes[cause].seconds += seconds;
		add_function(&functions[cause], stack);
	}
	waits->running_share = running_s / total_s;
	for (enum wait_cause cause = 0; cause < WAIT_CAUSES; cause++) {
		struct wait_share *share = &waits->causes[cause];

		named_times_sum(&functions[cause]);
		share->cause = cause;
		share->share = share->seconds / total_s;
		share->function = functions[cause].count ? functions[cause].items[0].name : NULL;
		waits->cause_count += share->seconds > 0;
		named_times_free(&functions[cause]);
	}
	qsort(waits->causes, WAIT_CAUSES, sizeof(*waits->causes), largest_first);
}

struct waits waits_of(struct series series)
{
	struct waits waits = { 0 };
	size_t usable = 0;

	for (size_t i = 0; i < series.count; i++)
		usable += is_usable(series.samples[i]);
	if (!usable)
		return (struct waits){ .running_share = NAN };
	merge_stacks(series, usable, &waits);
	sort_into_causes(&waits);
	return waits;
}

void waits_free(struct waits *waits)
{
	named_times_free(&waits->stacks);
}

const char *waits_top(const struct waits *waits)
{
	return waits->cause_count ? wait_cause_names[waits->causes[0].cause].key : NULL;
}

const struct wait_share *waits_grown(const struct waits *before, const struct waits *after,
				     double *growth_s)
{
	const struct wait_share *grown = NULL;

	*growth_s = 0;
	for (size_t i = 0; before->looks && i < after->cause_count; i++) {
		double seconds = after->causes[i].seconds;

		for (size_t k = 0; k < before->cause_count; k++)
			if (before->causes[k].cause == after->causes[i].cause)
				seconds -= before->causes[k].seconds;
		if (seconds > *growth_s) {
			*growth_s = seconds;
			grown = &after->causes[i];
		}
	}
	return grown;
}

const char *waits_limit(enum wait_source source)
{
	if (source == WAITS_FROM_WCHAN)
		return "Kernel stacks need root and CONFIG_STACKTRACE, so only the innermost "
		       "function of each wait is known, and more of the waiting counts as other.";
	if (source == WAITS_FROM_STATE)
		return "This kernel has no stacks (CONFIG_STACKTRACE and CONFIG_KALLSYMS), so at "
		       "most the system call of a wait is known, and more of the waiting counts as "
		       "other.";
	return NULL;
}
