/* Means and their quotients, with how sure they are. doc/method.md has the formulas. Pure. */
#pragma once

#include "harness/record/sample.h"

#define FEWEST_FOR_INTERVAL 3

struct series {
	const struct sample *const *samples; /* void ones are passed over */
	size_t count;
};

enum measure {
	MEASURE_TIME,
	MEASURE_STRETCH, /* wall time over CPU time */
	MEASURE_RATE, /* the load's passes per second */
};

/* NaN where unknown. Without an error there is no interval. */
struct estimate {
	double value;
	double centre; /* of the rounds that the error comes from, which may be fewer */
	double error; /* the standard error of the centre's logarithm */
	double degrees_of_freedom;
	bool paired;
};

struct interval {
	double low;
	double high;
};

/* The estimates sort what is not in this order, so it pays for samples that are used often. */
void samples_sort_by_round(const struct sample **samples, size_t count);

struct estimate estimate_unknown(void);
struct estimate estimate_of(struct series series, enum measure measure);
/* Pairs the samples of each round, where the two have enough rounds in common. */
struct estimate estimate_quotient(struct series top, struct series bottom, enum measure measure);
/* Of two that were measured apart. */
struct estimate estimate_divide(const struct estimate *top, const struct estimate *bottom);

/* 95%, with room for the long tail that times have. It always holds the value. */
struct interval estimate_interval(const struct estimate *estimate);
/* 95% for a quotient of like things, whose tails cancel. */
struct interval estimate_even_interval(const struct estimate *estimate);
/* How far the interval reaches from the value, as a share of it. */
double estimate_reach(const struct estimate *estimate);
/* The chance of a quotient this far from 1, if it is 1 in truth. */
double estimate_p_value(const struct estimate *estimate);
/* Holm's method: the chance up to which findings stand, so that at most 5% of reports hold a false
 * one. */
double estimate_threshold(const double *p_values, size_t count);

/* For many tests, most of which need no chance worked out. The score is Student's t, unsigned. */
double estimate_score(const struct estimate *estimate);
double estimate_p_value_of(double score, double degrees_of_freedom);
/* Below this a test cannot stand, once so many others are known not to. */
double estimate_least_score(size_t ruled_out);
double estimate_threshold_beside(const double *p_values, size_t count, size_t ruled_out);
