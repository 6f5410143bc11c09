/* Block devices as /sys shows them: their counters, and the disks that lie under them. */
#pragma once

#include <sys/types.h>

#include "lib/util/strv.h"

/* /sys counts in sectors of this size, whatever the device's own. */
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
	/* The real disks, under any partitions, loop devices, RAID and device-mapper. */
	struct disk_facts *disks;
	size_t disk_count;
	bool host_cached;
	const char *backing; /* the type of the filesystem that holds its image */
};

/* Adds the /sys directories of the filesystem on `device`: btrfs's members, external journals. */
void blockdev_of_filesystem(dev_t device, struct strv *directories);
/* Sums the devices' counters, and averages their busy time; UNKNOWN unless all have a count. */
struct device_counters blockdev_sum(const struct strv *directories);
/* The same sum for all devices of the filesystem on `device`. */
struct device_counters blockdev_counters(dev_t device);
/* Parses the text of a device's "stat" file. */
struct device_counters blockdev_parse_counters(const char *text);

/* The device's directory in /sys, resolved, or NULL. */
char *blockdev_directory(dev_t device);
/* Adds the directories of the partitions that the kernel knows on a disk. */
void blockdev_partitions(const char *directory, struct strv *partitions);
/* A device number from "MAJOR:MINOR", from a /sys directory, or from a node in /dev; or 0. */
dev_t blockdev_parse_number(const char *text);
dev_t blockdev_number(const char *directory);
dev_t blockdev_of_node(const char *path);
/* Opens the device's node in /dev for reading, with more `flags`; -1 with errno set on failure. */
int blockdev_open(const char *directory, int flags);
/* Describes the device and the disks under it. The caller frees `disks`. */
struct device_facts blockdev_describe(dev_t device);
/* Adds the names that the kernel's log may use for the device, those under it, and their ports. */
void blockdev_names(dev_t device, struct strv *names);
/* The /sys directory with the queue settings of the device's disk, or NULL. */
char *blockdev_queue(dev_t device);
/* Where the filesystem's read_ahead_kb lies, or NULL. btrfs, FUSE and NFS have their own. */
char *blockdev_read_ahead_folder(dev_t device);
/* A digest of the serial numbers of the disk at `path`, which tell it from others; or NULL. */
char *blockdev_identity(const char *path);
