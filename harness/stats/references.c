#include "harness/stats/references.h"

#include "lib/util/text.h"

/* Where it lies, and its size, may differ from run to run. */
static bool is_same_kind(const struct target_spec *a, const struct target_spec *b)
{
	return text_is(a->type, b->type) && text_is(a->mount_options, b->mount_options) &&
	       text_is(a->mkfs_options, b->mkfs_options) && text_is(a->tag, b->tag) &&
	       a->copy == b->copy && a->other == b->other;
}

static bool is_same_target(const struct target_spec *a, const struct target_spec *b)
{
	AUTO_STRV struct strv differences = { 0 };

	if (!is_same_kind(a, b))
		return false;
	schema_diff(&target_schema, "", a, b, 0, &differences);
	return !differences.count;
}

static const struct cell *find(const struct table *table, const struct cell *cell,
			       const bool *named)
{
	const struct row *own = &table->rows[cell->row];
	const struct cell *first = NULL;
	const struct cell *alike = NULL;
	const struct cell *other = cell;
	bool kinds_differ = false;

	while (other > table->cells && other[-1].block == cell->block)
		other--;
	for (; other < table->cells + table->cell_count && other->block == cell->block; other++) {
		const struct row *row = &table->rows[other->row];

		if (row->host != own->host || (named && !named[other->row]))
			continue;
		if (!named || is_same_target(row->target, own->target))
			return other;
		first = first ? first : other;
		alike = !alike && is_same_kind(row->target, own->target) ? other : alike;
		kinds_differ |= !is_same_kind(row->target, table->rows[first->row].target);
	}
	/* Another kernel's rows were named, and it has none on this filesystem. */
	if (!alike && kinds_differ && table->rows[first->row].system != own->system)
		return NULL;
	return alike ? alike : first;
}

/* Posted rows do not say which machine they are from. */
static void take(struct table *table, const bool *named)
{
	for (size_t i = 0; i < table->cell_count; i++)
		table->cells[i].reference =
			table->cells[i].posted ? NULL : find(table, &table->cells[i], named);
}

void references_take_first(struct table *table)
{
	take(table, NULL);
}

void references_take_named(struct table *table, const bool *named)
{
	table->reference_named = true;
	take(table, named);
}

struct estimate reference_quotient(const struct table *table, const struct cell *cell)
{
	struct estimate quotient;

	if (!table->reference_named || !cell->reference)
		return estimate_unknown();
	quotient = estimate_quotient(cell_rounds(cell), cell_rounds(cell->reference), MEASURE_TIME);
	/* Over itself it is exactly 1, however its times were rounded. */
	if (cell == cell->reference)
		quotient.error *= 0;
	return quotient;
}
