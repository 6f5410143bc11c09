/* Times by name, such as those of threads or of kernel stacks. */
#pragma once

#include "lib/util/strv.h"

struct named_time {
	const char *name; /* interned: many samples have the same ones, and nobody owns them */
	int64_t ns;
};

struct named_times {
	struct named_time *items;
	size_t count;
};

#define AUTO_NAMED_TIMES __attribute__((cleanup(named_times_free)))

void named_times_add(struct named_times *times, const char *name, int64_t ns);
/* Sums those of the same name, and puts the largest first. */
void named_times_sum(struct named_times *times);
void named_times_free(struct named_times *times);
