#include "harness/sys/mounts.h"

#include <linux/capability.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

struct libmnt_table *mounts_read(void)
{
	AUTO_FREE char *path = sys_path("/proc/self/mountinfo");

	return mnt_new_table_from_file(path);
}

void mounts_free(struct libmnt_table **table)
{
	mnt_unref_table(*table);
}

static dev_t device_behind(const char *path, struct libmnt_fs *fs)
{
	const char *source = fs ? mnt_fs_get_srcpath(fs) : NULL;
	struct stat st;

	if (stat(path, &st) == 0 && major(st.st_dev) != 0)
		return st.st_dev;
	/* btrfs has an anonymous device number. */
	if (source && *source == '/' && stat(source, &st) == 0 && S_ISBLK(st.st_mode))
		return st.st_rdev;
	return 0;
}

struct mount_facts mount_facts_of(const char *path)
{
	AUTO_MOUNTS struct libmnt_table *table = mounts_read();
	struct libmnt_fs *fs =
		table ? mnt_table_find_mountpoint(table, path, MNT_ITER_BACKWARD) : NULL;
	struct mount_facts facts = { .device = device_behind(path, fs) };
	struct statfs st;

	if (fs && mnt_fs_get_fstype(fs))
		facts.type = text_intern(mnt_fs_get_fstype(fs));
	if (fs && mnt_fs_get_options(fs))
		facts.options = text_intern(mnt_fs_get_options(fs));
	facts.in_memory = statfs(path, &st) == 0 &&
			  (st.f_type == TMPFS_MAGIC || (uint32_t)st.f_type == RAMFS_MAGIC);
	return facts;
}

bool mounts_driver_loaded(const char *type)
{
	AUTO_FREE char *text = file_text("/proc/filesystems");
	AUTO_STRV struct strv words = { 0 };

	strv_split(&words, text ? text : "", "\t\n");
	return strv_has(&words, type);
}

bool mounts_have_driver(const char *type)
{
	AUTO_FREE char *alias = xprintf("fs-%s", type);
	AUTO_FREE char *answer = NULL;

	if (mounts_driver_loaded(type))
		return true;
	answer = program_ask("modprobe", "--dry-run", "--verbose", alias, NULL);
	return answer && *answer;
}

bool mounts_permitted(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

bool mounts_hidden_in_guests(const char *path)
{
	return path_is_within(path, "/dev") || path_is_within(path, "/proc") ||
	       path_is_within(path, "/sys");
}
