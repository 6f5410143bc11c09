/* The cell that each cell is set against, and its Time over that one's. */
#include "harness/stats/table.h"

#include "lib/util/text.h"

/* Each factor counts for more than where the target lies, which may differ from run to run. */
static int distance_between(const struct row *a, const struct row *b)
{
	return 2 * __builtin_popcount(rows_differ_in(a, b)) +
	       (!text_is(a->target->path, b->target->path) ||
		a->target->size_bytes != b->target->size_bytes);
}

/* `from` has the table's cells from the first of the cell's block on. */
static struct cell *reference_for(const struct cell *cell, struct cells from, const bool *named)
{
	struct cell *best = NULL;
	uint32_t varied = 0;
	uint32_t left;

	for_each(other, from) {
		if (other->block != cell->block)
			break;
		if (other->row->host != cell->row->host || (named && !named[other->row->index]))
			continue;
		if (other == cell)
			return other;
		if (!named && !text_is(other->row->job->varied, cell->row->job->varied))
			continue;
		if (!named)
			return other;
		if (best)
			varied |= rows_differ_in(other->row, best->row);
		if (!best || distance_between(other->row, cell->row) <
				     distance_between(best->row, cell->row))
			best = other;
	}
	/* The named rows span a factor, such as the filesystem, and none has this one's value. */
	left = best ? rows_differ_in(best->row, cell->row) : 0;
	return left & varied && left & (left - 1) ? NULL : best;
}

static struct estimate reference_quotient(const struct cell *cell)
{
	struct contrast contrast =
		contrast_of(&cell->figures[MEASURE_TIME], &cell->reference->figures[MEASURE_TIME]);
	struct estimate quotient = estimate_unknown();

	if (cell == cell->reference) {
		contrast.raised = contrast.lowered = 0;
		contrast.uncertainty.error *= 0;
	}
	if (isinf(contrast.raised) && isinf(contrast.lowered))
		return quotient;
	quotient.value = contrast.value;
	quotient.raised = contrast.raised;
	quotient.lowered = contrast.lowered;
	if (!contrast.drift_unknown)
		quotient.interval = contrast_interval(&contrast);
	return quotient;
}

/* A cell without samples gets no reference, since it does not say which machine it is from. */
void references_take(struct table *table, const bool *named)
{
	struct cells from = table->cells;

	table->reference_named = named;
	for_each(cell, table->cells) {
		for (; from.items[0]->block != cell->block; from.count--)
			from.items++;
		cell->reference = cell->sample_count ? reference_for(cell, from, named) : NULL;
		if (named && cell->reference)
			cell->figures[MEASURE_RELATIVE] = reference_quotient(cell);
	}
}
