/* One sample from start to end: reset, settle, go cold, measure, tidy up. */
#pragma once

#include "harness/sample/sample_run.h"

/* As local_executor_step(). */
int sampler_take(struct local_executor *executor, const struct plan_cell *cell,
		 struct sample *sample, struct error *err);
