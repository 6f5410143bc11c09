#include "harness/guard/in_use.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/dm-ioctl.h>
#include <linux/loop.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "harness/guard/contents.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/mounts.h"
#include "harness/sys/proctree.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define DEEPEST_STACK 32
#define TABLE_BYTES MIB
#define AUTO_EXTENTS __attribute__((cleanup(extents_free)))

/* A part of a device or file, as it is reached by following a block device downwards. */
struct range {
	uint64_t start_bytes;
	uint64_t end_bytes;
	bool claimed; /* the device above has opened it exclusively */
	bool scattered; /* somewhere in that range: RAID or a thin pool decides where */
	uint32_t depth;
};

/*
 * An extent says where a block device's bytes lie: on another device, in a file, or on a disk by
 * its worldwide name. Two devices share bytes if any of their extents overlap.
 */
struct extent {
	char *store; /* a device's directory in /sys, an extents_file_store(), or a disk's name */
	struct range range;
};

struct extents {
	struct extent *items;
	size_t count;
};

static void follow(const char *directory, struct range range, struct extents *extents);

/* A name for a file that is the same for every path to it. */
static char *extents_file_store(dev_t filesystem, uint64_t inode)
{
	return xprintf("file %" PRIu64 " %" PRIu64, (uint64_t)filesystem, inode);
}

static uint64_t sectors_in(const char *directory, const char *name)
{
	const int64_t sectors = file_number("%s/%s", directory, name);

	return sectors == UNKNOWN ? 0 : (uint64_t)sectors * SECTOR_BYTES;
}

static void add(char *store, struct range range, struct extents *extents)
{
	*ARRAY_PUSH(extents->items, extents->count) = (struct extent){ store, range };
}

static struct range below(struct range range, uint64_t offset_bytes, bool claimed)
{
	range.start_bytes += offset_bytes;
	range.end_bytes += offset_bytes;
	range.claimed = claimed;
	range.depth++;
	return range;
}

static void follow_device(dev_t device, struct range range, struct extents *extents)
{
	AUTO_FREE char *directory = blockdev_directory(device);

	if (directory)
		follow(directory, range, extents);
}

/* The name in /sys may be of another mount namespace, or unlinked, so it is the last resort. */
static void follow_loop(const char *directory, struct range range, struct extents *extents)
{
	AUTO_CLOSE int fd = blockdev_open(directory, 0);
	struct loop_info64 info = { 0 };

	if (fd < 0 || ioctl(fd, LOOP_GET_STATUS64, &info)) {
		AUTO_FREE char *file = file_text("%s/loop/backing_file", directory);
		const int64_t offset_bytes = file_number("%s/loop/offset", directory);
		struct stat st;

		if (!file || offset_bytes == UNKNOWN || stat(file, &st))
			return;
		info.lo_device = st.st_dev;
		info.lo_inode = st.st_ino;
		info.lo_rdevice = st.st_rdev;
		info.lo_offset = (uint64_t)offset_bytes;
	}
	range = below(range, info.lo_offset, false);
	if (info.lo_rdevice)
		follow_device(info.lo_rdevice, range, extents);
	else
		add(extents_file_store(info.lo_device, info.lo_inode), range, extents);
}

static void follow_slaves(const char *directory, struct range range, struct extents *extents)
{
	AUTO_FREE char *slaves = xprintf("%s/slaves", directory);
	AUTO_STRV struct strv names = { 0 };

	directory_names(slaves, &names);
	range = below(range, 0, true);
	range.scattered = true;
	range.start_bytes = 0;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *link = xprintf("%s/%s", slaves, names.items[i]);
		AUTO_FREE char *slave = realpath(link, NULL);

		if (!slave)
			continue;
		range.end_bytes = sectors_in(slave, "size");
		follow(slave, range, extents);
	}
}

static const char *after_words(const char *text, uint32_t count)
{
	for (; count > 0; count--) {
		text += strcspn(text, " ");
		text += strspn(text, " ");
	}
	return text;
}

/* `words` start with "MAJOR:MINOR SECTOR". */
static void follow_destination(const char *words, struct range range, struct extents *extents)
{
	const uint64_t sector = strtoull(after_words(words, 1), NULL, 10);

	follow_device(blockdev_parse_number(words), below(range, sector * SECTOR_BYTES, true),
		      extents);
}

/* `words` are "STRIPES CHUNK_SECTORS" and the destinations. The range widens to whole stripes. */
static void follow_stripes(const char *words, struct range range, struct extents *extents)
{
	const uint64_t stripes = max_u64(1, strtoull(words, NULL, 10));
	const uint64_t chunk = max_u64(1, strtoull(after_words(words, 1), NULL, 10)) * SECTOR_BYTES;

	range.start_bytes = range.start_bytes / (stripes * chunk) * chunk;
	range.end_bytes = round_up(range.end_bytes, stripes * chunk) / stripes;
	for (words = after_words(words, 2); *words; words = after_words(words, 2))
		follow_destination(words, range, extents);
}

/* Follows one row of a device-mapper table. False for a target whose layout is not known. */
static bool follow_row(const struct dm_target_spec *row, struct range range,
		       struct extents *extents)
{
	const uint64_t start_bytes = row->sector_start * SECTOR_BYTES;
	const uint64_t end_bytes = start_bytes + row->length * SECTOR_BYTES;
	const char *words = (const char *)(row + 1);

	if (range.end_bytes <= start_bytes || end_bytes <= range.start_bytes)
		return true;
	range.start_bytes = max_u64(range.start_bytes, start_bytes) - start_bytes;
	range.end_bytes = min_u64(range.end_bytes, end_bytes) - start_bytes;
	if (text_is(row->target_type, "linear"))
		follow_destination(words, range, extents);
	else if (text_is(row->target_type, "crypt"))
		follow_destination(after_words(words, 3), range, extents);
	else if (text_is(row->target_type, "striped"))
		follow_stripes(words, range, extents);
	else
		return false;
	return true;
}

/* Volumes share their slaves, and only device-mapper's table tells who has which part. */
static bool follow_table(const char *directory, struct range range, struct extents *extents)
{
	AUTO_CLOSE int control = open("/dev/" DM_DIR "/" DM_CONTROL_NODE, O_RDONLY | O_CLOEXEC);
	AUTO_FREE struct dm_ioctl *table = xcalloc(1, TABLE_BYTES);
	bool known = true;

	*table = (struct dm_ioctl){
		.version = { DM_VERSION_MAJOR },
		.data_size = TABLE_BYTES,
		.data_start = sizeof(*table),
		.flags = DM_STATUS_TABLE_FLAG | DM_SECURE_DATA_FLAG,
		.dev = blockdev_number(directory),
	};
	if (control < 0 || ioctl(control, DM_TABLE_STATUS, table))
		return false;
	if (table->flags & DM_BUFFER_FULL_FLAG) {
		known = false;
		table->target_count = 0;
	}
	for (uint32_t i = 0, at = 0; i < table->target_count; i++) {
		const struct dm_target_spec *row =
			(const void *)((const char *)table + table->data_start + at);

		known = follow_row(row, range, extents) && known;
		at = row->next;
	}
	/* The table of an encrypted volume may hold its key. */
	explicit_bzero(table, TABLE_BYTES);
	return known;
}

/* Adds an NVMe or SCSI disk's worldwide name. Virtual disks often share a mere serial number. */
static void add_disk_name(const char *directory, struct range range, struct extents *extents)
{
	static const char *const files[] = { "wwid", "device/wwid" };

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		AUTO_FREE char *name = file_text("%s/%s", directory, files[i]);

		if (name && *name)
			add(xprintf("disk %s", name), range, extents);
	}
}

static void follow(const char *directory, struct range range, struct extents *extents)
{
	add(xstrdup(directory), range, extents);
	if (range.depth == DEEPEST_STACK)
		return;
	if (file_exists("%s/partition", directory)) {
		AUTO_FREE char *disk = path_parent(directory);

		follow(disk, below(range, sectors_in(directory, "start"), false), extents);
	} else if (file_exists("%s/loop", directory)) {
		follow_loop(directory, range, extents);
	} else if (!file_exists("%s/dm", directory) || !follow_table(directory, range, extents)) {
		add_disk_name(directory, range, extents);
		follow_slaves(directory, range, extents);
	}
}

/* The extents of the device with that /sys directory. It is itself the first, and claimed. */
static struct extents extents_of(const char *directory)
{
	const struct range whole = { .end_bytes = sectors_in(directory, "size"), .claimed = true };
	struct extents extents = { 0 };

	follow(directory, whole, &extents);
	return extents;
}

static void extents_free(struct extents *extents)
{
	for (size_t i = 0; i < extents->count; i++)
		free(extents->items[i].store);
	free(extents->items);
}

/* Two thin volumes, or two partitions of an array, are kept apart by what scatters them. */
static bool overlap(struct range a, struct range b)
{
	return !(a.scattered && b.scattered) &&
	       max_u64(a.start_bytes, b.start_bytes) < min_u64(a.end_bytes, b.end_bytes);
}

static bool extents_overlap(const struct extents *a, const struct extents *b)
{
	for (size_t i = 0; i < a->count; i++)
		for (size_t k = 0; k < b->count; k++)
			if (text_is(a->items[i].store, b->items[k].store) &&
			    overlap(a->items[i].range, b->items[k].range))
				return true;
	return false;
}

static bool extents_include(const struct extents *extents, const char *store)
{
	for (size_t i = 0; i < extents->count; i++)
		if (text_is(extents->items[i].store, store))
			return true;
	return false;
}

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

		if (own->items[i].range.claimed &&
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

static int refuse_writer(pid_t pid, const struct strv *stores, struct error *err)
{
	AUTO_FREE char *directory = xprintf("/proc/%d/fd", pid);
	AUTO_STRV struct strv fds = { 0 };

	directory_names(directory, &fds);
	for (size_t i = 0; i < fds.count; i++) {
		AUTO_FREE char *link = xprintf("%s/%s", directory, fds.items[i]);
		AUTO_FREE char *store = NULL;
		struct stat st;

		/* The link's own permissions tell how the descriptor was opened. */
		if (lstat(link, &st) == 0 && (st.st_mode & S_IWUSR) && (store = store_at(link)) &&
		    strv_has(stores, store))
			return fail(err, "process %d has its storage open for writing", pid);
	}
	return 0;
}

/* A virtual machine or a database claims nothing. Readers, such as udev, come and go. */
static int refuse_writers(const struct strv *stores, struct error *err)
{
	AUTO_PIDS struct pids all = { 0 };

	proctree_all(&all);
	for (size_t i = 0; i < all.count; i++)
		if (refuse_writer(all.items[i], stores, err))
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
