/* What the machine as a whole has been doing since it started. Each figure may be UNKNOWN. */
#pragma once

#include "lib/util/strv.h"

struct cpu_activity {
	int64_t idle_ns;
	int64_t steal_ns;
	int64_t cpus;
};

/* From the text of /proc/stat, which may be NULL. */
struct cpu_activity activity_parse_cpus(const char *text);
/* Of one CPU, now. */
struct cpu_activity activity_of_cpu(int cpu);
/* How long some task was stalled, from the text of a pressure file, which may be NULL. */
int64_t activity_parse_stall_ns(const char *text);
int64_t activity_swapped_pages(void);

/* Adds the files that count how often this process's CPUs were held back, by quota or by heat. */
void activity_find_throttles(struct strv *paths);
int64_t activity_throttlings(const struct strv *paths);
