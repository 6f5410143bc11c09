/*
 * The monitors of one sample. The timeline and the probes have processes of their own, so the
 * harness still does nothing but wait while the clock runs.
 */
#pragma once

#include "harness/proc/task.h"
#include "harness/sample/measure.h"

struct monitors;

/* NULL if monitors are off, which the other functions take too. `load` may be NULL. */
struct monitors *monitors_new(const struct sample_run *run, const struct task *job,
			      const struct task *load);
/* The slow part of starting, which can be done early. */
int monitors_spawn(struct monitors *monitors, struct error *err);
/* Just before the clock starts, and just after it stops. */
void monitors_start(struct monitors *monitors);
int monitors_finish(struct monitors *monitors, struct sample *sample, struct error *err);
/* Fails if a probe is stuck in the kernel. */
int monitors_close(struct monitors *monitors, struct error *err);
