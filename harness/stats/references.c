#include "harness/stats/references.h"

#include "lib/util/text.h"

/* Where it lies, and its size, may differ from run to run. */
static bool is_same_kind(const json_t *a, const json_t *b)
{
	static const char *const keys[] = { "type", "mount_options", "mkfs_options", "tag" };

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!text_is(get_text(a, keys[i]), get_text(b, keys[i])))
			return false;
	return get_counter(a, "copy") == get_counter(b, "copy") &&
	       get_flag(a, "other") == get_flag(b, "other");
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
		if (!named || json_equal(row->target, own->target))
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
