/* A goal such as "commit_p99_ms<50", and whether a cell's interval shows that it is met. */
#pragma once

#include "harness/stats/table.h"

struct goal {
	const char *text; /* without spaces; the texts are interned */
	const char *column;
	bool below; /* the figure is to stay below the limit, and otherwise above it */
	bool or_equal;
	double limit;
	bool given; /* it is not the default */
	size_t measure; /* set by cell_goal(); SIZE_MAX if the table has no such figure */
};

enum attainment {
	GOAL_UNDECIDED,
	GOAL_MET,
	GOAL_MISSED,
};

int goal_parse(const char *text, struct goal *goal, struct error *err);
/* Fails with the figures that the table has, unless the goal names one of them. */
int goal_check_column(const struct goal *goal, const struct table *table, struct error *err);
/* The table's goal, or else that of the cell's last run, or else the default. */
struct goal cell_goal(const struct cell *cell);
enum attainment cell_attainment(const struct cell *cell);
