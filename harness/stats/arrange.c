#include "harness/stats/arrange.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

/* A row or cell with its ranks, which are compared in turn. */
struct ranked {
	size_t ranks[3];
	size_t index;
};

static int by_ranks(const void *first, const void *second)
{
	const struct ranked *a = first;
	const struct ranked *b = second;

	for (size_t i = 0; i < COUNT_OF(a->ranks); i++)
		if (a->ranks[i] != b->ranks[i])
			return a->ranks[i] < b->ranks[i] ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

static const struct cell *moved(const struct table *table, const size_t *moves,
				const struct cell *cell)
{
	return !cell || cell_is_hidden(table, cell) ? cell :
						      &table->cells[moves[cell - table->cells]];
}

void arrange_cells(struct table *table, const size_t *order)
{
	AUTO_FREE struct cell *before = xcalloc(table->cell_count, sizeof(*before));
	AUTO_FREE size_t *moves = xcalloc(table->cell_count, sizeof(*moves));

	memcpy(before, table->cells, table->cell_count * sizeof(*before));
	for (size_t i = 0; i < table->cell_count; i++) {
		table->cells[i] = before[order[i]];
		moves[order[i]] = i;
	}
	for (size_t i = 0; i < table->cell_count + table->hidden_cells; i++) {
		table->cells[i].baseline = moved(table, moves, table->cells[i].baseline);
		table->cells[i].reference = moved(table, moves, table->cells[i].reference);
	}
}

static void rank_cells(struct table *table, const size_t *row_ranks, const size_t *block_ranks)
{
	AUTO_FREE struct ranked *sorted = xcalloc(table->cell_count, sizeof(*sorted));
	AUTO_FREE size_t *order = xcalloc(table->cell_count, sizeof(*order));
	size_t hidden = 0;

	for (size_t i = 0; i < table->cell_count; i++) {
		const struct cell *cell = &table->cells[i];
		const size_t rank = row_ranks[cell->row] == RANK_HIDDEN ? RANK_HIDDEN :
									  block_ranks[cell->block];

		sorted[i] = (struct ranked){ { rank, cell->block, row_ranks[cell->row] }, i };
		hidden += rank == RANK_HIDDEN;
	}
	qsort(sorted, table->cell_count, sizeof(*sorted), by_ranks);
	for (size_t i = 0; i < table->cell_count; i++)
		order[i] = sorted[i].index;
	arrange_cells(table, order);
	table->cell_count -= hidden;
	table->hidden_cells = hidden;
}

static void rank_rows(struct table *table, const size_t *row_ranks)
{
	const size_t count = table->row_count;
	AUTO_FREE struct ranked *sorted = xcalloc(count, sizeof(*sorted));
	AUTO_FREE struct row *before = xcalloc(count, sizeof(*before));
	AUTO_FREE size_t *moves = xcalloc(count, sizeof(*moves));

	for (size_t i = 0; i < count; i++)
		sorted[i] = (struct ranked){ { RANK_HIDDEN }, i };
	for (size_t i = 0; i < table->cell_count; i++)
		sorted[table->cells[i].row].ranks[0] = row_ranks[table->cells[i].row];
	qsort(sorted, count, sizeof(*sorted), by_ranks);
	memcpy(before, table->rows, count * sizeof(*before));
	for (size_t i = 0; i < count; i++) {
		table->rows[i] = before[sorted[i].index];
		moves[sorted[i].index] = i;
		table->hidden_rows += sorted[i].ranks[0] == RANK_HIDDEN;
	}
	table->row_count -= table->hidden_rows;
	for (size_t i = 0; i < table->cell_count + table->hidden_cells; i++) {
		table->cells[i].row = moves[table->cells[i].row];
		table->cells[i].job_row = moves[table->cells[i].job_row];
	}
}

void arrange_by_rank(struct table *table, const size_t *row_ranks, const size_t *block_ranks)
{
	rank_cells(table, row_ranks, block_ranks);
	rank_rows(table, row_ranks);
}

void arrange_drop_empty(struct summary *summary)
{
	size_t kept = 0;

	for (size_t i = 0; i < summary->table_count; i++) {
		if (summary->tables[i].cell_count)
			summary->tables[kept++] = summary->tables[i];
		else
			table_free(&summary->tables[i]);
	}
	summary->table_count = kept;
}

/* Each factor counts for more than where the target lies, which may differ from run to run. */
static int distance_between(const struct row *a, const struct row *b)
{
	return 2 * __builtin_popcount(rows_differ_in(a, b)) +
	       (!text_is(a->target->path, b->target->path) ||
		a->target->size_bytes != b->target->size_bytes);
}

/* `block` is the first cell of the cell's block. */
static const struct cell *reference_for(const struct table *table, const struct cell *block,
					const struct cell *cell, const bool *named)
{
	const struct row *own = &table->rows[cell->row];
	const struct cell *end = table->cells + table->cell_count;
	const struct cell *best = NULL;
	uint32_t varied = 0;
	uint32_t left;

	for (const struct cell *other = block; other < end && other->block == cell->block;
	     other++) {
		const struct row *row = &table->rows[other->row];

		if (row->host != own->host || (named && !named[other->row]))
			continue;
		if (!named || other == cell)
			return other;
		if (best)
			varied |= rows_differ_in(row, &table->rows[best->row]);
		if (!best ||
		    distance_between(row, own) < distance_between(&table->rows[best->row], own))
			best = other;
	}
	/* The named rows span a factor, such as the filesystem, and none has this one's value. */
	left = best ? rows_differ_in(&table->rows[best->row], own) : 0;
	return left & varied && left & (left - 1) ? NULL : best;
}

static struct estimate reference_quotient(const struct table *table, const struct cell *cell)
{
	struct estimate quotient = estimate_unknown();
	struct contrast contrast;

	if (!table->reference_named || !cell->reference)
		return quotient;
	contrast = contrast_of(&cell->estimates[MEASURE_TIME],
			       &cell->reference->estimates[MEASURE_TIME]);
	quotient.value = contrast.value;
	quotient.log_value = contrast.log_value;
	if (cell != cell->reference) {
		quotient.raised = contrast.raised;
		quotient.lowered = contrast.lowered;
	}
	if (isinf(quotient.raised) && isinf(quotient.lowered))
		return estimate_unknown();
	if (!contrast.drift_unknown)
		quotient.own = contrast.uncertainty;
	if (cell == cell->reference)
		quotient.own.error *= 0;
	return quotient;
}

/* A posted row gets no reference, since it does not say which machine it is from. */
void references_take(struct table *table, const bool *named)
{
	const struct cell *block = table->cells;

	table->reference_named = named;
	for (size_t i = 0; i < table->cell_count; i++) {
		struct cell *cell = &table->cells[i];

		block = block->block == cell->block ? block : cell;
		cell->reference = cell->posted ? NULL : reference_for(table, block, cell, named);
		cell->estimates[MEASURE_RELATIVE] = reference_quotient(table, cell);
	}
}
