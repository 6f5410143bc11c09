/* The loads of one sample, with a process for each worker: their head start, and their work. */
#pragma once

#include "harness/sample/sample_run.h"
#include "harness/sys/blockdev.h"

enum span_end {
	SPAN_START,
	SPAN_END,
	SPAN_ENDS,
};

struct running_worker {
	const struct load_worker *of;
	const char *name; /* for messages */
	struct task task;
	struct work work; /* to start the task with */
	struct pace *pace; /* its load's, or NULL */
	int marks_fd;
	struct load_progress_reading progress[SPAN_ENDS];
	struct usage_so_far usage[SPAN_ENDS];
};

struct running_loads {
	const struct sample_run *run;
	struct running_worker *workers;
	size_t count; /* 0 under no_load */
	struct pace *paces; /* one for each load, shared with the workers */
	struct strv devices; /* of their filesystem, also under no_load */
	struct device_counters device; /* when they were released */
	const struct task *failed; /* the one whose log explains a failure, or NULL */
};

/* Starts nothing: the caller spawns each worker's task. Free them even after a failure. */
int running_loads_open(struct running_loads *loads, const struct sample_run *run,
		       struct error *err);
void running_loads_free(struct running_loads *loads);

/* Releases the loads, and returns once they are steady. */
int running_loads_give_head_start(struct running_loads *loads, struct error *err);
/* What the loads have written since their release, less what `device` has; it may be negative. */
int64_t running_loads_backlog_bytes(const struct running_loads *loads,
				    const struct device_counters *device);
/* Waits for the deadline, or the end of a worker or of the job, which may be NULL. */
int running_loads_wait(struct running_loads *loads, struct task *job, int64_t deadline_ns,
		       struct error *err);
/* Fails if a worker has ended or was suspended. */
int running_loads_check(struct running_loads *loads, struct error *err);

/* The readings at one end of the job's span. The first is quick, and the second is not. */
void running_loads_read_progress(struct running_loads *loads, enum span_end end);
void running_loads_read_usage(struct running_loads *loads, enum span_end end);
/* After those readings, waits for the loads that give their own account of the span. */
int running_loads_await_accounts(struct running_loads *loads, struct error *err);
/* Gives the sample its parts, and the passes and bytes of its row. */
void running_loads_record(const struct running_loads *loads, struct sample *sample);
/* The usage of all workers during the span. */
struct usage_so_far running_loads_usage(const struct running_loads *loads);

/* The loads' CPU time so far, and their millionths of a pass or UNKNOWN, for the timeline. */
int64_t running_loads_cpu_ns(const struct running_loads *loads);
int64_t running_loads_micropasses(const struct running_loads *loads);

struct cpu_time cpu_change(const struct cpu_time *before, const struct cpu_time *after);
struct usage_so_far usage_change(const struct usage_so_far *before,
				 const struct usage_so_far *after);
