/* How often the sampler of stacks reads those of the job. */
#pragma once

#include <stdint.h>

/* What the stack samples have cost so far. It starts as zeros. */
struct sampling_costs {
	int64_t usual_pause_ns;
	/* These leave out the first stack sample, which also pays for the process's start. */
	int64_t since_ns;
	int64_t cpu_before_ns;
	int64_t sampling_ns;
};

/* The mean pause until the next stack sample. cpu_ns is the process's CPU time so far. */
int64_t stack_sampling_pause_ns(struct sampling_costs *costs, int64_t start_ns, int64_t end_ns,
				int64_t cpu_ns);
