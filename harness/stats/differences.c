#include "harness/stats/differences.h"

#include <math.h>
#include <stdlib.h>

struct pair {
	struct cell *higher;
	struct cell *lower;
};

struct pairs {
	struct pair *items;
	double *chances;
	size_t count;
};

/* A 0.61 log does not record its machine. */
bool differences_can_compare(const struct table *table, const struct cell *a, const struct cell *b)
{
	return table_origin(table) != ORIGIN_RESULTS ||
	       !block_is_baseline(&table->blocks[a->block]) ||
	       table->rows[a->row].host == table->rows[b->row].host;
}

static void add_pair(struct pairs *pairs, const struct table *table, struct cell *a, struct cell *b)
{
	const struct estimate quotient =
		block_is_baseline(&table->blocks[a->block]) ?
			estimate_quotient(cell_series(a), cell_series(b), MEASURE_TIME) :
			estimate_divide(&a->ratio, &b->ratio);
	const double chance = estimate_chance(&quotient);
	size_t count = pairs->count;

	if (isnan(chance))
		return;
	a->tested = b->tested = true;
	/* A finding must not contradict the figures that stand in the table. */
	*ARRAY_PUSH(pairs->chances, count) =
		(quotient.centre > 1) == (quotient.value > 1) ? chance : 1;
	*ARRAY_PUSH(pairs->items, pairs->count) =
		quotient.value > 1 ? (struct pair){ a, b } : (struct pair){ b, a };
}

void differences_find(struct summary *summary)
{
	struct pairs pairs = { 0 };
	double bar;

	for (size_t t = 0; t < summary->table_count; t++) {
		const struct table *table = &summary->tables[t];
		struct cell *cells = table->cells;

		for (size_t i = 0; table_origin(table) != ORIGIN_POSTED && i < table->cell_count;
		     i++)
			for (size_t k = i + 1;
			     k < table->cell_count && cells[k].block == cells[i].block; k++)
				if (differences_can_compare(table, &cells[i], &cells[k]))
					add_pair(&pairs, table, &cells[i], &cells[k]);
	}
	bar = estimate_bar(pairs.chances, pairs.count);
	for (size_t i = 0; i < pairs.count; i++) {
		struct cell *higher = pairs.items[i].higher;

		if (pairs.chances[i] <= bar)
			*ARRAY_PUSH(higher->above, higher->above_count) = pairs.items[i].lower->row;
	}
	free(pairs.items);
	free(pairs.chances);
}
