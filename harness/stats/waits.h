/*
 * Where the job waited: its sampled kernel stacks, merged and sorted into causes. Pure.
 *
 * A stack is folded: "vfs_fsync;ext4_sync_file;jbd2_log_wait_commit", outermost first. A frame in
 * brackets is no function: "[running]", "[waiting for a CPU]", "[blocked]" where the kernel names
 * none, and a cause's name, such as "[read]", for the sum of its stacks too rare to be kept.
 * Times are those of all the job's tasks together, so a parallel job has more than its Time.
 */
#pragma once

#include "harness/stats/series.h"

/* A stack in a sample's record. The job's CPU time splits it into the next two. */
#define STACK_RUNNABLE "[runnable]"
#define STACK_RUNNING "[running]"
#define STACK_CPU_WAIT "[waiting for a CPU]"
#define STACK_BLOCKED "[blocked]"

enum wait_cause {
	WAIT_CPU,
	WAIT_READ,
	WAIT_JOURNAL,
	WAIT_FSYNC,
	WAIT_DIRTY,
	WAIT_WRITEBACK,
	WAIT_QUEUE,
	WAIT_LOCK,
	WAIT_MEMORY,
	WAIT_OTHER, /* it stays last, since charts draw their last key pale */
	WAIT_CAUSES,
};

extern const struct wait_cause_name {
	const char *key; /* "journal" */
	const char *words; /* "waiting for the journal" */
} wait_cause_names[WAIT_CAUSES];

struct wait_share {
	enum wait_cause cause;
	double seconds; /* in the mean sample */
	double share; /* with the others and running_share, they add up to 1 */
	const char *function; /* where most of it was spent; NULL for the CPU, and if unknown */
};

struct waits {
	enum wait_source source; /* the poorest among the samples */
	int64_t looks; /* the number of stack samples; with 0, nothing below is known */
	double running_share;
	struct wait_share causes[WAIT_CAUSES]; /* those that were seen, the largest first */
	size_t cause_count;
	struct named_times stacks; /* of the mean sample, the largest first, with STACK_RUNNING */
};

#define AUTO_WAITS __attribute__((cleanup(waits_free)))

/* Failed samples are left out, as are those too short for a stack sample. */
struct waits waits_of(struct series series);
void waits_free(struct waits *waits);
/* The key of the largest cause; NULL if it is unknown, or the job never waited. */
const char *waits_top(const struct waits *waits);
/* The cause of `after` that grew by the most seconds, with those in *growth_s; or NULL. */
const struct wait_share *waits_grown(const struct waits *before, const struct waits *after,
				     double *growth_s);
/* A sentence on what that source cannot show; NULL if it shows all. */
const char *waits_limit(enum wait_source source);

/* Returns a stack's cause. STACK_RUNNING has none, and must not be given. */
enum wait_cause stack_cause(const char *stack);
/* Whether the stack only waits for another of the job's tasks: a child, a pipe, a futex. */
bool stack_is_idle(const char *stack);
