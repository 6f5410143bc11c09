#include "harness/stats/differences.h"

#include <math.h>
#include <stdlib.h>

struct pair {
	struct cell *higher;
	struct cell *lower;
	double score;
	double degrees_of_freedom;
};

/* Those that may yet be findings. Each test that is ruled out raises the score that takes. */
struct cell_pairs {
	struct pair *items;
	size_t count;
	size_t ruled_out;
	double least_score;
};

/* A 0.61 log does not record its machine. */
bool differences_can_compare(const struct table *table, const struct cell *a, const struct cell *b)
{
	return table_origin(table) != ORIGIN_RESULTS ||
	       !block_is_baseline(&table->blocks[a->block]) ||
	       table->rows[a->row].host == table->rows[b->row].host;
}

static void add_pair(struct cell_pairs *pairs, const struct table *table, struct cell *a,
		     struct cell *b)
{
	const struct estimate quotient =
		block_is_baseline(&table->blocks[a->block]) ?
			estimate_quotient(cell_rounds(a), cell_rounds(b), MEASURE_TIME) :
			estimate_divide(&a->ratio, &b->ratio);
	const double score = estimate_score(&quotient);
	const bool rises = quotient.value > 1;

	if (isnan(score))
		return;
	a->tested = b->tested = true;
	/* A finding must not contradict the figures that stand in the table. */
	if (score >= pairs->least_score && (quotient.centre > 1) == rises)
		*ARRAY_PUSH(pairs->items, pairs->count) =
			(struct pair){ rises ? a : b, rises ? b : a, score,
				       quotient.degrees_of_freedom };
	else
		pairs->ruled_out++;
}

static void add_pairs(struct cell_pairs *pairs, const struct table *table)
{
	struct cell *cells = table->cells;

	for (size_t i = 0; i < table->cell_count; i++) {
		pairs->least_score = estimate_least_score(pairs->ruled_out);
		for (size_t k = i + 1; k < table->cell_count && cells[k].block == cells[i].block;
		     k++)
			if (differences_can_compare(table, &cells[i], &cells[k]) &&
			    row_is_other(&table->rows[cells[i].row]) ==
				    row_is_other(&table->rows[cells[k].row]))
				add_pair(pairs, table, &cells[i], &cells[k]);
	}
}

static void keep_findings(const struct cell_pairs *pairs)
{
	AUTO_FREE double *p_values = xcalloc(pairs->count, sizeof(*p_values));
	double p_threshold;

	for (size_t i = 0; i < pairs->count; i++)
		p_values[i] = estimate_p_value_of(pairs->items[i].score,
						  pairs->items[i].degrees_of_freedom);
	p_threshold = estimate_threshold_beside(p_values, pairs->count, pairs->ruled_out);
	for (size_t i = 0; i < pairs->count; i++) {
		struct cell *higher = pairs->items[i].higher;

		if (p_values[i] <= p_threshold)
			*ARRAY_PUSH(higher->above, higher->above_count) =
				pairs->items[i].lower->row;
	}
}

void differences_find(struct summary *summary)
{
	struct cell_pairs pairs = { 0 };

	for (size_t t = 0; t < summary->table_count; t++)
		if (table_origin(&summary->tables[t]) != ORIGIN_POSTED)
			add_pairs(&pairs, &summary->tables[t]);
	keep_findings(&pairs);
	free(pairs.items);
	for (size_t t = 0; t < summary->table_count; t++)
		for (size_t i = 0; i < summary->tables[t].cell_count; i++)
			cell_sort_above(&summary->tables[t].cells[i]);
}
