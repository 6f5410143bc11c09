/* Sorting the runs of a report into tables and cells, and working out all their statistics. */
#pragma once

#include "harness/stats/table.h"

#define AUTO_SUMMARY __attribute__((cleanup(summary_free)))

/* The summary points into `results`, which must outlive it. */
struct summary summary_of(const struct results *results);
/* The tables, rows and blocks that the runs' headers plan, without any cells. */
struct summary summary_planned(const struct results *results);
void summary_free(struct summary *summary);
