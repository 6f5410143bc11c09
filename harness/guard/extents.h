/*
 * Where a block device's bytes lie: on which other devices, in which files, and on which disks by
 * their worldwide names. Two devices share bytes if any of their extents overlap.
 */
#pragma once

#include <sys/types.h>

#include "lib/util/base.h"

#define AUTO_EXTENTS __attribute__((cleanup(extents_free)))

struct extent {
	char *store; /* a device's directory in /sys, an extents_file_store(), or a disk's name */
	uint64_t start_bytes;
	uint64_t end_bytes;
	bool claimed; /* the device above has opened it exclusively */
	bool scattered; /* somewhere in that range: RAID or a thin pool decides where */
};

struct extents {
	struct extent *items;
	size_t count;
};

/* The extents of the device with that /sys directory. It is itself the first, and claimed. */
struct extents extents_of(const char *directory);
void extents_free(struct extents *extents);
bool extents_overlap(const struct extents *a, const struct extents *b);
bool extents_include(const struct extents *extents, const char *store);
/* A name for a file that is the same for every path to it. */
char *extents_file_store(dev_t filesystem, uint64_t inode);
