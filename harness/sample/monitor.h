/* What a monitor is: a row of operations in the table of monitors.c. Any may be left out. */
#pragma once

#include "harness/sample/running_loads.h"

/* What all monitors of a sample look at. */
struct monitored {
	const struct sample_run *run;
	const struct sample *sample;
	const struct task *job;
	const struct running_loads *loads;
	const struct strv *devices; /* of the load's filesystem, for blockdev_sum() */
};

/* One monitor during one sample. */
struct monitor_run {
	const struct monitored *of;
	const struct monitor_ops *ops;
	void *state; /* zeroed at first, and shared with its process */
	struct task task;
};

struct monitor_ops {
	const char *name; /* of its process, for messages */
	bool (*wanted)(const struct sample_run *run); /* NULL: unless --no-monitors is given */
	size_t state_bytes;
	size_t variant; /* for rows that share their operations */

	/* Before the clock starts. It may be slow. */
	int (*start)(struct monitor_run *monitor, struct error *err);
	/* A process of its own, from when the clock starts. It returns only on failure. */
	int (*run)(const struct monitor_run *monitor, struct error *err);
	bool on_job_cpus; /* that process keeps to --cpus */
	/*
	 * Sets its fields, by enum monitor or enum track, to their running totals. The sample gets
	 * how far they moved while the clock ran.
	 */
	void (*read)(const struct monitor_run *monitor, int64_t *fields);
	bool in_timeline; /* it is read meanwhile too */
	/* Once the clock has stopped: adds to the sample whatever is no running total. */
	int (*stop)(struct monitor_run *monitor, struct sample *sample, struct error *err);
	/* In any case, once job and load have gone. */
	void (*close)(struct monitor_run *monitor);
};

/* Those that have a file of their own. */
extern const struct monitor_ops wait_sampler;
extern const struct monitor_ops tracer;
