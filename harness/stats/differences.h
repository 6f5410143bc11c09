/* Which rows of each block really differ: in Time with no load, in Ratio under one. */
#pragma once

#include "harness/stats/summary.h"

/* Fills in each cell's `above` and `tested`. All pairs in the summary share one error rate. */
void differences_find(struct summary *summary);
