/* The rule of --until: whether a cell needs more rounds. It looks at widths, never at findings. */
#pragma once

#include "harness/stats/estimate.h"

#define FEWEST_ROUNDS_UNTIL 5
#define MOST_ROUNDS_UNTIL 300

struct goal {
	double reach; /* of the interval, as a share of its value */
	enum measure measure;
};

/* Without a baseline, of no samples, the goal is for the cell's own Time. */
bool stopping_is_met(struct series cell, struct series baseline, const struct goal *goal);
/* Whether it fails so often that more rounds are no use. */
bool stopping_is_hopeless(struct series cell);
