/*
 * The monitors of one sample. Those that act while the clock runs have processes of their own, so
 * the harness still does nothing but wait.
 */
#pragma once

#include "harness/sample/running_loads.h"
#include "harness/sample/timeline.h"

/* The caller sets what the monitors watch, which are the members before `items`. */
struct monitors {
	const struct sample_run *run;
	const struct task *job;
	const struct running_loads *loads;
	struct monitor_run *items;
	size_t count;
	struct point start;
	struct point end;
};

/* One monitor during one sample. */
struct monitor_run {
	const struct monitors *of;
	const struct monitor_ops *ops;
	void *state; /* zeroed at first, and shared with its process */
	struct task task;
};

/* A monitor is a row of these operations in the table of monitors.c. Any may be left out. */
struct monitor_ops {
	const char *name; /* of its process, for messages */
	bool (*wanted)(const struct sample_run *run); /* NULL: unless --no-monitors is given */
	size_t state_bytes;
	size_t variant; /* for rows that share their operations */

	/* It is called before the clock starts, and may be slow. */
	int (*start)(struct monitor_run *monitor, struct error *err);
	/* It runs in a process of its own once the clock starts, and returns only on failure. */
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
	/* It is called once job and load have gone, also after a failure. */
	void (*close)(struct monitor_run *monitor);
};

/* These monitors have files of their own. */
extern const struct monitor_ops wait_sampler;
extern const struct monitor_ops tracer;

/* Call these in this order; a failed sample goes straight on to monitors_close(). */
void monitors_open(struct monitors *monitors);
/* Makes the monitors' processes, before the load starts. */
int monitors_spawn(struct monitors *monitors, struct error *err);
/* Starts the monitors, after the load's head start. */
int monitors_start(struct monitors *monitors, struct error *err);
/* Call these just before the clock starts, and just after it stops. */
void monitors_release(struct monitors *monitors);
int monitors_stop(struct monitors *monitors, struct sample *sample, struct error *err);
/* Frees the monitors. Fails if the process of one is stuck in the kernel. */
int monitors_close(struct monitors *monitors, struct error *err);
