/*
 * Holm's method: which of many t tests stand, so that at most 5% of reports hold a false finding.
 * A large report has millions of tests, and few of them need their p-value worked out.
 */
#pragma once

#include "harness/stats/estimate.h"

#define THRESHOLD_STEPS 240

struct threshold {
	double p_value;
	/* The nearest scores known on either side of it, by 1 over the degrees of freedom. */
	double fails[THRESHOLD_STEPS + 1];
	double passes[THRESHOLD_STEPS + 1];
};

struct open_test {
	float score;
	float degrees_of_freedom;
};

/* The tests of one report, while they are gathered. */
struct tests {
	struct threshold strictest; /* what passes this stands whatever the others do */
	double share;
	size_t failed;
	struct open_test *open;
	size_t open_count;
};

/* `most` is no less than the number that will be added. They get a share of the error rate. */
struct tests tests_new(size_t most, double share);
/* Passes over a contrast that cannot be tested. */
void tests_add(struct tests *tests, const struct contrast *contrast);
/* Frees the tests. */
struct threshold tests_finish(struct tests *tests);

bool threshold_passes(struct threshold *threshold, const struct contrast *contrast);
