/* From the samples in each cell of a table to its figures, intervals and flags. */
#pragma once

#include "harness/stats/summary.h"

/* Also puts the cells in their order. */
void cells_compute(struct table *table);
