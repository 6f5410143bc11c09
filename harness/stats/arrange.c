#include "harness/stats/arrange.h"

#include <stdlib.h>
#include <string.h>

/* Compared member by member. */
struct place {
	size_t ranks[3];
	size_t index;
};

static int by_place(const void *first, const void *second)
{
	const struct place *a = first;
	const struct place *b = second;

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
	AUTO_FREE struct place *places = xcalloc(table->cell_count, sizeof(*places));
	AUTO_FREE size_t *order = xcalloc(table->cell_count, sizeof(*order));
	size_t hidden = 0;

	for (size_t i = 0; i < table->cell_count; i++) {
		const struct cell *cell = &table->cells[i];
		const size_t rank = row_ranks[cell->row] == RANK_HIDDEN ? RANK_HIDDEN :
									  block_ranks[cell->block];

		places[i] = (struct place){ { rank, cell->block, row_ranks[cell->row] }, i };
		hidden += rank == RANK_HIDDEN;
	}
	qsort(places, table->cell_count, sizeof(*places), by_place);
	for (size_t i = 0; i < table->cell_count; i++)
		order[i] = places[i].index;
	arrange_cells(table, order);
	table->cell_count -= hidden;
	table->hidden_cells = hidden;
}

static void renumber(struct cell *cell, const size_t *moves, size_t shown_rows)
{
	const size_t above = cell->above_count;

	cell->row = moves[cell->row];
	cell->job_row = moves[cell->job_row];
	cell->above_count = 0;
	for (size_t i = 0; i < above; i++)
		if (moves[cell->above[i]] < shown_rows)
			cell->above[cell->above_count++] = moves[cell->above[i]];
	cell_sort_above(cell);
}

static void rank_rows(struct table *table, const size_t *row_ranks)
{
	const size_t count = table->row_count;
	AUTO_FREE struct place *places = xcalloc(count, sizeof(*places));
	AUTO_FREE struct row *before = xcalloc(count, sizeof(*before));
	AUTO_FREE size_t *moves = xcalloc(count, sizeof(*moves));

	for (size_t i = 0; i < count; i++)
		places[i] = (struct place){ { RANK_HIDDEN }, i };
	for (size_t i = 0; i < table->cell_count; i++)
		places[table->cells[i].row].ranks[0] = row_ranks[table->cells[i].row];
	qsort(places, count, sizeof(*places), by_place);
	memcpy(before, table->rows, count * sizeof(*before));
	for (size_t i = 0; i < count; i++) {
		table->rows[i] = before[places[i].index];
		moves[places[i].index] = i;
		table->hidden_rows += places[i].ranks[0] == RANK_HIDDEN;
	}
	table->row_count -= table->hidden_rows;
	for (size_t i = 0; i < table->cell_count + table->hidden_cells; i++)
		renumber(&table->cells[i], moves, table->row_count);
}

/* A cell that was tested only against hidden ones has nothing to be told apart from. */
static void forget_lone_tests(struct table *table)
{
	AUTO_FREE size_t *tested = xcalloc(table->block_count, sizeof(*tested));

	for (size_t i = 0; i < table->cell_count; i++)
		tested[table->cells[i].block] += table->cells[i].tested;
	for (size_t i = 0; i < table->cell_count; i++)
		if (tested[table->cells[i].block] < 2)
			table->cells[i].tested = false;
}

void arrange_by_rank(struct table *table, const size_t *row_ranks, const size_t *block_ranks)
{
	rank_cells(table, row_ranks, block_ranks);
	rank_rows(table, row_ranks);
	forget_lone_tests(table);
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
