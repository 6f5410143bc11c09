#include "harness/sys/blockdev.h"

#include <blkid/blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "harness/sys/mounts.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/digest.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define DEEPEST_STACK 8

enum stat_field {
	READS = 0,
	READ_SECTORS = 2,
	READ_MS = 3,
	WRITES = 4,
	WRITTEN_SECTORS = 6,
	WRITE_MS = 7,
	IN_FLIGHT = 8,
	BUSY_MS = 9,
	FLUSHES = 15,
};

static int64_t field(const struct strv *fields, enum stat_field index, int64_t unit)
{
	struct error ignored;
	uint64_t value;

	if (index >= fields->count ||
	    parse_count(fields->items[index], 0, (uint64_t)(INT64_MAX / 2 / unit), &value,
			&ignored))
		return UNKNOWN;
	return (int64_t)value * unit;
}

static int64_t sum_of(int64_t a, int64_t b)
{
	return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : a + b;
}

struct device_counters blockdev_parse_counters(const char *text)
{
	AUTO_STRV struct strv fields = { 0 };

	strv_split(&fields, text, " \n");
	return (struct device_counters){
		.read_bytes = field(&fields, READ_SECTORS, SECTOR_BYTES),
		.written_bytes = field(&fields, WRITTEN_SECTORS, SECTOR_BYTES),
		.in_flight = field(&fields, IN_FLIGHT, 1),
		.requests = sum_of(field(&fields, READS, 1), field(&fields, WRITES, 1)),
		.wait_ns = sum_of(field(&fields, READ_MS, NS_PER_MS),
				  field(&fields, WRITE_MS, NS_PER_MS)),
		.busy_ns = field(&fields, BUSY_MS, NS_PER_MS),
		.flushes = field(&fields, FLUSHES, 1),
	};
}

struct device_counters blockdev_counters(dev_t device)
{
	/* With iostats off the counters stand still, which is not the same as no I/O. */
	const bool off = file_number("/sys/dev/block/%u:%u/queue/iostats", major(device),
				     minor(device)) == 0;
	AUTO_FREE char *text = file_text("/sys/dev/block/%u:%u/stat", major(device), minor(device));

	return blockdev_parse_counters(text && !off ? text : "");
}

char *blockdev_directory(dev_t device)
{
	AUTO_FREE char *link = xprintf("/sys/dev/block/%u:%u", major(device), minor(device));

	return realpath(link, NULL);
}

void blockdev_list(struct strv *directories)
{
	AUTO_STRV struct strv numbers = { 0 };

	directory_names("/sys/dev/block", &numbers);
	for (size_t i = 0; i < numbers.count; i++) {
		char *directory = blockdev_directory(blockdev_parse_number(numbers.items[i]));

		if (directory)
			strv_take(directories, directory);
	}
}

void blockdev_partitions(const char *directory, struct strv *partitions)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++)
		if (file_exists("%s/%s/partition", directory, names.items[i]))
			strv_addf(partitions, "%s/%s", directory, names.items[i]);
}

dev_t blockdev_parse_number(const char *text)
{
	char *rest;
	const uint32_t major_number = (uint32_t)strtoul(text, &rest, 10);

	return *rest == ':' ? makedev(major_number, (uint32_t)strtoul(rest + 1, NULL, 10)) : 0;
}

dev_t blockdev_number(const char *directory)
{
	AUTO_FREE char *text = file_text("%s/dev", directory);

	return text ? blockdev_parse_number(text) : 0;
}

int blockdev_open(const char *directory, int flags)
{
	AUTO_FREE char *node = blkid_devno_to_devname(blockdev_number(directory));

	errno = ENOENT;
	return node ? open(node, O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags) : -1;
}

static char *whole_disk(const char *directory)
{
	char *whole = xstrdup(directory);

	if (file_exists("%s/partition", whole))
		*strrchr(whole, '/') = '\0';
	return whole;
}

char *blockdev_queue(dev_t device)
{
	AUTO_FREE char *directory = blockdev_directory(device);
	AUTO_FREE char *disk = directory ? whole_disk(directory) : NULL;

	return disk ? xprintf("%s/queue", disk) : NULL;
}

char *blockdev_identity(const char *path)
{
	static const char *const marks[] = {
		"wwid",	   "device/wwid", "serial",	      "device/serial",
		"dm/uuid", "md/uuid",	  "loop/backing_file"
	};
	struct stat st;
	AUTO_FREE char *directory = stat(path, &st) ? NULL : blockdev_directory(st.st_rdev);
	AUTO_FREE char *disk = directory ? whole_disk(directory) : NULL;
	uint64_t digest = DIGEST_START;

	for (size_t i = 0; disk && i < COUNT_OF(marks); i++) {
		AUTO_FREE char *text = file_text("%s/%s", disk, marks[i]);

		digest = text ? digest_bytes(digest, text, strlen(text)) : digest;
	}
	return digest == DIGEST_START ? NULL : xprintf("%016" PRIx64, digest);
}

static char *scheduler_of(const char *disk)
{
	AUTO_FREE char *text = file_text("%s/queue/scheduler", disk);
	const char *open = text ? strchr(text, '[') : NULL;

	if (!open)
		return text ? xstrdup(text) : NULL;
	return must(strndup(open + 1, strcspn(open + 1, "]")));
}

static void add_disk(const char *disk, struct device_facts *facts)
{
	const char *name = basename(disk);

	for (size_t i = 0; i < facts->disk_count; i++)
		if (text_is(facts->disks[i].name, name))
			return;
	*ARRAY_PUSH(facts->disks, facts->disk_count) = (struct disk_facts){
		.name = text_intern(name),
		.model = text_intern_taken(file_text("%s/device/model", disk)),
		.scheduler = text_intern_taken(scheduler_of(disk)),
		.rotational = file_number("%s/queue/rotational", disk),
		.write_cache = text_intern_taken(file_text("%s/queue/write_cache", disk)),
	};
	if (text_starts(name, "ram") || text_starts(name, "zram"))
		facts->host_cached = true;
}

/* The device under a loop device's file, which may have been unlinked; 0 if there is none. */
static dev_t under_loop(const char *disk, char *file, struct device_facts *facts)
{
	AUTO_MOUNT_FACTS struct mount_facts holder = { 0 };
	char *slash = strrchr(file, '/');
	struct stat st;

	if (file_number("%s/loop/dio", disk) != 1)
		facts->host_cached = true;
	if (stat(file, &st) == 0 && S_ISBLK(st.st_mode))
		return st.st_rdev;
	if (!slash)
		return 0;
	slash[slash == file] = '\0';
	holder = mount_facts_of(file);
	if (holder.in_memory)
		facts->host_cached = true;
	return holder.device;
}

static void add_disks_under(const char *directory, uint32_t depth, struct device_facts *facts)
{
	AUTO_FREE char *disk = whole_disk(directory);
	AUTO_FREE char *file = file_text("%s/loop/backing_file", disk);
	AUTO_FREE char *slaves = xprintf("%s/slaves", disk);
	AUTO_STRV struct strv names = { 0 };
	AUTO_STRV struct strv lower = { 0 };
	char *found;

	directory_names(slaves, &names);
	if (!file && !names.count)
		add_disk(disk, facts);
	if (file && (found = blockdev_directory(under_loop(disk, file, facts))))
		strv_take(&lower, found);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *link = xprintf("%s/%s", slaves, names.items[i]);

		if ((found = realpath(link, NULL)))
			strv_take(&lower, found);
	}
	for (size_t i = 0; i < lower.count && depth < DEEPEST_STACK; i++)
		add_disks_under(lower.items[i], depth + 1, facts);
}

struct device_facts blockdev_describe(dev_t device)
{
	AUTO_FREE char *directory = blockdev_directory(device);
	AUTO_FREE char *disk = directory ? whole_disk(directory) : NULL;
	struct device_facts facts = {
		.device = text_intern(directory ? basename(directory) : NULL),
		.scheduler = text_intern_taken(disk ? scheduler_of(disk) : NULL),
	};

	if (directory)
		add_disks_under(directory, 0, &facts);
	return facts;
}
