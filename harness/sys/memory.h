/* How much memory there is, and how much of it may be dirty. Each figure may be UNKNOWN. */
#pragma once

#include "lib/util/base.h"

/* The files of /proc/sys/vm that have these names. */
struct dirty_settings {
	int64_t dirty_ratio;
	int64_t dirty_background_ratio;
	int64_t dirty_bytes;
	int64_t dirty_background_bytes;
	int64_t dirty_expire_centisecs;
	int64_t dirty_writeback_centisecs;
};

struct memory_facts {
	int64_t memory_bytes;
	int64_t memory_limit_bytes; /* of this process's cgroup */
	int64_t swap_bytes;
	int64_t dirty_limit_bytes;
	struct dirty_settings vm;
};

int64_t memory_total_bytes(void);
/* The memory that could be taken now without swapping, within this process's cgroup limits. */
int64_t memory_available_bytes(void);
/* Free swap that this process's cgroup and swappiness allow it to use; never UNKNOWN. */
uint64_t memory_usable_swap_bytes(void);
/* The amount of dirty memory at which the kernel makes writers wait. */
int64_t memory_dirty_limit_bytes(void);
/* The memory that waits to be written, or is being written, to any disk. */
int64_t memory_dirty_bytes(void);
struct memory_facts memory_describe(void);
