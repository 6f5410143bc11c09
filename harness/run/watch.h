/*
 * The monitors of one sample. The timeline and the probes have processes of their own, so the
 * harness still does nothing but wait while the clock runs.
 */
#pragma once

#include "harness/run/measure.h"
#include "harness/run/task.h"

struct watch;

/* NULL if monitors are off, which the other functions take too. `load` may be NULL. */
struct watch *watch_new(const struct trial *trial, const struct task *job, const struct task *load);
/* The slow part of starting, which can be done early. */
int watch_line_up(struct watch *watch, struct error *err);
/* Just before the clock starts, and just after it stops. */
void watch_start(struct watch *watch);
int watch_finish(struct watch *watch, struct sample *sample, struct error *err);
/* Fails if a probe is stuck in the kernel. */
int watch_close(struct watch *watch, struct error *err);
