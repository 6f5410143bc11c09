/* Some samples, and their means. NaN stands for unknown. */
#pragma once

#include "harness/record/sample.h"

struct series {
	const struct sample *const *samples;
	size_t count;
};

/* The mean of a member over the samples that did not fail. One unknown makes the mean unknown. */
#define SERIES_MEAN(series, member)                              \
	series_mean(series, offsetof(struct sample, member),     \
		    _Generic((struct sample){ 0 }.member, double \
			     : true, int64_t                     \
			     : false))

double series_mean(struct series series, size_t offset, bool is_double);
/* The same of a job's counter, or of a phase's measure such as "cold.wall_ns". */
double series_mean_named(struct series series, const char *name);
