/* Which rows of a block really differ, and in what. One error rate covers the whole summary. */
#pragma once

#include "harness/stats/table.h"

/* In the order of the findings. */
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
	uint32_t more_rounds; /* if unsettled: that would probably settle it */
};

/* Runs every test once, before anything is hidden. */
void differences_set_thresholds(struct summary *summary);
/* Of two cells of one block. */
struct difference difference_of(const struct table *table, const struct cell *a,
				const struct cell *b, size_t measure);
/* Whether the outcome is OUTCOME_DIFFERS, and much quicker. */
bool cells_differ(const struct table *table, const struct cell *a, const struct cell *b,
		  size_t measure);

/*
 * What one measure shows in a set of rows that differ in one factor alone, such as the filesystems
 * with one mount option, or the mount options of one filesystem. It names the pair that says most:
 * the widest that differs, and one that is the same only if all are.
 */
struct finding {
	const struct table *table;
	size_t measure;
	enum factor factor; /* FACTORS for rows that differ in several, and have no nearer one */
	size_t rows; /* in the set */
	const struct cell *higher;
	const struct cell *lower;
	struct difference difference; /* higher over lower */
};

struct findings {
	struct finding *items;
	size_t count;
};

#define AUTO_FINDINGS __attribute__((cleanup(findings_free)))

/* Of the cells that are shown: by outcome, and then with the largest effect first. */
struct findings findings_of_summary(const struct summary *summary);
void findings_free(struct findings *findings);
