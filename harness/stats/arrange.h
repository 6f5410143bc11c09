/* Hiding and ordering the cells of a finished table, and setting each against a reference. */
#pragma once

#include "harness/stats/table.h"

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

/*
 * Gives each cell a reference in its block. No time is divided by another machine's. `named` has
 * a flag for each row, or is NULL for the first row. Of several that are named, such as all rows of
 * one kernel or with one mount option, a cell gets the one that is most like itself.
 */
void references_take(struct table *table, const bool *named);
