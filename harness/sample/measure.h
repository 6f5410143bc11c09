/* The timed part of a sample: start the load, time the job, stop both. */
#pragma once

#include "harness/sample/local_executor.h"

struct sample_run {
	const struct local_executor *executor;
	struct open_target *place;
	struct open_target *job_place;
	const struct owned_workspace *job;
	const struct owned_workspace *load;
	const struct load *load_kind;
	uint64_t memory_bound_bytes; /* 0 for none */
	int64_t alone_ns; /* if not 0, a sleep of this length stands in for the job */
};

/*
 * Fills in the sample's counters, or its error if the job or the load failed. Fails only if
 * the run is interrupted, or if processes are left that cannot be killed.
 */
int measure(const struct sample_run *run, struct sample *sample, struct error *err);
