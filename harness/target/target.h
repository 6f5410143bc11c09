/* A place to run: a directory as it is, or a fresh filesystem on an image, a device or memory. */
#pragma once

#include <sys/types.h>

#include "harness/disk/disk.h"
#include "lib/util/json.h"

enum target_kind {
	TARGET_DIRECTORY,
	TARGET_IMAGE,
	TARGET_DEVICE,
	TARGET_MEMORY,
	TARGET_KINDS,
};

struct target_spec {
	enum target_kind kind;
	char *type;
	char *mount_options; /* the user's; "" for none */
	char *mkfs_options; /* the same */
	char *path; /* the directory, the image's directory or the device; "" for memory */
	char *tag; /* "" for none */
	const char *before; /* the user's command before each sample on it; "" for none */
	const char *after;
	struct disk_spec disk; /* of an image; in a guest, of the device that stands for one */
	uint64_t size_bytes; /* 0 for a directory */
	uint32_t copy; /* counts targets that are alike in all else, from 1 */
	bool other; /* it is --other-dir */
	bool loads_only; /* it is a --load-dir */
};

struct target {
	const struct target_spec *spec;
	char *top; /* NULL until target_attach() */
	struct disk disk;
	json_t *queue_facts;
	bool mounted;
	dev_t counted; /* the block device whose counters show its I/O, or 0 */
	json_t *facts; /* what it turned out to be, for the results */
};

const char *target_kind_name(enum target_kind kind);
json_t *target_spec_to_json(const struct target_spec *spec);
/* A copy that has this tag. */
struct target_spec target_spec_tagged(const struct target_spec *spec, const char *tag);
void target_spec_free(struct target_spec *spec);
/* For an image or a device. */
struct disk_request target_disk_request(const struct target_spec *spec, enum disk_user user,
					const struct janitor *janitor);

/*
 * A target is made in three steps, so that the caller can supervise the slow one: attach, run
 * the mkfs command (if it is not empty), open. A device must have been claimed beforehand.
 */
int target_attach(struct target *target, const struct target_spec *spec, const char *mount_point,
		  const struct janitor *janitor, struct error *err);
int target_mkfs_command(const struct target *target, struct strv *command, struct error *err);
int target_open(struct target *target, struct error *err);

/* Finds its facts anew, after something that may have changed them. */
int target_describe(struct target *target, struct error *err);
/* Unmounts and mounts again, which drops its cached pages, inodes and names. */
int target_remount(struct target *target, struct error *err);
/* Undoes whichever steps were taken. A device is left without signatures. */
int target_close(struct target *target, struct error *err);
