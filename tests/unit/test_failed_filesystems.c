/* Which of the kernel's messages say that a filesystem has failed. */
#include "tests/unit/support.h"

#include "harness/sys/kmsg.h"

TEST(each_filesystem_has_its_words_for_failure)
{
	static const char *const failures[] = {
		"EXT4-fs error (device vda): ext4_lookup:1: inode #13: deleted inode referenced",
		"EXT2-fs (vda): error: ext2_lookup: deleted inode referenced: 20",
		"Aborting journal on device vda-8.",
		"XFS (vda): Metadata corruption detected at xfs_dinode_verify",
		"XFS (vda): Log I/O Error (0x2) detected at f (f.c:1).  Shutting down filesystem.",
		"BTRFS: error (device vda) in cleanup_transaction:1: errno=-5 IO failure",
		"F2FS-fs (vda): inconsistent node block, nid:5",
		"ERROR: (device vda): txAbort: ",
		"REISERFS abort (device vda): Journal write error",
	};

	for (size_t i = 0; i < COUNT_OF(failures); i++) {
		AUTO_FREE char *console = xprintf("login\r\n%s\r\naudit: y\r\n", failures[i]);
		AUTO_FREE char *trouble = kmsg_trouble_in(console);

		assert_taken_equal(kmsg_filesystem_failure(trouble, ""), failures[i]);
		assert_taken_equal(kmsg_filesystem_failure(trouble, "vda"), failures[i]);
		assert_null(kmsg_filesystem_failure(trouble, "vdb"));
	}
}

TEST(other_trouble_is_no_failure_of_a_filesystem)
{
	assert_null(kmsg_filesystem_failure(NULL, ""));
	assert_null(kmsg_filesystem_failure("EXT4-fs (vda): Unrecognized mount option \"x\"\n"
					    "BTRFS error (device vda): open_ctree failed\n"
					    "REISERFS warning: reiserfs filesystem is deprecated\n"
					    "WARNING: at fs/ext4/inode.c:1\n"
					    "I/O error, dev vda",
					    ""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_filesystem_has_its_words_for_failure),
		cmocka_unit_test(other_trouble_is_no_failure_of_a_filesystem),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
