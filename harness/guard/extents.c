#include "harness/guard/extents.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/dm-ioctl.h>
#include <linux/loop.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "harness/sys/blockdev.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define DEEPEST_STACK 32
#define TABLE_BYTES MIB

/* The part of one device that is being followed downwards. */
struct range {
	uint64_t start_bytes;
	uint64_t end_bytes;
	bool claimed;
	bool scattered;
	uint32_t depth;
};

static void follow(const char *directory, struct range range, struct extents *extents);

static uint64_t sectors_in(const char *directory, const char *name)
{
	const int64_t sectors = file_number("%s/%s", directory, name);

	return sectors == UNKNOWN ? 0 : (uint64_t)sectors * SECTOR_BYTES;
}

static void add(char *store, struct range range, struct extents *extents)
{
	*ARRAY_PUSH(extents->items, extents->count) = (struct extent){
		.store = store,
		.start_bytes = range.start_bytes,
		.end_bytes = range.end_bytes,
		.claimed = range.claimed,
		.scattered = range.scattered,
	};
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

struct extents extents_of(const char *directory)
{
	const struct range whole = { .end_bytes = sectors_in(directory, "size"), .claimed = true };
	struct extents extents = { 0 };

	follow(directory, whole, &extents);
	return extents;
}

void extents_free(struct extents *extents)
{
	for (size_t i = 0; i < extents->count; i++)
		free(extents->items[i].store);
	free(extents->items);
}

/* Two thin volumes, or two partitions of an array, are kept apart by what scatters them. */
static bool overlap(const struct extent *a, const struct extent *b)
{
	return text_is(a->store, b->store) && !(a->scattered && b->scattered) &&
	       max_u64(a->start_bytes, b->start_bytes) < min_u64(a->end_bytes, b->end_bytes);
}

bool extents_overlap(const struct extents *a, const struct extents *b)
{
	for (size_t i = 0; i < a->count; i++)
		for (size_t k = 0; k < b->count; k++)
			if (overlap(&a->items[i], &b->items[k]))
				return true;
	return false;
}

bool extents_include(const struct extents *extents, const char *store)
{
	for (size_t i = 0; i < extents->count; i++)
		if (text_is(extents->items[i].store, store))
			return true;
	return false;
}

char *extents_file_store(dev_t filesystem, uint64_t inode)
{
	return xprintf("file %" PRIu64 " %" PRIu64, (uint64_t)filesystem, inode);
}
