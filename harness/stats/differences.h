/* Which rows of a block really differ, and in what. One error rate covers the whole summary. */
#pragma once

#include "harness/stats/table.h"

enum outcome {
	OUTCOME_DIFFERS,
	OUTCOME_DISTURBED, /* they differ, but a known disturbance could explain it */
	OUTCOME_UNSETTLED, /* there are not enough runs */
	OUTCOME_SAME,
	OUTCOME_SEPARATE_RUNS, /* so that drift cannot be told from a difference */
	OUTCOME_SEPARATE_MACHINES,
	OUTCOME_NONE, /* one of the two lacks the figure, or its bound decides nothing */
};

struct difference {
	enum outcome outcome;
	double factor; /* the first cell's figure over the second's; infinite over 0 */
	struct interval interval; /* 95%, of the factor */
	double within; /* if the same: the share by which they differ at most */
};

/* Runs every test once, before anything is hidden. */
void differences_set_thresholds(struct summary *summary);
/* Tests whether two cells of one block differ. */
struct difference difference_of(const struct cell *a, const struct cell *b, size_t measure);
/* Whether the outcome is OUTCOME_DIFFERS, and much quicker. */
bool cells_differ(const struct cell *a, const struct cell *b, size_t measure);
