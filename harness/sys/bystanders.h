/* The CPU time of everything that is not contest's: the kernel's threads, and other processes. */
#pragma once

#include <sys/types.h>

#include "lib/util/json.h"

struct bystander {
	pid_t pid;
	pid_t parent;
	char name[64];
	bool kernel;
	int64_t own_ns;
	int64_t reaped_ns;
};

struct bystanders {
	struct bystander *items; /* by pid */
	size_t count;
};

struct bystanders bystanders_read(void);
void bystanders_free(struct bystanders *bystanders);

struct bystander_time {
	int64_t kernel_ns; /* UNKNOWN where its threads are hidden, as in a container */
	int64_t others_ns;
	json_t *busiest; /* a few of the kernel's threads, each with its nanoseconds */
};

struct bystander_time bystanders_between(const struct bystanders *before,
					 const struct bystanders *after);
