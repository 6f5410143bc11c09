/* Takes one plan's steps for runner.c: hands them to the lanes, retakes them, and records samples.
 */
#pragma once

#include "harness/proc/lock.h"
#include "harness/run/executor.h"
#include "harness/run/resume.h"

struct run_options {
	const char *out; /* NULL: a dated file in results/ */
	struct resumption *resumption; /* of that file; or NULL for a new one */
	const struct strv *command_line;
	bool quiet;
	bool bar;
	/* Called once a sample is in the results file; may be NULL. Its failure ends the run. */
	int (*after_sample)(const struct plan *plan, const struct sample *sample, const void *arg,
			    struct error *err);
	const void *arg;
	/* Shows the results file after a first round that was long; may be NULL. */
	void (*preview)(const char *path);
};

struct run_outcome {
	char *path; /* of the results file; NULL if no sample was taken */
	size_t void_samples;
	bool refused; /* it could not start, and has touched nothing; the cause has been printed */
	bool failed; /* the run stopped early, or could not clean up; the cause has been printed */
};

struct lane;

struct runner {
	struct plans *plans;
	struct plan *plan;
	const struct run *earlier; /* what a resumed file has of that plan, or NULL */
	const struct run_options *options;
	const char *id;
	struct janitor janitor;
	struct writer *writer;
	struct progress progress;
	struct schedule schedule;
	struct stop_rule rule;
	struct durations durations;
	const struct executor *executor;
	void *executor_state;
	struct lane *lanes;
	size_t lanes_working;
	size_t admitted; /* steps for which there has been time */
	size_t refused; /* the first step for which there is none; SIZE_MAX until then */
	int64_t experiment_start_ns; /* from which --max-time counts */
	int64_t first_round_start_ns; /* 0 once that round has ended */
	struct run_outcome outcome;
	struct lock lock;
	bool has_waited; /* for another run */
	bool told_left_running;
	bool wrote; /* a record, in this sitting */
	bool plan_failed;
	bool halted; /* no later plan can run either */
};

/* Ends the run, and returns -1. Before anything is written, it may count as a refusal. */
int steps_halt(struct runner *runner, bool refusal);
int steps_append(struct runner *runner, const json_t *record, struct error *err);
/* The turn lasts until the next call, and so covers all that the run does. */
int steps_take_turn(struct runner *runner, struct error *err);
/* With the executor open. */
int steps_take_all(struct runner *runner, struct error *err);
