/* What the machine as a whole has been doing since it started. Each figure may be UNKNOWN. */
#pragma once

#include <sys/types.h>

#include "lib/util/named_times.h"

struct cpu_activity {
	int64_t idle_ns;
	int64_t steal_ns;
	int64_t cpus;
};

/* Parses the first line of /proc/stat, whose text may be NULL. */
struct cpu_activity activity_parse_cpus(const char *text);
/* These read the present figures of all CPUs together, and of one. */
struct cpu_activity activity_of_cpus(void);
struct cpu_activity activity_of_cpu(int cpu);
/* How long some task was stalled, from the text of a pressure file, which may be NULL. */
int64_t activity_parse_stall_ns(const char *text);

/* Adds the files that count how often this process's CPUs were held back, by quota or by heat. */
void activity_find_throttles(struct strv *paths);
int64_t activity_throttlings(const struct strv *paths);

/* A process that is not contest's, or a thread of the kernel, with its CPU time. */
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
	struct named_times threads; /* the kernel's, busiest first; no process is ever named */
};

struct bystander_time bystanders_between(const struct bystanders *before,
					 const struct bystanders *after);
