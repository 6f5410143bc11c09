/* Going on with a results file: whether that is still the same run, and what it lacks. */
#pragma once

#include "harness/record/results.h"
#include "harness/record/writer.h"
#include "harness/run/stop_rule.h"

struct resumption {
	struct writer writer; /* it holds the file's lock from the reading on */
	struct results results;
};

/* Changes nothing in the file. One that was cut off within its header has no runs. */
int resume_open(struct resumption *resumption, const char *path, struct error *err);
void resume_close(struct resumption *resumption);

/* The file's run of the plan with that index; NULL if it was not begun, or `resumption` is NULL. */
const struct run *resume_run_of(const struct resumption *resumption, size_t part);

/* Each of these fails with a list of what has changed. */
int resume_check_plans(const struct resumption *resumption, const struct plans *plans,
		       struct error *err);
int resume_check_kernels(const struct run *run, const struct header *current, struct error *err);
/* The job's reduced tree is known only once it is staged. */
int resume_check_tree(const struct run *run, const struct plan *plan, struct error *err);
/* How a target is mounted and scheduled shows only with a sample. */
int resume_check_sample(const struct run *run, const struct sample *sample, struct error *err);

/* Takes what the run has done out of the schedule, and tells the stop rule. Returns the samples. */
size_t resume_skip_done(const struct run *run, struct schedule *schedule, struct stop_rule *rule);
/* The steps that the plan has left. `run` may be NULL. */
struct schedule resume_schedule(const struct run *run, const struct plan *plan);
