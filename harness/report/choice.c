#include "harness/report/choice.h"

#include "harness/report/names.h"
#include "harness/report/rename.h"
#include "harness/stats/arrange.h"
#include "harness/stats/references.h"

/* One candidate for each row, table by table. Names that they have already become former ones. */
static void name_rows(const struct summary *summary, struct candidates *rows)
{
	size_t next = 0;

	for (size_t t = 0; t < summary->table_count; t++) {
		const struct table *table = &summary->tables[t];
		AUTO_ROW_NAMES struct row_names names = row_names_of(table);

		for (size_t i = 0; i < table->row_count; i++, next++) {
			const struct row *row = &table->rows[i];
			struct candidate *candidate = next < rows->count ?
							      &rows->items[next] :
							      ARRAY_PUSH(rows->items, rows->count);

			strv_extend(&candidate->names[NAME_FORMER], &candidate->names[NAME_SHOWN]);
			strv_free(&candidate->names[NAME_SHOWN]);
			candidate_add_name(candidate, NAME_SHOWN, names.rows.items[i]);
			candidate_add_name(candidate, NAME_SHOWN, names.targets.items[i]);
			candidate_add_name(candidate, NAME_SHOWN, get_text(row->kernel, "label"));
			candidate_add_name(candidate, NAME_KIND, get_text(row->target, "type"));
			candidate_add_name(candidate, NAME_KIND, get_text(row->target, "tag"));
			candidate_add_name(candidate, NAME_KIND, row_disk(row));
			candidate_add_name(candidate, NAME_KIND, get_text(row->machine, "host"));
		}
	}
}

static void name_loads(const struct summary *summary, struct candidates *loads)
{
	for (size_t t = 0; t < summary->table_count; t++) {
		const struct table *table = &summary->tables[t];

		for (size_t i = 0; i < table->block_count; i++) {
			struct candidate *candidate = ARRAY_PUSH(loads->items, loads->count);
			AUTO_FREE char *title = block_title(&table->blocks[i]);

			candidate_add_name(candidate, NAME_SHOWN,
					   get_text(table->blocks[i].load, "name"));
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

static int take_shown(const struct report_request *request, const struct candidates *rows,
		      struct summary *summary, struct error *err)
{
	AUTO_CANDIDATES struct candidates loads = { .noun = "load" };
	AUTO_FREE size_t *row_ranks = xcalloc(rows->count, sizeof(*row_ranks));
	AUTO_FREE size_t *load_ranks = NULL;

	name_loads(summary, &loads);
	load_ranks = xcalloc(loads.count, sizeof(*load_ranks));
	if (pattern_rank("--rows", &request->rows, rows, row_ranks, err) ||
	    pattern_rank("--show-loads", &request->loads, &loads, load_ranks, err))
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

int choice_apply(const struct report_request *request, struct summary *summary, struct error *err)
{
	AUTO_CANDIDATES struct candidates rows = { .noun = "row" };
	const bool chooses = request->rows.count || request->loads.count;

	if (!chooses && !request->renames.count && !request->reference)
		return 0;
	name_rows(summary, &rows);
	if (rename_apply(&request->renames, &rows, summary, err))
		return -1;
	name_rows(summary, &rows);
	if (request->reference && take_reference(request->reference, &rows, summary, err))
		return -1;
	return chooses ? take_shown(request, &rows, summary, err) : 0;
}
