/* All that taking samples under the running kernel needs, from the first step to the last. */
#pragma once

#include "harness/plan/schedule.h"
#include "harness/sample/sample_run.h"

/* Call local_executor_close() even if this fails. */
int local_executor_open(struct local_executor *executor, const struct plan *plan,
			const struct janitor *janitor, const struct observer *observer,
			struct error *err);
struct kernel local_executor_describe(const struct local_executor *executor);
/* A sample that says which step it is, and nothing else yet. */
struct sample local_executor_blank_sample(const struct plan *plan, const struct step *step);
/*
 * For a STEP_SAMPLE, fills in its blank sample. A failed sample is no error here: an error means
 * that the run cannot go on.
 */
int local_executor_step(struct local_executor *executor, const struct step *step,
			struct sample *sample, struct error *err);
int local_executor_close(struct local_executor *executor, struct error *err);
