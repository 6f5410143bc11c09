#include "harness/guard/in_use.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "harness/guard/contents.h"
#include "harness/guard/extents.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/mounts.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

/* Adds the directories of all block devices, in the order of their numbers. */
static void list_devices(struct strv *directories)
{
	AUTO_STRV struct strv numbers = { 0 };

	directory_names("/sys/dev/block", &numbers);
	for (size_t i = 0; i < numbers.count; i++)
		sys_find(directories, "/sys/dev/block/%s", numbers.items[i]);
}

static char *holder_of(const char *directory)
{
	AUTO_FREE char *path = xprintf("%s/holders", directory);
	AUTO_STRV struct strv holders = { 0 };

	directory_names(path, &holders);
	return holders.count ? xstrdup(holders.items[0]) : NULL;
}

/* Names a device or file as an extent does; or NULL. It does not wait for a network's server. */
static char *store_at(const char *path)
{
	struct statx st;

	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_TYPE | STATX_INO,
		  &st))
		return NULL;
	if (S_ISBLK(st.stx_mode))
		return blockdev_directory(makedev(st.stx_rdev_major, st.stx_rdev_minor));
	return extents_file_store(makedev(st.stx_dev_major, st.stx_dev_minor), st.stx_ino);
}

/* Adds the devices and files that the table's entries come from, and frees the table. */
static void take_sources(struct libmnt_table *taken, struct strv *stores)
{
	AUTO_MOUNTS struct libmnt_table *table = taken;
	struct libmnt_iter *iterator = must(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_fs *fs;

	while (table && mnt_table_next_fs(table, iterator, &fs) == 0) {
		const char *source = mnt_fs_get_srcpath(fs);
		char *store = blockdev_directory(mnt_fs_get_devno(fs));

		if (store || (source && *source == '/' && (store = store_at(source))))
			strv_take(stores, store);
	}
	mnt_free_iter(iterator);
}

static void list_mounted(struct strv *stores)
{
	struct libmnt_table *swaps = must(mnt_new_table());

	mnt_table_parse_swaps(swaps, "/proc/swaps");
	take_sources(swaps, stores);
	take_sources(mounts_read(), stores);
}

/* An exclusive claim on a disk covers its partitions, and one on a partition bars its disk. */
static bool under_own_claim(const struct extents *own, const char *directory)
{
	for (size_t i = 0; i < own->count; i++) {
		const char *store = own->items[i].store;

		if (own->items[i].claimed &&
		    (path_is_within(directory, store) || path_is_within(store, directory)))
			return true;
	}
	return false;
}

/* Returns 0 if the device can be opened exclusively, or else the errno. */
static int try_claim(const char *directory)
{
	AUTO_CLOSE int fd = blockdev_open(directory, O_EXCL);

	return fd < 0 ? errno : 0;
}

/* A disk with a free partition is busy only through its others, which are judged by themselves. */
static bool has_free_partition(const char *directory)
{
	AUTO_STRV struct strv partitions = { 0 };

	blockdev_partitions(directory, &partitions);
	for (size_t i = 0; i < partitions.count; i++)
		if (try_claim(partitions.items[i]) == 0)
			return true;
	return false;
}

/* Between two filesystems, another run holds its device by this lock alone. */
static bool is_locked(const char *directory)
{
	AUTO_CLOSE int fd = blockdev_open(directory, 0);

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
}

static int refuse_sharer(const struct extents *own, const char *other, struct error *err)
{
	const char *name = basename(other);
	int why;

	/* A loop device claims nothing under it, and is attached only because someone wants it. */
	if (file_exists("%s/loop", other) && !extents_include(own, other))
		return fail(err, "its storage is also held by %s", name);
	if (is_locked(other))
		return fail(err, "it shares storage with %s, which another program has locked",
			    name);
	why = under_own_claim(own, other) ? 0 : try_claim(other);
	if (why == EBUSY && !has_free_partition(other))
		return fail(err, "it shares storage with %s, which is mounted or in use", name);
	if (why && why != EBUSY)
		return fail(err, "it shares storage with %s, which cannot be checked: %s", name,
			    strerror(why));
	return 0;
}

static int refuse_writer(const char *pid, const struct strv *stores, struct error *err)
{
	AUTO_FREE char *directory = xprintf("/proc/%s/fd", pid);
	AUTO_STRV struct strv fds = { 0 };

	directory_names(directory, &fds);
	for (size_t i = 0; i < fds.count; i++) {
		AUTO_FREE char *link = xprintf("%s/%s", directory, fds.items[i]);
		AUTO_FREE char *store = NULL;
		struct stat st;

		/* The link's own permissions tell how the descriptor was opened. */
		if (lstat(link, &st) == 0 && (st.st_mode & S_IWUSR) && (store = store_at(link)) &&
		    strv_has(stores, store))
			return fail(err, "process %s has its storage open for writing", pid);
	}
	return 0;
}

/* A virtual machine or a database claims nothing. Readers, such as udev, come and go. */
static int refuse_writers(const struct strv *stores, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names("/proc", &names);
	for (size_t i = 0; i < names.count; i++)
		if (isdigit((unsigned char)*names.items[i]) &&
		    refuse_writer(names.items[i], stores, err))
			return -1;
	return 0;
}

/* Swap, EROFS and FUSE can use a file with no loop device between. */
static int refuse_mounted_file(const struct extents *own, struct error *err)
{
	AUTO_STRV struct strv mounted = { 0 };

	list_mounted(&mounted);
	for (size_t i = 0; i < mounted.count; i++)
		if (*mounted.items[i] != '/' && extents_include(own, mounted.items[i]))
			return fail(err, "the file under it is mounted, or in use as swap");
	return 0;
}

int in_use_refuse(const char *directory, struct error *err)
{
	AUTO_FREE char *holder = holder_of(directory);
	AUTO_EXTENTS struct extents own = extents_of(directory);
	AUTO_STRV struct strv devices = { 0 };
	AUTO_STRV struct strv stores = { 0 };

	if (holder)
		return fail(err, "it is held by %s", holder);
	for (size_t i = 0; i < own.count; i++)
		strv_add(&stores, own.items[i].store);
	list_devices(&devices);
	for (size_t i = 0; i < devices.count; i++) {
		AUTO_EXTENTS struct extents other = extents_of(devices.items[i]);

		if (text_is(devices.items[i], directory) || !extents_overlap(&own, &other))
			continue;
		if (refuse_sharer(&own, devices.items[i], err))
			return -1;
		strv_add(&stores, devices.items[i]);
	}
	return refuse_mounted_file(&own, err) ? -1 : refuse_writers(&stores, err);
}

/* Most drivers list their devices, in whatever namespace those are mounted. */
static bool known_to_a_driver(const char *directory)
{
	AUTO_STRV struct strv drivers = { 0 };

	directory_names("/sys/fs", &drivers);
	for (size_t i = 0; i < drivers.count; i++)
		if (file_exists("/sys/fs/%s/%s", drivers.items[i], basename(directory)))
			return true;
	return false;
}

static char *uuid_in_use_on(const char *directory, const struct strv *mounted)
{
	AUTO_FREE char *holder = holder_of(directory);
	const bool used = holder || strv_has(mounted, directory) || known_to_a_driver(directory);
	AUTO_CLOSE int fd = used ? blockdev_open(directory, 0) : -1;

	return fd < 0 ? NULL : signatures_uuid(fd);
}

static int refuse_uuid(const char *uuid, const char *where, struct error *err)
{
	return fail(err,
		    "its UUID %s is mounted or in use on %s; if it is only a copy, erase it with "
		    "wipefs first",
		    uuid, where);
}

int in_use_refuse_uuids(int fd, const char *directory, struct error *err)
{
	AUTO_EXTENTS struct extents own = extents_of(directory);
	AUTO_STRV struct strv uuids = { 0 };
	AUTO_STRV struct strv mounted = { 0 };
	AUTO_STRV struct strv devices = { 0 };

	signatures_all_uuids(fd, &uuids);
	if (!uuids.count)
		return 0;
	list_mounted(&mounted);
	list_devices(&devices);
	for (size_t i = 0; i < devices.count; i++) {
		const char *other = devices.items[i];
		AUTO_FREE char *uuid =
			under_own_claim(&own, other) ? NULL : uuid_in_use_on(other, &mounted);

		if (uuid && strv_has(&uuids, uuid))
			return refuse_uuid(uuid, basename(other), err);
	}
	for (size_t i = 0; i < uuids.count; i++)
		if (file_exists("/sys/fs/btrfs/%s", uuids.items[i]))
			return refuse_uuid(uuids.items[i], "another device", err);
	return 0;
}
