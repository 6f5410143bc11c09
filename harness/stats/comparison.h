/* What changed between two sides, cell by cell, and whether it is more than noise. Pure. */
#pragma once

#include "harness/stats/sides.h"

/* In rising order of concern. */
enum verdict {
	VERDICT_NONE, /* the figure does not exist */
	VERDICT_SAME,
	VERDICT_BETTER,
	VERDICT_INCONCLUSIVE,
	VERDICT_STARVED, /* the job gained, and the load lost */
	VERDICT_WORSE,
};

enum aspect {
	ASPECT_TIME,
	ASPECT_RATIO,
	ASPECT_RATE,
	ASPECTS,
};

struct change {
	double old_value;
	double new_value;
	struct estimate quotient; /* new over old */
	struct interval interval;
	enum verdict verdict;
};

struct match {
	const struct placed_cell *old_cell;
	const struct placed_cell *new_cell;
	struct change changes[ASPECTS];
	enum verdict verdict;
};

struct comparison {
	const struct side *old_side;
	const struct side *new_side;
	double threshold;
	struct match *matches;
	size_t count;
	enum verdict
		verdict; /* that of most concern; an old cell without a partner is inconclusive */
};

#define AUTO_COMPARISON __attribute__((cleanup(comparison_free)))

/* `threshold` is the slowdown that matters, as a share. */
struct comparison comparison_of(const struct side *old_side, const struct side *new_side,
				double threshold);
void comparison_free(struct comparison *comparison);
bool comparison_has(const struct comparison *comparison, const struct placed_cell *cell);
const char *verdict_name(enum verdict verdict);
