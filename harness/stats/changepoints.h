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

/* Frees the items, which are the first member. */
#define AUTO_SEGMENTS AUTO_FREE

/*
 * `error_rate` bounds the chance of a change point in a flat series. Neighbouring levels differ by
 * at least `least_step`.
 */
struct segments segments_of(const double *values, size_t count, double error_rate,
			    double least_step);
