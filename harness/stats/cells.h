/* From the samples in each cell of a table to its figures, intervals and flags. */
#pragma once

#include "harness/stats/summary.h"

/* Also puts the cells in their order. */
void cells_compute(struct table *table);
/* Whether the job's tree, though its path is the same, had another size in some of its runs. */
bool cell_mixes_trees(const struct table *table, const struct cell *cell);
