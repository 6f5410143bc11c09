/* A place to run: a directory as it is, or a fresh filesystem on an image, a device or memory. */
#pragma once

#include <sys/types.h>

#include "harness/disk/disk.h"

struct target {
	const struct target_spec *spec;
	const char *top; /* NULL until target_attach() */
	struct disk disk;
	struct strv mkfs; /* the command that makes its filesystem; empty if it has no disk */
	bool mounted;
	dev_t counted; /* the block device whose counters show its I/O, or 0 */
	struct facts facts; /* what it turned out to be, for the results */
};

/* The disk of an image or a device. */
struct disk_request target_disk_request(const struct target_spec *spec, enum disk_user user,
					const struct janitor *janitor);

/*
 * A target is made in three steps, so that the caller can supervise the slow one: attach, run
 * the mkfs command (if it is not empty), mount. A device must have been claimed beforehand.
 */
int target_attach(struct target *target, const struct target_spec *spec, const char *mount_point,
		  const struct janitor *janitor, struct error *err);
int target_mount(struct target *target, struct error *err);

/* Finds its facts, once it is mounted and after anything that may have changed them. */
void target_describe(struct target *target);
/* Adds the facts that hold for one sample only, since a hook may have changed them. */
void target_describe_settings(struct target *target);
int target_unmount(struct target *target, struct error *err);
/* Unmounts and mounts again, which drops its cached pages, inodes and names. */
int target_remount(struct target *target, struct error *err);
/* Undoes whichever steps were taken. A device is left without signatures. */
int target_close(struct target *target, struct error *err);
