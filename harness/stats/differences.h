/* Which rows of each block really differ: in Time with no load, in Ratio under one. */
#pragma once

#include "harness/stats/summary.h"

/* Ratios may be compared between machines, but Times may not. */
bool differences_can_compare(const struct table *table, const struct cell *a, const struct cell *b);
/* Fills in each cell's `above` and `tested`. All pairs in the summary share one error rate. */
void differences_find(struct summary *summary);
