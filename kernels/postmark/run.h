/* PostMark's work, with the system calls of the original, in the phases that it times. */
#pragma once

#include "lib/workload/workload.h"

enum postmark_operation {
	OPERATION_CREATE,
	OPERATION_READ,
	OPERATION_APPEND,
	OPERATION_DELETE,
	OPERATIONS,
};

extern const char *const postmark_operations[OPERATIONS];

/* Each operation's latency is counted under the names OPERATION_NAME_ns. */
struct postmark_quantile {
	const char *name;
	double share;
};

#define POSTMARK_QUANTILES 3
extern const struct postmark_quantile postmark_quantiles[POSTMARK_QUANTILES];

/* The most that its files will take at one time, found by making all of its choices. */
struct space_need postmark_peak(const struct param_value *values);
/* Changes this process's working directory. */
int postmark_run(const struct workspace *space, struct error *err);
