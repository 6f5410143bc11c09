#include "harness/report/choice.h"

#include "harness/report/rename.h"
#include "harness/stats/arrange.h"
#include "harness/stats/names.h"
#include "harness/stats/references.h"

/* Names that it has already become former ones. */
static struct candidate *candidate_at(struct candidates *all, size_t index)
{
	struct candidate *candidate =
		index < all->count ? &all->items[index] : ARRAY_PUSH(all->items, all->count);

	strv_extend(&candidate->names[NAME_FORMER], &candidate->names[NAME_SHOWN]);
	strv_free(&candidate->names[NAME_SHOWN]);
	return candidate;
}

/* One candidate for each row, table by table. */
static void name_rows(const struct summary *summary, struct candidates *rows)
{
	size_t next = 0;

	for (size_t t = 0; t < summary->table_count; t++) {
		const struct table *table = &summary->tables[t];
		AUTO_ROW_NAMES struct row_names names = row_names_of(table);

		for (size_t i = 0; i < table->row_count; i++, next++) {
			const struct row *row = &table->rows[i];
			struct candidate *candidate = candidate_at(rows, next);

			candidate_add_name(candidate, NAME_SHOWN, names.rows.items[i]);
			candidate_add_name(candidate, NAME_SHOWN, names.targets.items[i]);
			candidate_add_name(candidate, NAME_SHOWN, row->kernel->label);
			candidate_add_name(candidate, NAME_KIND, row->target->type);
			candidate_add_name(candidate, NAME_KIND, row->target->tag);
			candidate_add_name(candidate, NAME_KIND, row_disk(row));
			candidate_add_name(candidate, NAME_KIND, row->machine->host);
		}
	}
}

static void name_loads(const struct summary *summary, struct candidates *loads)
{
	size_t next = 0;

	for (size_t t = 0; t < summary->table_count; t++) {
		const struct table *table = &summary->tables[t];

		for (size_t i = 0; i < table->block_count; i++, next++) {
			struct candidate *candidate = candidate_at(loads, next);
			AUTO_FREE char *title = block_title(&table->blocks[i]);

			candidate_add_name(candidate, NAME_SHOWN, table->blocks[i].load->name);
			candidate_add_name(candidate, NAME_KIND, title);
		}
	}
}

/* A table without such a row has no reference, but some table must have one. */
static int take_reference(const char *name, const struct candidates *rows, struct summary *summary,
			  struct error *err)
{
	const struct candidate *first = rows->items;
	bool found = false;

	for (size_t i = 0; i < summary->table_count; i++) {
		struct table *table = &summary->tables[i];
		AUTO_FREE bool *named = xcalloc(table->row_count, sizeof(*named));

		found |= pattern_match(name, first, table->row_count, named);
		references_take_named(table, named);
		first += table->row_count;
	}
	return found ? 0 : pattern_refuse("--reference", name, rows, err);
}

static bool ranks_differ(const size_t *ranks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (ranks[i] && ranks[i] != RANK_HIDDEN)
			return true;
	return false;
}

static int take_shown(const struct report_request *request, struct choice_names *names,
		      struct summary *summary, struct error *err)
{
	const struct candidates *rows = &names->rows;
	struct candidates *loads = &names->loads;
	AUTO_FREE size_t *row_ranks = xcalloc(rows->count, sizeof(*row_ranks));
	AUTO_FREE size_t *load_ranks = NULL;

	name_loads(summary, loads);
	load_ranks = xcalloc(loads->count, sizeof(*load_ranks));
	if (pattern_rank("--rows", &request->rows, rows, row_ranks, err) ||
	    pattern_rank("--show-loads", &request->loads, loads, load_ranks, err))
		return -1;
	for (size_t i = 0, row = 0, load = 0; i < summary->table_count; i++) {
		struct table *table = &summary->tables[i];

		table->ordered = ranks_differ(row_ranks, rows->count);
		arrange_by_rank(table, row_ranks + row, load_ranks + load);
		if (!table->reference_named)
			references_take_first(table);
		row += table_all_rows(table);
		load += table->block_count;
	}
	arrange_drop_empty(summary);
	return summary->table_count ? 0 :
				      fail(err, "--rows and --show-loads leave nothing to show");
}

static bool names_any(const struct report_request *request)
{
	return request->rows.count || request->loads.count || request->renames.count ||
	       request->reference;
}

struct choice_names choice_names_of(const struct report_request *request,
				    const struct summary *summary)
{
	struct choice_names names = { .rows.noun = "row", .loads.noun = "load" };

	if (names_any(request)) {
		name_rows(summary, &names.rows);
		name_loads(summary, &names.loads);
	}
	return names;
}

void choice_names_free(struct choice_names *names)
{
	candidates_free(&names->rows);
	candidates_free(&names->loads);
}

int choice_apply(const struct report_request *request, struct choice_names *names,
		 struct summary *summary, struct error *err)
{
	if (!names_any(request))
		return 0;
	name_rows(summary, &names->rows);
	if (rename_apply(&request->renames, &names->rows, summary, err))
		return -1;
	name_rows(summary, &names->rows);
	if (request->reference && take_reference(request->reference, &names->rows, summary, err))
		return -1;
	return request->rows.count || request->loads.count ?
		       take_shown(request, names, summary, err) :
		       0;
}
