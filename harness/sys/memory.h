/* How much memory there is, and how much of it may be dirty. Each figure may be UNKNOWN. */
#pragma once

#include "lib/util/json.h"

int64_t memory_total_bytes(void);
/* What could be taken now without swapping, within this process's cgroup limits. */
int64_t memory_available_bytes(void);
/* Free swap that this process's cgroup and swappiness allow it to use; never UNKNOWN. */
uint64_t memory_usable_swap_bytes(void);
/* Where the kernel makes writers wait. */
int64_t memory_dirty_limit_bytes(void);
/* Adds the sizes and the dirty limits to a description of the running kernel. */
void memory_describe(json_t *kernel);
