/* Sorting the runs of a report into tables and cells, and working out all their statistics. */
#pragma once

#include "harness/stats/table.h"

#define AUTO_SUMMARY __attribute__((cleanup(summary_free)))

/* The summary points into `results`, which must outlive it. */
struct summary summary_of(const struct results *results);
/* The tables, rows and blocks that the runs' headers plan, without any cells. */
struct summary summary_planned(const struct results *results);
void summary_free(struct summary *summary);

/* Whether the rows of an imported table (posted, or 0.61 logs) may stand in the blocks of `own`. */
bool table_may_join(const struct summary *summary, const struct table *imported,
		    const struct table *own);
/* The variant of the job of `own` that has all the parameters that `imported` gives; or NULL. */
const struct workload_record *table_variant_like(const struct table *own,
						 const struct table *imported);
bool block_may_join(const struct block *imported, const struct block *own);
