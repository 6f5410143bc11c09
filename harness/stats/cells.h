/* From the samples in each cell of a table to its baseline, figures, intervals and counts. */
#pragma once

#include "harness/stats/table.h"

/* Also puts the cells in their order, and may add blocks for baselines. */
void cells_compute(struct table *table);
