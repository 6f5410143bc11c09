/* Hiding and ordering the rows and cells of a finished table. No figure changes. */
#pragma once

#include "harness/stats/summary.h"

#define RANK_HIDDEN SIZE_MAX

/*
 * Puts rows and blocks in the order of their ranks; equal ones stay as they are. A row that has no
 * cell left is hidden too. Findings are then only about the cells that are shown. Once to a table.
 */
void arrange_by_rank(struct table *table, const size_t *row_ranks, const size_t *block_ranks);
/* `order` lists the indexes of all cells that are shown, with those of each block together. */
void arrange_cells(struct table *table, const size_t *order);
/* Drops the tables that show nothing. */
void arrange_drop_empty(struct summary *summary);
