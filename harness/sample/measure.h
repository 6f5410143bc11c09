/* The timed part of a sample: start the load, time the job, stop both. */
#pragma once

#include "harness/sample/sample_run.h"

/*
 * Fills in the sample's counters, or its error if the job or the load failed. Fails only if
 * the run is interrupted, or if processes are left that cannot be killed.
 */
int measure(const struct sample_run *run, struct sample *sample, struct error *err);
