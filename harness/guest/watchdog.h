/*
 * Inside a guest: notices work that is stuck in the kernel, as in a filesystem deadlock. Not
 * every kernel has a detector of its own, and the heartbeat alone would go on for ever.
 */
#pragma once

#include <sys/types.h>

#include "lib/util/error.h"

struct watchdog {
	char *disk_counters;
	char *suspects; /* those in uninterruptible sleep, each with how often it has run */
	int64_t since_ns;
};

/* Fails once `root` or a descendant has slept uninterruptibly for that long with the disks idle. */
int watchdog_check(struct watchdog *dog, pid_t root, int64_t patience_ns, struct error *err);
