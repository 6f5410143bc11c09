/* The stages of taking one sample, from the outermost. */
#pragma once

#include "harness/sample/sample_run.h"
#include "harness/target/target.h"

/* sampler.c: as local_executor_step(). */
int sampler_take(struct local_executor *executor, const struct plan_cell *cell,
		 struct sample *sample, struct error *err);

/* hooks.c: in a child: sets the variables that tell a user's command which sample it runs for. */
void hooks_set_environment(const struct sample_run *run, const struct sample *sample);
/* Each does nothing without its command, and fails if that does. */
int hooks_before(const struct sample_run *run, const struct sample *sample, struct error *err);
/* Runs in an interrupted run too, since it may have a setting to put back. */
int hooks_after(const struct sample_run *run, const struct sample *sample, struct error *err);

/* measure.c */
/*
 * Fills in the sample's counters, or its error if the job or the load failed. Fails only if
 * the run is interrupted, or if processes are left that cannot be killed.
 */
int measure(const struct sample_run *run, struct sample *sample, struct error *err);

/* setup_facts.c */
void setup_facts_add(struct target *target);
