/* Carries out the options that hide, choose, rename and sort, for every format. */
#include "harness/report/report.h"

#include <fnmatch.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "harness/report/chosen_columns.h"
#include "harness/report/parts.h"
#include "lib/util/text.h"

#define RANK_HIDDEN SIZE_MAX

/* A less close name counts only where nothing has a closer one. */
enum closeness {
	NAME_SHOWN,
	NAME_FORMER, /* before renaming */
	NAME_KIND, /* such as its filesystem's type */
	CLOSENESSES,
};

/* A row or load, with the names by which a user may mean it. */
struct candidate {
	struct strv names[CLOSENESSES];
};

struct candidates {
	const char *noun; /* for messages */
	struct candidate *items;
	size_t count;
};

#define AUTO_CANDIDATES __attribute__((cleanup(candidates_free)))

static void candidates_free(struct candidates *candidates)
{
	for (size_t i = 0; i < candidates->count; i++)
		for (size_t k = 0; k < CLOSENESSES; k++)
			strv_free(&candidates->items[i].names[k]);
	free(candidates->items);
}

/* Passes over an empty name. */
static void candidate_add_name(struct candidate *candidate, enum closeness closeness,
			       const char *name)
{
	if (*name)
		strv_add_once(&candidate->names[closeness], name);
}

static bool fits(const char *pattern, const struct strv *names, bool exactly)
{
	if (exactly)
		return strv_has(names, pattern);
	for_each(name, *names)
		if (text_names(pattern, name) || fnmatch(pattern, name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

/* Sets a flag for each candidate, and returns whether the pattern means any. */
static bool pattern_match(const char *pattern, const struct candidate *items, size_t count,
			  bool *meant)
{
	bool any = false;

	/* Each closeness is tried letter for letter first, since names may differ only in case. */
	for (size_t attempt = 0; attempt / 2 < CLOSENESSES && !any; attempt++) {
		for (size_t i = 0; i < count; i++) {
			meant[i] = fits(pattern, &items[i].names[attempt / 2], attempt % 2 == 0);
			any = any || meant[i];
		}
	}
	return any;
}

/* Fails with the names that there are. */
static int pattern_refuse(const char *option, const char *pattern,
			  const struct candidates *candidates, struct error *err)
{
	AUTO_STRV struct strv known = { 0 };

	for (size_t i = 0; i < candidates->count; i++)
		for_each(name, candidates->items[i].names[NAME_SHOWN])
			strv_add_once(&known, name);
	error_set(err, "there is no %s \"%s\"; there are %s", candidates->noun,
		  intern_printable(pattern), intern_printable(intern_join(&known, ", ")));
	return fail_in_option(err, option + strlen("--"), NULL);
}

/*
 * A name such as "ext4:noatime,data=journal" holds commas itself, so the longest start of the list
 * that means something is taken. Returns its length, or 0.
 */
static size_t match_start(const char *list, const struct candidates *candidates, bool *meant,
			  bool *hides)
{
	AUTO_FREE char *start = xstrdup(list);

	for (char *end = start + strlen(start); end; end = strrchr(start, ',')) {
		*end = '\0';
		*hides = !pattern_match(start, candidates->items, candidates->count, meant);
		if (!*hides || (*start == '-' && pattern_match(start + 1, candidates->items,
							       candidates->count, meant)))
			return strlen(start);
	}
	return 0;
}

/*
 * Ranks each candidate by the first pattern in the lists that means it, or as RANK_HIDDEN. "-NAME"
 * hides. If the lists do nothing else, all others get rank 0.
 */
static int pattern_rank(const char *option, const struct strv *lists,
			const struct candidates *candidates, size_t *ranks, struct error *err)
{
	AUTO_FREE bool *hidden = xcalloc(candidates->count, sizeof(*hidden));
	AUTO_FREE bool *meant = xcalloc(candidates->count, sizeof(*meant));
	size_t next_rank = 0;

	for (size_t i = 0; i < candidates->count; i++)
		ranks[i] = RANK_HIDDEN;
	for_each(list, *lists) {
		do {
			bool hides = false;
			const size_t length = match_start(list, candidates, meant, &hides);

			if (!length)
				return pattern_refuse(option,
						      text_before(list + (*list == '-'), ","),
						      candidates, err);
			for (size_t i = 0; i < candidates->count; i++) {
				hidden[i] |= meant[i] && hides;
				ranks[i] = meant[i] ? min_u64(ranks[i], next_rank) : ranks[i];
			}
			next_rank += !hides;
			list += length;
		} while (*list++);
	}
	for (size_t i = 0; i < candidates->count; i++)
		if (hidden[i] || !next_rank)
			ranks[i] = hidden[i] ? RANK_HIDDEN : 0;
	return 0;
}

/* The name itself, or what has become of it since identities were hidden; NULL if no row has it. */
static const char *shown_as(const char *name, const struct candidates *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		if (strv_has(&rows->items[i].names[NAME_SHOWN], name))
			return name;
	for (size_t i = 0; i < rows->count; i++) {
		const struct strv *former = &rows->items[i].names[NAME_FORMER];
		const struct strv *shown = &rows->items[i].names[NAME_SHOWN];

		for (size_t k = 0; k < min_u64(former->count, shown->count); k++)
			if (text_is(former->items[k], name))
				return shown->items[k];
	}
	return NULL;
}

/* A name such as "ext4:data=journal" holds "=" itself, so the longest known one is OLD. */
static int parse_rename(const char *rename, const struct candidates *rows, struct pairs *new_names,
			struct error *err)
{
	AUTO_FREE char *typed = text_printable(rename);
	AUTO_FREE char *whole = text_utf8(rename);
	AUTO_FREE char *old = xstrdup(whole);

	for (char *sign; (sign = strrchr(old, '='));) {
		const char *name = whole + (sign - old) + 1;
		const char *shown;

		*sign = '\0';
		shown = shown_as(old, rows);
		if (!shown)
			continue;
		if (!name[strspn(name, " ")])
			return fail(err, "--rename %s: the new name is empty", typed);
		pairs_add(new_names, shown, name);
		return 0;
	}
	if (!strchr(rename, '='))
		return fail(err, "--rename %s: give OLD=NEW", typed);
	*strrchr(whole, '=') = '\0';
	return pattern_refuse("--rename", whole, rows, err);
}

/* Returns NULL if the name stays. */
static const char *new_name_of(const struct pairs *new_names, const char *name)
{
	return *pairs_get(new_names, name) ? text_intern(pairs_get(new_names, name)) : NULL;
}

static void rename_row(struct row *row, const struct pairs *new_names)
{
	const char *label = new_name_of(new_names, row->kernel->label);

	if (!text_is(row->name, row->kernel->label) && !text_is(row->name, row->target_name))
		row->given_name = new_name_of(new_names, row->name);
	row->given_target_name = new_name_of(new_names, row->target_name);
	if (label) {
		/* A copy, since the header is to stay as it was recorded. */
		row->relabelled = xcalloc(1, sizeof(*row->relabelled));
		*row->relabelled = *row->kernel;
		row->relabelled->label = label;
		row->kernel = row->relabelled;
	}
}

static int check_apart(const struct strv *before, const struct strv *after, struct error *err)
{
	for (size_t i = 0; i < before->count; i++)
		for (size_t k = 0; k < i; k++)
			if (text_is(after->items[i], after->items[k]) &&
			    !text_is(before->items[i], before->items[k]))
				return fail(err,
					    "--rename: \"%s\" and \"%s\" would both be \"%s\"; "
					    "unlike rows are never merged",
					    intern_printable(before->items[k]),
					    intern_printable(before->items[i]),
					    intern_printable(after->items[i]));
	return 0;
}

/* The rows' labels, their targets' names, and their own. */
static void list_names(const struct table *table, struct strv lists[3])
{
	for_each(row, table->rows) {
		strv_add(&lists[0], row->kernel->label);
		strv_add(&lists[1], row->target_name);
		strv_add(&lists[2], row->name);
	}
}

static int rename_table(struct table *table, const struct pairs *new_names, struct error *err)
{
	struct strv before[3] = { 0 };
	struct strv after[3] = { 0 };
	int result = 0;

	list_names(table, before);
	for_each(row, table->rows)
		rename_row(row, new_names);
	table_name_rows(table);
	list_names(table, after);
	for (size_t i = 0; i < COUNT_OF(before); i++) {
		result = result ?: check_apart(&before[i], &after[i], err);
		strv_free(&before[i]);
		strv_free(&after[i]);
	}
	return result;
}

/* Renaming comes after the samples are sorted into cells, so it can merge nothing. */
static int rename_rows(const struct strv *renames, const struct candidates *rows,
		       struct summary *summary, struct error *err)
{
	AUTO_PAIRS struct pairs new_names = { 0 };

	/* The last of several for one name counts. */
	for (size_t i = renames->count; i-- > 0;)
		if (parse_rename(renames->items[i], rows, &new_names, err))
			return -1;
	for (size_t i = 0; renames->count && i < summary->tables.count; i++)
		if (rename_table(summary->tables.items[i], &new_names, err))
			return -1;
	return 0;
}

/* The candidate at that index, made if need be. The names that it has become its former ones. */
static struct candidate *candidate_at(struct candidates *all, size_t index)
{
	struct candidate *candidate =
		index < all->count ? &all->items[index] : ARRAY_PUSH(all->items, all->count);

	strv_extend(&candidate->names[NAME_FORMER], &candidate->names[NAME_SHOWN]);
	strv_free(&candidate->names[NAME_SHOWN]);
	return candidate;
}

/* One candidate for each row and one for each block, table by table. */
static void name_candidates(struct summary *summary, struct candidates *rows,
			    struct candidates *loads)
{
	size_t next_row = 0;
	size_t next_load = 0;

	for_each(table, summary->tables) {
		table_name_rows(table);
		for_each(row, table->rows) {
			struct candidate *candidate = candidate_at(rows, next_row++);

			candidate_add_name(candidate, NAME_SHOWN, row->name);
			candidate_add_name(candidate, NAME_SHOWN, row->target_name);
			candidate_add_name(candidate, NAME_SHOWN, row->kernel->label);
			candidate_add_name(candidate, NAME_KIND, row->target->type);
			candidate_add_name(candidate, NAME_KIND, row->target->tag);
			strv_split_trimmed(&candidate->names[NAME_KIND], row_varied(row), ",");
			candidate_add_name(candidate, NAME_KIND, row->target->disk);
			candidate_add_name(candidate, NAME_KIND, row->machine->host);
		}
		for_each(block, table->blocks) {
			struct candidate *candidate = candidate_at(loads, next_load++);

			candidate_add_name(candidate, NAME_SHOWN, block->load->name);
			candidate_add_name(candidate, NAME_KIND, block_title(block));
		}
	}
}

/* A table without such a row has no reference, but some table must have one. */
static int take_reference(const char *name, const struct candidates *rows, struct summary *summary,
			  struct error *err)
{
	const struct candidate *first = rows->items;
	bool found = false;

	for_each(table, summary->tables) {
		AUTO_FREE bool *named = xcalloc(table->rows.count, sizeof(*named));

		found |= pattern_match(name, first, table->rows.count, named);
		references_take(table, named);
		first += table->rows.count;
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

static bool shows_any(const size_t *ranks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (ranks[i] != RANK_HIDDEN)
			return true;
	return false;
}

/* The ranks of one table's rows and blocks, by their indexes. */
struct ranks {
	const size_t *rows;
	const size_t *blocks;
};

static int by_cell_rank(const void *first, const void *second, void *data)
{
	const struct cell *a = *(const struct cell *const *)first;
	const struct cell *b = *(const struct cell *const *)second;
	const struct ranks *ranks = data;

	return ORDER(a->hidden, b->hidden)						     ?:
		       ORDER(ranks->blocks[a->block->index], ranks->blocks[b->block->index]) ?:
		       ORDER(a->block->index, b->block->index)				     ?:
		       ORDER(ranks->rows[a->row->index], ranks->rows[b->row->index]);
}

static int by_row_rank(const void *first, const void *second, void *data)
{
	const size_t *ranks = data;

	return ORDER(ranks[(*(const struct row *const *)first)->index],
		     ranks[(*(const struct row *const *)second)->index]);
}

/* Orders cells and rows by their ranks; equal ones stay. A row with no cell left is hidden too. */
static void arrange(struct table *table, struct ranks ranks)
{
	AUTO_FREE size_t *shown = xcalloc(table->rows.count, sizeof(*shown));

	for_each(row, table->rows)
		shown[row->index] = RANK_HIDDEN;
	for_each(cell, table->all_cells) {
		cell->hidden = ranks.rows[cell->row->index] == RANK_HIDDEN ||
			       ranks.blocks[cell->block->index] == RANK_HIDDEN;
		table->cells.count -= cell->hidden;
		if (!cell->hidden)
			shown[cell->row->index] = ranks.rows[cell->row->index];
	}
	for_each(row, table->all_rows)
		table->rows.count -= shown[row->index] == RANK_HIDDEN;
	cells_sort(table->all_cells, by_cell_rank, &ranks);
	g_qsort_with_data(table->all_rows.items, (int)table->all_rows.count, sizeof(struct row *),
			  by_row_rank, shown);
	if (!table->reference_named)
		references_take(table, NULL);
}

static int take_shown(const struct report_request *request, const struct candidates *rows,
		      const struct candidates *loads, struct summary *summary, struct error *err)
{
	AUTO_FREE size_t *row_ranks = xcalloc(rows->count, sizeof(*row_ranks));
	AUTO_FREE size_t *load_ranks = xcalloc(loads->count, sizeof(*load_ranks));
	const struct tables all = summary->tables;
	struct ranks ranks = { row_ranks, load_ranks };

	if (pattern_rank("--rows", &request->rows, rows, row_ranks, err) ||
	    pattern_rank("--show-loads", &request->loads, loads, load_ranks, err))
		return -1;
	summary->tables.count = 0;
	for_each(table, all) {
		/* A table that is only planned has no cells to tell by. */
		const bool planned = !table->cells.count &&
				     shows_any(ranks.rows, table->rows.count) &&
				     shows_any(ranks.blocks, table->blocks.count);

		table->ordered = ranks_differ(row_ranks, rows->count);
		if (!planned)
			arrange(table, ranks);
		ranks.rows += table->all_rows.count;
		ranks.blocks += table->blocks.count;
		if (planned || table->cells.count)
			summary->tables.items[summary->tables.count++] = table;
		else
			table_free(table);
	}
	return summary->tables.count ? 0 :
				       fail(err, "--rows and --show-loads leave nothing to show");
}

/* The rows and loads come with the names that they had before identities were hidden. */
static int choose_names(const struct report_request *request, struct candidates *rows,
			struct candidates *loads, struct summary *summary, struct error *err)
{
	name_candidates(summary, rows, loads);
	if (rename_rows(&request->renames, rows, summary, err))
		return -1;
	name_candidates(summary, rows, loads);
	if (request->reference && take_reference(request->reference, rows, summary, err))
		return -1;
	return request->rows.count || request->loads.count ?
		       take_shown(request, rows, loads, summary, err) :
		       0;
}

int selection_apply(struct report *report, const struct results *results, struct error *err)
{
	const struct report_request *request = report->request;
	const bool naming = request->rows.count || request->loads.count || request->renames.count ||
			    request->reference;
	struct summary *summary = &report->summary;
	AUTO_CANDIDATES struct candidates rows = { .noun = "row" };
	AUTO_CANDIDATES struct candidates loads = { .noun = "load" };
	AUTO_STRV struct strv own_keys = { 0 };

	if (naming)
		name_candidates(summary, &rows, &loads);
	if (!request->identities)
		identities_hide(&results, 1);
	if (!summary->tables.count)
		return 0;
	if (goal_apply(summary, request->goal, err))
		return -1;
	if (request->columns || request->sort)
		columns_own_keys(summary, &own_keys);
	if ((naming && choose_names(request, &rows, &loads, summary, err)) ||
	    columns_choose(report, &own_keys, err))
		return -1;
	return columns_sort(report, &own_keys, err);
}
