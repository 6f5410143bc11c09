/* Placeholders, and what is kept of the kernel's log and of other people's processes. */
#include "tests/unit/support.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness/report/placeholders.h"
#include "harness/sys/activity.h"
#include "harness/sys/kmsg.h"
#include "lib/util/clock.h"

TEST(a_message_keeps_all_but_its_identities)
{
	static const char *const cases[][2] = {
		{ "5 MiB/s, n/a, init/ and / stay...", "5 MiB/s, n/a, init/ and / stay..." },
		{ "12:30:45 std::vector 6.1.176 a @ b", "12:30:45 std::vector 6.1.176 a @ b" },
		{ "/usr/bin/cc: /dev/loop3", "/usr/bin/cc: /dev/loop3" },
		{ "in /home/ann/my work.", "in DIR1." },
		{ "/home/ann/my work/.contest-7/a.o: full", "DIR1/.contest-7/a.o: full" },
		{ "/home/ann/my work/plans, /srv/x and /srv/x", "PATH1, PATH2 and PATH2" },
		{ "/usr/bin/../../home/ann", "PATH3" },
		{ "ann on vm, not annual vm.swappiness",
		  "USER1 on HOST1, not annual vm.swappiness" },
		{ "vm.example.org and db", "HOST1 and HOST2" },
		{ "10.0.0.1:22, fd00::1: ::1 bo@x.org",
		  "ADDRESS1:22, ADDRESS2: ADDRESS3 ADDRESS4" },
	};
	struct placeholders known = { 0 };

	assert_string_equal(placeholder_of(&known, PLACEHOLDER_DIR, "/home/ann/my work"), "DIR1");
	assert_string_equal(placeholder_of(&known, PLACEHOLDER_HOST, "vm"), "HOST1");
	assert_string_equal(placeholder_of(&known, PLACEHOLDER_HOST, "db.example.org"), "HOST2");
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(placeholders_in_message(&known, cases[i][0]), cases[i][1]);
	placeholders_free(&known);
}

TEST(arguments_lose_their_relative_paths)
{
	static const char *const cases[][2] = {
		{ "bin/prog -a in.txt -I../x 'my dir/f' 1.5",
		  "PATH1 -a PATH2 -IPATH3 'PATH4' 1.5" },
		{ "ext4=-d tree -J device=log,size=4", "ext4=-d PATH5 -J device=PATH6,size=4" },
		{ "KCONFIG_ALLCONFIG=mine CC=bin/prog", "KCONFIG_ALLCONFIG=PATH7 CC=PATH1" },
		{ "../w/ ./w /srv/w/ ~/w", "DIR1 DIR1 DIR1 DIR1" },
		{ "mkfs.xfs -d agcount=4 -l size=64m /dev/loop0", NULL },
		{ "-d single -j 4 -O ^has_journal ARCH=x86 LD=ld.lld python3.11", NULL },
	};
	struct placeholders known = { 0 };

	assert_string_equal(placeholder_of(&known, PLACEHOLDER_DIR, "/srv/w"), "DIR1");
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(placeholders_in_arguments(&known, cases[i][0]),
				    cases[i][cases[i][1] != NULL]);
	placeholders_free(&known);
}

TEST(only_the_trouble_and_its_stack_are_kept_of_the_log)
{
	static const char *const records[] = {
		"6,1,1,-;before+0x1/0x2\n",
		"3,2,1,-;EXT4-fs error (device loop0)\n",
		"4,3,1,-;[UFW BLOCK] SRC=192.0.2.1\n",
		"4,4,1,-;WARNING: at fs/ext4/inode.c:1\n",
		"4,5,1,-;CPU: 0 PID: 7 Comm: editor\n",
		"4,6,1,-; ext4_sync_file+0x1a2/0x3b0\n",
		"6,7,1,-;usb 1-1: SerialNumber: 1+0x2\n",
		"3,8,1,-;I/O error, dev loop0\n",
	};
	AUTO_STRV struct strv lines = { 0 };
	int ends[2];

	/* Like /dev/kmsg, it gives one record to each read. */
	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	for (size_t i = 0; i < COUNT_OF(records); i++)
		assert_int_equal(write(ends[1], records[i], strlen(records[i])),
				 strlen(records[i]));
	close(ends[1]);
	kmsg_read(ends[0], &lines);
	assert_taken_equal(kmsg_take(&lines, NULL, true),
			   "EXT4-fs error (device loop0)\nWARNING: at fs/ext4/inode.c:1\n"
			   " ext4_sync_file+0x1a2/0x3b0\nI/O error, dev loop0");
	close(ends[0]);
	assert_taken_equal(kmsg_trouble_in("login\r\nBUG: x\r\naudit: y\r\n f+0x1/0x2\r\n"),
			   "BUG: x\n f+0x1/0x2");
	assert_taken_equal(kmsg_trouble_alone("XFS: error\naudit: y\n f+0x1/0x2"),
			   "XFS: error\n f+0x1/0x2");
}

TEST(processes_count_as_one_sum_and_kernel_threads_by_name)
{
	struct bystander after[] = {
		{ .pid = 1, .name = "editor", .own_ns = 5 * NS_PER_MS },
		{ .pid = 2, .name = "kswapd0", .kernel = true, .own_ns = NS_PER_MS },
		{ .pid = 3, .name = "browser", .own_ns = 2 * NS_PER_MS },
	};
	struct bystander_time time = bystanders_between(
		&(struct bystanders){ 0 }, &(struct bystanders){ after, COUNT_OF(after) });

	assert_int_equal(time.others_ns, 7 * NS_PER_MS);
	assert_int_equal(time.threads.count, 1);
	assert_string_equal(time.threads.items[0].name, "kswapd0");
	assert_int_equal(time.threads.items[0].ns, NS_PER_MS);
	named_times_free(&time.threads);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_message_keeps_all_but_its_identities),
		cmocka_unit_test(arguments_lose_their_relative_paths),
		cmocka_unit_test(only_the_trouble_and_its_stack_are_kept_of_the_log),
		cmocka_unit_test(processes_count_as_one_sum_and_kernel_threads_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
