/* What contest knows about each filesystem type: how to make it, and what it needs. */
#pragma once

#include "harness/record/header.h"
#include "lib/util/strv.h"

struct fstype {
	const char *name;
	const char *alias;
	const char *package; /* Debian's, with the mkfs program */
	const char *mkfs_flags;
	const char *mkfs_extended; /* for -E, of which mke2fs heeds only the last */
	const char *mkfs_no_discard; /* a flag; or with mkfs_extended, one more of those */
	const char *mkfs_zoned; /* its flags for a zoned device; NULL if it cannot use one */
	/* The command that checks an image. fsck.f2fs and reiserfsck would open it to write. */
	const char *checker;
	uint64_t smallest_bytes;
	uint64_t full_speed_bytes; /* a smaller one is slower, even when it is empty */
	uint64_t overhead_bytes; /* journal and reserves, beyond a share of the size */
	uint64_t bytes_per_inode; /* with a margin, where mkfs fixes their number by the size */
	bool mounts_with_discard; /* unless it is told not to */
	bool in_memory;
};

extern const struct fstype fstypes[];
extern const size_t fstypes_count;

/* A type that is not in the table gets a row with no flags, whose name is `name` itself. */
struct fstype fstype_find(const char *name);

/* Fails with all that is missing, the driver or the mkfs program, and how to get it. */
int fstype_check(const char *name, struct error *err);
int fstype_check_mkfs(const char *name, struct error *err);

/* The mkfs command without the device: our flags, then the user's. */
int fstype_mkfs_command(const struct target_spec *spec, struct strv *command, struct error *err);
/* The mount options: ours, then the user's. */
char *fstype_mount_options(const struct target_spec *spec);

/* What workloads can count on in a filesystem of this size, and the inverse. */
uint64_t fstype_usable_bytes(const char *name, uint64_t size_bytes);
uint64_t fstype_size_for(const char *name, uint64_t usable_bytes);
