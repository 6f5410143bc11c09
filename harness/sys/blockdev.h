/* Block devices as /sys shows them: their counters, and the disks that lie under them. */
#pragma once

#include <sys/types.h>

#include "lib/util/strv.h"

/* The unit of /sys, whatever the device's own. */
#define SECTOR_BYTES 512

struct device_counters {
	int64_t read_bytes;
	int64_t written_bytes;
	int64_t in_flight;
	int64_t requests; /* reads and writes */
	int64_t wait_ns; /* of all those together */
	int64_t busy_ns;
	int64_t flushes; /* of the whole disk, also for a partition */
};

/* The texts in these two are interned. */
struct disk_facts {
	const char *name;
	const char *model;
	const char *scheduler;
	int64_t rotational;
	const char *write_cache;
};

struct device_facts {
	const char *device;
	const char *scheduler;
	/* The real ones, through partitions, loop devices, RAID and device-mapper. */
	struct disk_facts *disks;
	size_t disk_count;
	bool host_cached;
	const char *backing; /* the type of the filesystem that holds its image */
};

/* Adds the /sys directories of the filesystem on `device`: btrfs's members, external journals. */
void blockdev_of_filesystem(dev_t device, struct strv *directories);
/* The sum of those devices' counters, with their mean busy time; UNKNOWN unless all have a count.
 */
struct device_counters blockdev_sum(const struct strv *directories);
/* Both steps in one. */
struct device_counters blockdev_counters(dev_t device);
/* From the text of a "stat" file. */
struct device_counters blockdev_parse_counters(const char *text);

/* The device's directory in /sys, resolved, or NULL. */
char *blockdev_directory(dev_t device);
/* Adds the directories of the partitions that the kernel knows on a disk. */
void blockdev_partitions(const char *directory, struct strv *partitions);
/* From "MAJOR:MINOR", and from a directory; 0 if there is none. */
dev_t blockdev_parse_number(const char *text);
dev_t blockdev_number(const char *directory);
/* From a path such as /dev/sda; the same. */
dev_t blockdev_of_node(const char *path);
/* Opens its node in /dev for reading, with more `flags`; -1 with errno set on failure. */
int blockdev_open(const char *directory, int flags);
/* The caller frees its `disks`. */
struct device_facts blockdev_describe(dev_t device);
/* Adds all that the kernel's messages may call it, what lies under it, and their controllers. */
void blockdev_names(dev_t device, struct strv *names);
/* The /sys directory of its disk's queue settings, or NULL. */
char *blockdev_queue(dev_t device);
/* The directory with the filesystem's read_ahead_kb, or NULL. btrfs, FUSE and NFS have their own.
 */
char *blockdev_read_ahead_folder(dev_t device);
/* A digest of the serial numbers of the disk at `path`, which tell it from others; or NULL. */
char *blockdev_identity(const char *path);
