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
#include "harness/sys/undo.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/clock.h"
#include "lib/util/digest.h"
#include "lib/util/text.h"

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

static int64_t field(const int64_t *fields, enum stat_field index, int64_t unit)
{
	return fields[index] == UNKNOWN || fields[index] > INT64_MAX / 2 / unit ?
		       UNKNOWN :
		       fields[index] * unit;
}

struct device_counters blockdev_parse_counters(const char *text)
{
	int64_t fields[FLUSHES + 1];

	numbers_in_line(text, fields, COUNT_OF(fields));
	return (struct device_counters){
		.read_bytes = field(fields, READ_SECTORS, SECTOR_BYTES),
		.written_bytes = field(fields, WRITTEN_SECTORS, SECTOR_BYTES),
		.in_flight = field(fields, IN_FLIGHT, 1),
		.requests = counter_sum(field(fields, READS, 1), field(fields, WRITES, 1)),
		.wait_ns = counter_sum(field(fields, READ_MS, NS_PER_MS),
				       field(fields, WRITE_MS, NS_PER_MS)),
		.busy_ns = field(fields, BUSY_MS, NS_PER_MS),
		.flushes = field(fields, FLUSHES, 1),
	};
}

static char *whole_disk(const char *directory)
{
	return file_exists("%s/partition", directory) ? path_parent(directory) : xstrdup(directory);
}

/* With iostats off the counters stand still, which is not the same as no I/O. */
static struct device_counters counters_in(const char *directory, const char *disk)
{
	const bool off = file_number("%s/queue/iostats", disk) == 0;
	AUTO_FREE char *text = off ? NULL : file_text("%s/stat", directory);

	return blockdev_parse_counters(text ? text : "");
}

/* The kernel counts flushes for a whole disk only, and not at all for RAID or device-mapper. */
static int64_t flushes_of(const char *directory, const char *disk, int64_t own)
{
	if (!file_exists("%s/mq", disk))
		return UNKNOWN;
	return text_is(directory, disk) ? own : counters_in(disk, disk).flushes;
}

struct device_counters blockdev_sum(const struct strv *directories)
{
	AUTO_STRV struct strv disks = { 0 };
	struct device_counters sum = { 0 };

	if (!directories->count)
		return blockdev_parse_counters("");
	for (size_t i = 0; i < directories->count; i++) {
		const char *directory = directories->items[i];
		AUTO_FREE char *disk = whole_disk(directory);
		const struct device_counters one = counters_in(directory, disk);

		sum.read_bytes = counter_sum(sum.read_bytes, one.read_bytes);
		sum.written_bytes = counter_sum(sum.written_bytes, one.written_bytes);
		sum.in_flight = counter_sum(sum.in_flight, one.in_flight);
		sum.requests = counter_sum(sum.requests, one.requests);
		sum.wait_ns = counter_sum(sum.wait_ns, one.wait_ns);
		sum.busy_ns = counter_sum(sum.busy_ns, one.busy_ns);
		if (!strv_has(&disks, disk))
			sum.flushes =
				counter_sum(sum.flushes, flushes_of(directory, disk, one.flushes));
		strv_add(&disks, disk);
	}
	if (sum.busy_ns != UNKNOWN)
		sum.busy_ns /= (int64_t)directories->count;
	return sum;
}

/* Adds what matches `pattern` in the folder of the btrfs that has this device. */
static void find_in_btrfs(const char *name, const char *pattern, struct strv *directories)
{
	AUTO_STRV struct strv uuids = { 0 };

	directory_names("/sys/fs/btrfs", &uuids);
	for (size_t i = 0; i < uuids.count; i++)
		if (file_exists("/sys/fs/btrfs/%s/devices/%s", uuids.items[i], name))
			sys_find(directories, "/sys/fs/btrfs/%s/%s", uuids.items[i], pattern);
}

/* The thread of an external journal is "jbd2/sdb1". That of an internal one may be cut short. */
static void add_ext4_journal(const char *name, struct strv *directories)
{
	const int64_t pid = file_number("/sys/fs/ext4/%s/journal_task", name);
	AUTO_FREE char *thread = file_text("/proc/%" PRId64 "/comm", pid);

	if (thread && text_starts(thread, "jbd2/") && !text_starts(name, thread + strlen("jbd2/")))
		sys_find(directories, "/sys/class/block/%s", thread + strlen("jbd2/"));
}

static void add_xfs_devices(const char *name, dev_t device, struct strv *directories)
{
	static const char *const options[] = { "logdev", "rtdev" };
	AUTO_MOUNTS struct libmnt_table *table =
		file_exists("/sys/fs/xfs/%s", name) ? mounts_read() : NULL;
	struct libmnt_fs *fs =
		table ? mnt_table_find_devno(table, device, MNT_ITER_BACKWARD) : NULL;

	for (size_t i = 0; fs && i < COUNT_OF(options); i++) {
		AUTO_STRV struct strv nodes = { 0 };
		char *value;
		size_t length;

		if (mnt_fs_get_option(fs, options[i], &value, &length) == 0 && value)
			sys_find(&nodes, "%.*s", (int)length, value);
		if (nodes.count)
			sys_find(directories, "/sys/class/block/%s", basename(nodes.items[0]));
	}
}

void blockdev_of_filesystem(dev_t device, struct strv *directories)
{
	AUTO_FREE char *own = blockdev_directory(device);
	AUTO_STRV struct strv more = { 0 };

	if (!own)
		return;
	find_in_btrfs(basename(own), "devices/*", &more);
	add_ext4_journal(basename(own), &more);
	add_xfs_devices(basename(own), device, &more);
	strv_add_once(directories, own);
	for (size_t i = 0; i < more.count; i++)
		strv_add_once(directories, more.items[i]);
}

struct device_counters blockdev_counters(dev_t device)
{
	AUTO_STRV struct strv directories = { 0 };

	blockdev_of_filesystem(device, &directories);
	return blockdev_sum(&directories);
}

char *blockdev_directory(dev_t device)
{
	AUTO_FREE char *link = sys_path("/sys/dev/block/%u:%u", major(device), minor(device));

	return realpath(link, NULL);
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

dev_t blockdev_of_node(const char *path)
{
	struct stat st;

	return stat(path, &st) || !S_ISBLK(st.st_mode) ? 0 : st.st_rdev;
}

int blockdev_open(const char *directory, int flags)
{
	AUTO_FREE char *node = blkid_devno_to_devname(blockdev_number(directory));

	errno = ENOENT;
	return node ? open(node, O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags) : -1;
}

char *blockdev_queue(dev_t device)
{
	AUTO_FREE char *directory = blockdev_directory(device);
	AUTO_FREE char *disk = directory ? whole_disk(directory) : NULL;

	return disk ? xprintf("%s/queue", disk) : NULL;
}

char *blockdev_read_ahead_folder(dev_t device)
{
	AUTO_FREE char *directory = blockdev_directory(device);
	AUTO_STRV struct strv own = { 0 };

	if (directory)
		find_in_btrfs(basename(directory), "bdi", &own);
	sys_find(&own, "/sys/class/bdi/%u:%u%s", major(device), minor(device),
		 directory ? "-fuseblk" : "");
	return own.count ? xstrdup(own.items[0]) : blockdev_queue(device);
}

char *blockdev_identity(const char *path)
{
	static const char *const marks[] = {
		"wwid",	   "device/wwid", "serial",	      "device/serial",
		"dm/uuid", "md/uuid",	  "loop/backing_file"
	};
	AUTO_FREE char *directory = blockdev_directory(blockdev_of_node(path));
	AUTO_FREE char *disk = directory ? whole_disk(directory) : NULL;
	uint64_t digest = DIGEST_START;

	for (size_t i = 0; disk && i < COUNT_OF(marks); i++) {
		AUTO_FREE char *text = file_text("%s/%s", disk, marks[i]);

		digest = text ? digest_bytes(digest, text, strlen(text)) : digest;
	}
	return digest == DIGEST_START ? NULL : xprintf("%016" PRIx64, digest);
}

static const char *scheduler_of(const char *disk)
{
	AUTO_FREE char *path = xprintf("%s/queue/scheduler", disk);

	return text_intern_taken(undo_current_value(path));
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
		.scheduler = scheduler_of(disk),
		.rotational = file_number("%s/queue/rotational", disk),
		.write_cache = text_intern_taken(file_text("%s/queue/write_cache", disk)),
	};
	if (text_starts(name, "ram") || text_starts(name, "zram"))
		facts->host_cached = true;
}

/* The device under a loop device's file, which may have been unlinked; 0 if there is none. */
static dev_t under_loop(const char *disk, char *file, struct device_facts *facts)
{
	struct mount_facts holder;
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
	if (!*facts->backing)
		facts->backing = text_intern(holder.type);
	if (holder.in_memory || !pagecache_holds_files(file))
		facts->host_cached = true;
	return holder.device;
}

/* Adds the device's directory, and those of all that lies under it, to `layers`. */
static void walk_down(const char *directory, uint32_t depth, struct device_facts *facts,
		      struct strv *layers)
{
	AUTO_FREE char *disk = whole_disk(directory);
	AUTO_FREE char *file = file_text("%s/loop/backing_file", disk);
	AUTO_FREE char *slaves = xprintf("%s/slaves", disk);
	AUTO_STRV struct strv names = { 0 };
	AUTO_STRV struct strv lower = { 0 };

	strv_add_once(layers, directory);
	directory_names(slaves, &names);
	if (!file && !names.count)
		add_disk(disk, facts);
	if (file)
		blockdev_of_filesystem(under_loop(disk, file, facts), &lower);
	for (size_t i = 0; i < names.count; i++)
		sys_find(&lower, "/sys/class/block/%s", names.items[i]);
	for (size_t i = 0; i < lower.count && depth < DEEPEST_STACK; i++)
		walk_down(lower.items[i], depth + 1, facts, layers);
}

static struct device_facts describe(dev_t device, struct strv *layers)
{
	AUTO_STRV struct strv own = { 0 };
	AUTO_FREE char *disk = NULL;
	struct device_facts facts = { .device = "", .scheduler = "", .backing = "" };

	blockdev_of_filesystem(device, &own);
	if (!own.count)
		return facts;
	disk = whole_disk(own.items[0]);
	facts.device = text_intern(basename(own.items[0]));
	facts.scheduler = scheduler_of(disk);
	for (size_t i = 0; i < own.count; i++)
		walk_down(own.items[i], 0, &facts, layers);
	return facts;
}

struct device_facts blockdev_describe(dev_t device)
{
	AUTO_STRV struct strv layers = { 0 };

	return describe(device, &layers);
}

/* The way to a disk in /sys leads through its controller and port: .../ata1/host0/0:0:0:0/... */
void blockdev_names(dev_t device, struct strv *names)
{
	AUTO_FREE char *top = sys_path("/sys/devices");
	AUTO_STRV struct strv layers = { 0 };
	AUTO_STRV struct strv parts = { 0 };

	free(describe(device, &layers).disks);
	for (size_t i = 0; i < layers.count; i++)
		if (path_is_within(layers.items[i], top))
			strv_split(&parts, layers.items[i] + strlen(top), "/");
	for (size_t i = 0; i < parts.count; i++)
		if (strpbrk(parts.items[i], "0123456789") ||
		    file_exists("/sys/class/block/%s", parts.items[i]))
			strv_add_once(names, parts.items[i]);
}
