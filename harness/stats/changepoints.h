/*
 * Where the level of a series changes: the penalised segmentation with the biweight loss of
 * Fearnhead and Rigaill (2019) proposes steps, and those stay that wandering noise cannot explain.
 * doc/history.md explains it.
 */
#pragma once

#include "lib/util/base.h"

#define FEWEST_FOR_CHANGEPOINT 4

struct segment {
	size_t start;
	double level;
};

struct segments {
	struct segment *items; /* at least one, unless there are no values */
	size_t count;
};

#define AUTO_SEGMENTS __attribute__((cleanup(segments_free)))

/*
 * `error_rate` bounds the chance of a change point in a flat series. Neighbouring levels differ by
 * at least `least_step`.
 */
struct segments segments_of(const double *values, size_t count, double error_rate,
			    double least_step);
void segments_free(struct segments *segments);
