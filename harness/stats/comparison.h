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

/* Why a change is inconclusive although its interval is narrow enough. */
enum doubt {
	DOUBT_NONE,
	DOUBT_DRIFT, /* the two are separate runs, and the machine's drift could explain it */
	DOUBT_DISTURBED,
	DOUBT_BOUND, /* a job was ended at a limit, and the bound does not decide it */
};

struct change {
	struct estimate before;
	struct estimate after;
	struct contrast quotient; /* new over old */
	struct interval interval;
	enum verdict verdict;
	enum doubt doubt;
};

struct match {
	const struct line *old_cell;
	const struct line *new_cell;
	struct change changes[ASPECTS];
	bool interleaved; /* the two were measured in turns */
	bool rate_in_bytes; /* since the load ends no passes */
	enum verdict verdict;
};

struct comparison {
	const struct side *old_side;
	const struct side *new_side;
	double threshold;
	bool identities; /* for whoever prints it */
	struct match *matches;
	size_t count;
	/* That of most concern. An old cell without a partner is inconclusive. */
	enum verdict verdict;
};

#define AUTO_COMPARISON __attribute__((cleanup(comparison_free)))

/* `threshold` is the slowdown that matters, as a share. */
struct comparison comparison_of(const struct side *old_side, const struct side *new_side,
				double threshold);
void comparison_free(struct comparison *comparison);
bool comparison_has(const struct comparison *comparison, const struct line *cell);
/* Whether a side has loaded cells, and none of them has a partner. */
bool comparison_misses_loads(const struct comparison *comparison);
/* Adds what keeps the cells without a partner from having one. */
void comparison_mismatches(const struct comparison *comparison, struct strv *lines);
const char *verdict_name(enum verdict verdict);
