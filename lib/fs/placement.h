/* Where a filesystem has put files' blocks, by FIEMAP or FIBMAP; UNKNOWN without both. */
#pragma once

#include "lib/util/strv.h"

/* An extent here is a run of adjacent blocks, however the filesystem records it. */
struct placement {
	int64_t files; /* that have blocks of their own */
	int64_t extents;
	int64_t blocks; /* of 4K */
	int64_t following_blocks; /* that lie right behind the one before, also across files */
	/* A new file of this size got so many extents. */
	int64_t free_bytes;
	int64_t free_extents;
};

/*
 * Takes the files of the trees in the order of their names. The new file is made at `spare`, and
 * removed again.
 */
struct placement placement_of(const struct strv *trees, const char *spare);
