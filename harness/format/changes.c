#include "harness/format/changes.h"

#include <math.h>

#include "harness/format/csv.h"
#include "harness/report/caveats.h"
#include "harness/report/columns.h"
#include "harness/report/environment.h"
#include "harness/report/grid.h"
#include "harness/report/setting.h"
#include "lib/util/text.h"

static const struct {
	const char *key;
	const char *title;
} aspects[ASPECTS] = {
	[ASPECT_TIME] = { "time", "Time" },
	[ASPECT_RATIO] = { "ratio", "Ratio" },
	[ASPECT_RATE] = { "rate", "Loads/s" },
};

static const char convention[] = "Change is new against old, as it is: + is a longer Time or a "
				 "higher Ratio, which is worse, "
				 "and a faster load, which is better.";

static char *target_of(const struct placed_cell *placed)
{
	AUTO_ROW_NAMES struct row_names names = row_names_of(placed->table);

	return xstrdup(names.targets.items[placed->cell->row]);
}

void changes_unmatched(const struct comparison *comparison, const struct side *side,
		       struct strv *cells)
{
	for (size_t i = 0; i < side->count; i++) {
		const struct placed_cell *placed = &side->cells[i];
		AUTO_FREE char *job = setting_of_job(placed->table);
		AUTO_FREE char *load = block_title(placed_block(placed));
		AUTO_FREE char *target = target_of(placed);

		if (!comparison_has(comparison, placed))
			strv_addf(cells, "%s%s%s, job %s", load, *target ? " on " : "", target,
				  job);
	}
}

static void add_marks(const struct match *match, struct strv *marks)
{
	caveats_of_cell(match->old_cell->table, match->old_cell->cell, marks);
	caveats_of_cell(match->new_cell->table, match->new_cell->cell, marks);
}

static char *percent_text(double quotient)
{
	return isfinite(quotient) ? xprintf("%+.1f%%", 100 * (quotient - 1)) :
				    xstrdup(UNKNOWN_SHOWN);
}

/* Its own interval excludes no change, but so many figures are tested that one may by chance. */
static bool is_unsure_among_many(const struct change *change, enum aspect aspect, double threshold)
{
	const double size =
		aspect == ASPECT_RATE ? 1 / change->quotient.value : change->quotient.value;

	return change->verdict == VERDICT_INCONCLUSIVE && size > 1 + threshold &&
	       (change->interval.low > 1 || change->interval.high < 1);
}

static void add_change(struct grid *grid, const struct change *change, enum aspect aspect,
		       bool unsure)
{
	AUTO_STRV struct strv cells = { 0 };

	strv_add(&cells, aspects[aspect].title);
	strv_take(&cells, figure_shown(change->old_value, 3, 2));
	strv_take(&cells, figure_shown(change->new_value, 3, 2));
	strv_take(&cells, percent_text(change->quotient.value));
	strv_take(&cells, percent_text(change->interval.low));
	strv_take(&cells, percent_text(change->interval.high));
	strv_addf(&cells, "%s%s", verdict_name(change->verdict), unsure ? "*" : "");
	grid_add_list(grid, &cells);
}

static void print_match(const struct match *match, double threshold, FILE *out)
{
	const struct figures *before = &match->old_cell->cell->figures;
	const struct figures *after = &match->new_cell->cell->figures;
	const enum verdict time = match->changes[ASPECT_TIME].verdict;
	const enum verdict ratio = match->changes[ASPECT_RATIO].verdict;
	struct grid grid = grid_new("lrrrrrl");
	bool starred = false;
	AUTO_FREE char *target = target_of(match->new_cell);
	AUTO_FREE char *load = block_title(placed_block(match->new_cell));
	AUTO_FREE char *voids = before->failed || after->failed ?
					xprintf("; %u and %u void", before->failed, after->failed) :
					xstrdup("");

	fputc('\n', out);
	paragraph_printf(out, "%s%s%s, %u and %u runs%s: %s%s", load, *target ? " on " : "", target,
			 before->runs, after->runs, voids, verdict_name(match->verdict),
			 match->verdict == VERDICT_STARVED ?
				 "; the job's gain was bought by starving the load" :
				 "");
	grid_add(&grid, "       ", "    Old", "    New", " Change", "95% from", "     to", "");
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
		const struct change *change = &match->changes[aspect];
		const bool unsure = is_unsure_among_many(change, aspect, threshold);

		starred = starred || unsure;
		if (change->verdict != VERDICT_NONE)
			add_change(&grid, change, aspect, unsure);
	}
	grid_print(&grid, "  ", out);
	if (starred)
		fputs("  * likely worse, but not sure among so many comparisons; take more runs.\n",
		      out);
	if ((ratio == VERDICT_WORSE && time < VERDICT_INCONCLUSIVE) ||
	    (ratio == VERDICT_BETTER && time != VERDICT_BETTER && time != VERDICT_INCONCLUSIVE))
		fputs("  The Ratio has moved because its baseline has, and not the Time.\n", out);
}

static void print_list(const char *title, const struct strv *lines, FILE *out)
{
	if (lines->count)
		fprintf(out, "\n%s:\n", title);
	for (size_t i = 0; i < lines->count; i++)
		paragraph_printf(out, "- %s", lines->items[i]);
}

static void print_notes(const struct comparison *comparison, FILE *out)
{
	AUTO_STRV struct strv only_old = { 0 };
	AUTO_STRV struct strv only_new = { 0 };
	AUTO_STRV struct strv marks = { 0 };
	AUTO_FREE char *joined = NULL;
	bool apart = false;

	changes_unmatched(comparison, comparison->old_side, &only_old);
	changes_unmatched(comparison, comparison->new_side, &only_new);
	print_list("Not compared, of the old", &only_old, out);
	print_list("Not compared, of the new", &only_new, out);
	for (size_t i = 0; i < comparison->count; i++) {
		add_marks(&comparison->matches[i], &marks);
		apart = apart || !comparison->matches[i].changes[ASPECT_TIME].quotient.paired;
	}
	joined = strv_join(&marks, "; ");
	fputc('\n', out);
	if (marks.count)
		paragraph_printf(out,
				 "Note: some cells are marked: %s. \"contest report\" explains.",
				 joined);
	if (apart)
		paragraph_print("Note: the two were not measured in turns, so any drift of the "
				"machine between them counts as a change, above all in Time.",
				out);
	paragraph_printf(out,
			 "%s same: a slowdown beyond %g%% is ruled out. better, worse: beyond "
			 "%g%%, and more than noise, "
			 "corrected for the number of comparisons. inconclusive: neither; it takes "
			 "more runs, and at least three.",
			 convention, 100 * comparison->threshold, 100 * comparison->threshold);
}

void changes_print_text(const struct comparison *comparison, FILE *out)
{
	AUTO_FREE char *before = side_system_text(placed_row(comparison->old_side->cells));
	AUTO_FREE char *after = side_system_text(placed_row(comparison->new_side->cells));
	AUTO_STRV struct strv differences = { 0 };

	paragraph_printf(out, "Old: %s", before);
	paragraph_printf(out, "New: %s", after);
	environment_differences(comparison, &differences);
	print_list("The environments differ in", &differences, out);
	if (!differences.count)
		fputs("The environments do not differ in anything that was recorded.\n", out);
	for (size_t i = 0; i < comparison->count; i++) {
		const struct match *match = &comparison->matches[i];
		AUTO_FREE char *job = setting_of_job(match->new_cell->table);

		if (!i || match->new_cell->table != match[-1].new_cell->table) {
			fputc('\n', out);
			paragraph_printf(out, "Job: %s", job);
		}
		print_match(match, comparison->threshold, out);
	}
	print_notes(comparison, out);
	fprintf(out, "\nVerdict: %s\n", verdict_name(comparison->verdict));
}

static void put_change(json_t *object, const char *key, const struct change *change)
{
	static const char *const suffixes[] = { "old", "new", "change_pct", "change_lo_pct",
						"change_hi_pct" };
	const double values[] = { change->old_value, change->new_value,
				  100 * (change->quotient.value - 1),
				  100 * (change->interval.low - 1),
				  100 * (change->interval.high - 1) };
	AUTO_FREE char *name = NULL;

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		text_replace(&name, xprintf("%s_%s", key, suffixes[i]));
		put_figure(object, name, values[i]);
	}
	text_replace(&name, xprintf("%s_verdict", key));
	put_text(object, name, verdict_name(change->verdict));
}

static json_t *cells_of(const struct comparison *comparison)
{
	json_t *cells = must(json_array());

	for (size_t i = 0; i < comparison->count; i++) {
		const struct match *match = &comparison->matches[i];
		const struct placed_cell *placed = match->new_cell;
		json_t *object = append_object(cells);
		AUTO_STRV struct strv marks = { 0 };

		put_text(object, "old_label", placed_row(match->old_cell)->kernel->label);
		put_text(object, "new_label", placed_row(placed)->kernel->label);
		put_taken(object, "fs", target_of(placed));
		put_text(object, "job", table_job(placed->table)->name);
		put_text(object, "load", placed_block(placed)->load->name);
		put_text(object, "verdict", verdict_name(match->verdict));
		put_counter(object, "old_runs", match->old_cell->cell->figures.runs);
		put_counter(object, "new_runs", placed->cell->figures.runs);
		for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
			put_change(object, aspects[aspect].key, &match->changes[aspect]);
		put_taken(object, "job_params", params_text(table_job(placed->table)));
		put_taken(object, "load_params", params_text(placed_block(placed)->load));
		add_marks(match, &marks);
		put_taken(object, "notes", strv_join(&marks, "; "));
	}
	return cells;
}

void changes_print_csv(const struct comparison *comparison, FILE *out)
{
	json_auto_t *cells = cells_of(comparison);
	AUTO_STRV struct strv unmatched = { 0 };

	changes_unmatched(comparison, comparison->old_side, &unmatched);
	changes_unmatched(comparison, comparison->new_side, &unmatched);
	for (size_t i = 0; i < unmatched.count; i++)
		paragraph_printf(stderr, "contest: warning: not compared: %s", unmatched.items[i]);
	csv_print_objects(cells, out);
}

void changes_print_json(const struct comparison *comparison, FILE *out)
{
	json_auto_t *whole = must(json_object());
	AUTO_STRV struct strv differences = { 0 };
	AUTO_STRV struct strv only_old = { 0 };
	AUTO_STRV struct strv only_new = { 0 };

	environment_differences(comparison, &differences);
	changes_unmatched(comparison, comparison->old_side, &only_old);
	changes_unmatched(comparison, comparison->new_side, &only_new);
	put_text(whole, "verdict", verdict_name(comparison->verdict));
	put_figure(whole, "threshold_pct", 100 * comparison->threshold);
	put_text(whole, "convention", convention);
	json_object_set_new(whole, "cells", cells_of(comparison));
	put_texts(whole, "environment_differences", &differences);
	put_texts(whole, "only_old", &only_old);
	put_texts(whole, "only_new", &only_new);
	json_dumpf(whole, out, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
	fputc('\n', out);
}
