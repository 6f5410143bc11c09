#include "harness/report/changes.h"

#include <ctype.h>
#include <string.h>

#include "harness/record/names.h"
#include "harness/report/caveats.h"
#include "harness/report/parts.h"
#include "lib/util/text.h"

#define MOST_RUNS_NAMED 8
#define MOST_CELLS_TOLD 3
/* With at most this many rows, a mail fits a commit message. */
#define MOST_ROWS_IN_MAIL 9
/* A share of the job's Time. Less growth is within the noise of sampling stacks. */
#define LEAST_GROWTH_SHARE 0.05

static const struct {
	const char *mark;
	const char *reason;
} doubts[] = {
	[DOUBT_NONE] = { "", "" },
	[DOUBT_DRIFT] = { " (drift?)", "drift between the separate runs could explain it" },
	[DOUBT_DISTURBED] = { " (disturbed)", "disturbed samples leave the true change open" },
	[DOUBT_BOUND] = { " (a bound)",
			  "a job that was ended at a limit leaves the true change open" },
	[DOUBT_NEUTRAL] = { " (changed)", "its name does not say whether more or less is better" },
};

static const char *on_target(const char *load, const struct cell *cell)
{
	const char *varied = row_varied(cell->row);
	const char *target =
		intern_printf("%s%s%s", cell->row->target_name, *varied ? " with " : "", varied);

	return intern_printf("%s%s%s", load, *target ? " on " : "", target);
}

void changes_unmatched(const struct comparison *comparison, const struct side *side,
		       struct strv *cells)
{
	for_each(cell, side->cells)
		if (!comparison_has(comparison, cell))
			strv_addf(cells, "%s, job %s", on_target(block_title(cell->block), cell),
				  job_text(cell->table));
}

void changes_between(const struct cell *old_cell, const struct cell *new_cell, struct strv *lines)
{
	const struct row *before = old_cell->row;
	const struct row *after = new_cell->row;
	const char *type = before->target->type;

	if (old_cell->table->origin != new_cell->table->origin) {
		strv_add_once(lines, "all that a 0.61 log does not record: the machine, the build "
				     "and the loads' sizes");
		return;
	}
	schema_diff(&machine_schema, "machine", before->machine, after->machine, IGNORED_BY_COMPARE,
		    lines);
	schema_diff(&kernel_schema, "kernel", before->kernel, after->kernel, IGNORED_BY_COMPARE,
		    lines);
	schema_diff(&target_schema, type, before->target, after->target, IGNORED_BY_COMPARE, lines);
	schema_diff(&facts_schema, type, before->facts, after->facts, IGNORED_BY_COMPARE, lines);
	schema_diff(&settings_schema, "", &before->plan->settings, &after->plan->settings,
		    IGNORED_BY_COMPARE, lines);
	pairs_diff("job", &old_cell->table->job->params, &new_cell->table->job->params, lines);
	if (!text_is(before->version, after->version))
		strv_add_once(lines, intern_printf("contest's version: %s -> %s", before->version,
						   after->version));
}

void changes_of_environment(const struct comparison *comparison, struct strv *lines)
{
	for (size_t i = 0; i < comparison->count; i++)
		changes_between(comparison->matches[i].old_cell, comparison->matches[i].new_cell,
				lines);
}

void changes_runs(const struct comparison *comparison, const struct side *side, struct strv *runs)
{
	AUTO_MAP struct map seen = { 0 };

	for_each(cell, side->cells) {
		for (size_t i = 0; i < cell->run_count; i++) {
			const char *text = run_text(cell->runs[i], comparison->identities);

			if (*text && map_add(&seen, text))
				strv_add(runs, text);
		}
	}
}

/* The cause of waiting that grew most, or that shrank most, if by enough to speak of; or NULL. */
static const char *changed_wait(const struct match *match, bool grew, const char **key)
{
	AUTO_WAITS struct waits before = waits_of(cell_series(match->old_cell));
	AUTO_WAITS struct waits after = waits_of(cell_series(match->new_cell));
	double by_s = 0;
	const struct wait_share *wait =
		grew ? waits_grown(&before, &after, &by_s) : waits_grown(&after, &before, &by_s);
	const double less_s = wait ? fmax(wait->seconds - by_s, 0) : 0;

	if (!wait || !(by_s >= LEAST_GROWTH_SHARE * match->old_cell->figures[MEASURE_TIME].value))
		return NULL;
	*key = wait_cause_names[wait->cause].key;
	return intern_printf("%s %s most, from %.2f to %.2f s", wait_text(wait),
			     grew ? "grew" : "shrank", grew ? less_s : wait->seconds,
			     grew ? wait->seconds : less_s);
}

/* The columns rate_old and rate_new are in passes a second, unless the load ends no passes. */
static double stored_value(const struct cell *cell, const struct change *change,
			   const struct estimate *estimate)
{
	return change->measure == MEASURE_LOAD_RATE && !isnan(cell_number(cell, "loads")) ?
		       cell->figures[MEASURE_PASS_RATE].value :
		       estimate->value;
}

static void add_changes_values(struct values *values, const struct match *match, size_t first,
			       size_t end)
{
	static const char *const suffixes[] = { "old", "new", "change_pct", "change_lo_pct",
						"change_hi_pct" };

	for (const struct change *change = &match->changes[first]; change < &match->changes[end];
	     change++) {
		const double numbers[] = { stored_value(match->old_cell, change, &change->before),
					   stored_value(match->new_cell, change, &change->after),
					   100 * (change->quotient.value - 1),
					   100 * (change->interval.low - 1),
					   100 * (change->interval.high - 1) };

		for (size_t i = 0; i < COUNT_OF(suffixes); i++)
			values_add_number(values, intern_printf("%s_%s", change->key, suffixes[i]),
					  COLUMN_FIGURE, numbers[i]);
		values_add_text(values, intern_printf("%s_verdict", change->key),
				verdict_name(change->verdict));
	}
}

struct values changes_values(const struct match *match)
{
	const struct cell *cell = match->new_cell;
	const char *grown = "";
	AUTO_STRV struct strv caveats = { 0 };
	struct values values = { 0 };

	values_add_text(&values, "old_label", match->old_cell->row->kernel->label);
	values_add_text(&values, "new_label", cell->row->kernel->label);
	values_add_text(&values, "fs", cell->row->target_name);
	values_add_text(&values, "job", cell->table->job->name);
	values_add_text(&values, "load", cell->block->load->name);
	values_add_text(&values, "verdict", verdict_name(match->verdict));
	values_add_number(&values, "old_runs", COLUMN_COUNT, match->old_cell->succeeded);
	values_add_number(&values, "new_runs", COLUMN_COUNT, cell->succeeded);
	add_changes_values(&values, match, 0, ASPECTS);
	values_add_text(&values, "job_params", params_text(cell_conditions(cell).job));
	values_add_text(&values, "load_params", params_text(cell_conditions(cell).load));
	caveats_of_cell(match->old_cell, &caveats);
	caveats_of_cell(match->new_cell, &caveats);
	values_add_text(&values, "notes", intern_join(&caveats, "; "));
	changed_wait(match, true, &grown);
	values_add_text(&values, "grown_wait", grown);
	values_add_text(&values, "varied", row_varied(cell->row));
	add_changes_values(&values, match, ASPECTS, match->change_count);
	return values;
}

static const char *percent_text(double quotient)
{
	return isfinite(quotient) ? intern_printf("%+.1f%%", 100 * (quotient - 1)) : UNKNOWN_SHOWN;
}

static bool is_told(const struct change *change, bool sure)
{
	const bool is_sure =
		change->verdict == VERDICT_BETTER || change->verdict >= VERDICT_STARVED;

	return change->decides && (sure ? is_sure : change->doubt != DOUBT_NONE);
}

/* The size of a cell's largest change that is sure, or doubted, on the log scale. */
static double weight_of(const struct match *match, bool sure)
{
	double size = 0;

	for (size_t i = 0; i < match->change_count; i++)
		if (is_told(&match->changes[i], sure))
			size = fmax(size, fabs(log(match->changes[i].quotient.value)));
	return size;
}

static const char *title_of(const struct match *match, const struct change *change)
{
	return change->measure == MEASURE_PASS_RATE ? "Loads/s" :
	       change->measure >= MEASURE_METRICS   ? change->key :
						      measure_title(match->new_cell, change->measure);
}

static const char *side_shown(const struct match *match, const struct change *change, bool old)
{
	const struct estimate *estimate = old ? &change->before : &change->after;
	const struct cell *cell = old ? match->old_cell : match->new_cell;
	const bool rate = change->measure == MEASURE_LOAD_RATE;

	return bound_shown(estimate, estimate->value * (rate ? cell->rate_scale : 1), 3,
			   rate ? 0 : 2);
}

static const char *change_text(const struct match *match, const struct change *change)
{
	const char *name = change == &match->changes[ASPECT_RATE] ? "the load's rate" :
								    title_of(match, change);

	if (estimate_is_bound(&change->before) || estimate_is_bound(&change->after) ||
	    !isfinite(change->quotient.value))
		return intern_printf("%s went from %s to %s", name, side_shown(match, change, true),
				     side_shown(match, change, false));
	return intern_printf("%s %s by %.0f%%", name, change->quotient.value > 1 ? "rose" : "fell",
			     fabs(100 * (change->quotient.value - 1)));
}

/*
 * "scan, io_load on xfs", with only what sets the cell apart from the others. In a sentence, that
 * is "for scan under io_load on xfs".
 */
static const char *cell_name(const struct comparison *comparison, const struct match *match,
			     bool in_sentence)
{
	const struct cell *cell = match->new_cell;
	const char *job = cell->table->job->name;
	const char *name = cell->block->load->name;
	bool jobs = false;
	bool targets = false;

	for (size_t i = 0; i < comparison->count; i++) {
		const struct cell *other = comparison->matches[i].new_cell;

		if (other->table != cell->table && text_is(other->table->job->name, job))
			job = job_text(cell->table);
		if (other->table == cell->table && other->block != cell->block &&
		    text_is(other->block->load->name, name))
			name = block_title(cell->block);
		jobs |= other->table != cell->table;
		targets |= other->table == cell->table && other->row != cell->row;
	}
	if (in_sentence)
		name = text_is(name, BASELINE_LOAD) ? "with no load" :
						      intern_printf("under %s", name);
	name = targets ? on_target(name, cell) : name;
	return jobs ? intern_printf(in_sentence ? "for %s %s" : "%s, %s", job, name) : name;
}

static const char *finding_of(const struct comparison *comparison, const struct match *match,
			      bool sure)
{
	const enum verdict time = match->changes[ASPECT_TIME].verdict;
	const char *verdict = verdict_name(match->verdict);
	AUTO_STRV struct strv changes = { 0 };
	const char *why = NULL;
	const char *key;

	for (const struct change *change = match->changes;
	     change < match->changes + match->change_count; change++) {
		if (!is_told(change, sure))
			continue;
		strv_add(&changes, change_text(match, change));
		if (!sure)
			why = doubts[change->doubt].reason;
		else if (change != &match->changes[ASPECT_RATE] && !why)
			why = changed_wait(match, change->verdict == VERDICT_WORSE, &key);
	}
	if (sure && time == VERDICT_SAME && is_told(&match->changes[ASPECT_RATIO], sure))
		why = "that is because its baseline has moved, and not its Time";
	if (match->verdict == VERDICT_STARVED)
		why = intern_printf("the gain was bought by starving the load%s%s", why ? "; " : "",
				    why ? why : "");
	return intern_printf("%c%s %s: %s%s%s.", toupper(*verdict), verdict + 1,
			     cell_name(comparison, match, true), intern_prose(&changes),
			     !why ? "" :
			     sure ? "; " :
				    ", but ",
			     why ? why : "");
}

/* The cell to tell of next: by its verdict's concern, and then by its weight. SIZE_MAX if none. */
static size_t next_told(const struct comparison *comparison, bool sure, const bool *told)
{
	const struct match *matches = comparison->matches;
	size_t next = SIZE_MAX;

	for (size_t i = 0; i < comparison->count; i++)
		if (!told[i] && weight_of(&matches[i], sure) > 0 &&
		    (next == SIZE_MAX || matches[i].verdict > matches[next].verdict ||
		     (matches[i].verdict == matches[next].verdict &&
		      weight_of(&matches[i], sure) > weight_of(&matches[next], sure))))
			next = i;
	return next;
}

static void add_unresolved(const struct comparison *comparison, const bool *told,
			   struct strv *sentences)
{
	AUTO_STRV struct strv reasons = { 0 };
	const size_t unmatched = comparison->old_side->cells.count - comparison->count;
	size_t open = 0;
	size_t baselines = 0;

	for (size_t i = 0; i < comparison->count; i++) {
		if (match_is_set_aside(comparison, &comparison->matches[i]))
			baselines++;
		else
			open += !told[i] && comparison->matches[i].verdict == VERDICT_INCONCLUSIVE;
	}
	comparison_mismatches(comparison, &reasons);
	if (unmatched)
		strv_addf(
			sentences,
			"%zu of the %zu old cells went unchecked, since nothing new matches (%s).",
			unmatched, comparison->old_side->cells.count, intern_join(&reasons, "; "));
	if (open)
		strv_addf(sentences, "In %zu of %zu cells, there are not enough runs to tell.",
			  open, comparison->count);
	if (baselines)
		strv_add(sentences, "The change with no load is unresolved, and does not count.");
}

/* Returns a side's label, or its commit where the label is only the release with that. */
static const char *side_name(const struct side *side)
{
	const struct kernel *kernel = side->cells.items[0]->row->kernel;
	const char *commit = intern_printf("-g%.12s", kernel->commit);
	const char *found = *kernel->commit ? strstr(kernel->label, commit) : NULL;

	return found ? found + strlen("-g") : kernel->label;
}

/* The verdict, the `most` cells that bear on it most, and what is left open. */
static void add_findings_of(const struct comparison *comparison, size_t most,
			    struct strv *sentences)
{
	AUTO_FREE bool *told = xcalloc(comparison->count, sizeof(*told));
	size_t next;

	strv_addf(sentences, "Verdict: %s, for %s against %s%s%s at a threshold of %g%%.",
		  verdict_name(comparison->verdict), side_name(comparison->new_side),
		  side_name(comparison->old_side), comparison->on.count ? " on " : "",
		  intern_prose(&comparison->on), 100 * comparison->threshold);
	for (int sure = 1; sure >= 0; sure--) {
		for (; most && (next = next_told(comparison, sure, told)) != SIZE_MAX; most--) {
			told[next] = true;
			strv_add(sentences,
				 finding_of(comparison, &comparison->matches[next], sure));
		}
	}
	add_unresolved(comparison, told, sentences);
}

void add_verdict(const struct report *report, struct strv *sentences)
{
	AUTO_SIDES struct sides sides = sides_of(&report->summary);

	for (size_t i = 1; i < sides.count; i++) {
		if (sides.items[i].cells.items[0]->runs[0] !=
			    sides.items->cells.items[0]->runs[0] ||
		    sides.items->cells.items[0]->table->origin != ORIGIN_RESULTS)
			continue;
		AUTO_COMPARISON struct comparison comparison =
			comparison_of(sides.items, &sides.items[i], RECORDED_CRITERIA);

		add_findings_of(&comparison, sides.count > 2 ? 1 : 2, sentences);
	}
}

static bool is_one_run(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->count; i++)
		if (!comparison->matches[i].interleaved)
			return false;
	return true;
}

/* Such sides differ in nothing but their kernels. */
static bool is_told_briefly(const struct comparison *comparison)
{
	return !comparison->details && is_one_run(comparison) &&
	       text_is(comparison->old_side->cells.items[0]->runs[0]->file,
		       comparison->new_side->cells.items[0]->runs[0]->file);
}

/* A commit is cited as in the kernel's own commit messages. */
static const char *side_text(const struct comparison *comparison, const struct side *side)
{
	const struct kernel *kernel = side->cells.items[0]->row->kernel;
	const bool brief = is_told_briefly(comparison);
	AUTO_STRV struct strv runs = { 0 };
	AUTO_STRV struct strv parts = { 0 };

	if (*kernel->commit)
		strv_addf(&parts, "%.12s%s (\"%s\")", kernel->commit,
			  kernel->commit + strcspn(kernel->commit, "-"), kernel->commit_subject);
	if (!brief)
		strv_add(&parts, side_system_text(side->cells.items[0]->row));
	else if (!*kernel->commit || side_name(side) == kernel->label)
		strv_add(&parts, kernel->label);
	if (!brief)
		changes_runs(comparison, side, &runs);
	for (size_t i = 0; i < runs.count && i < MOST_RUNS_NAMED; i++)
		strv_add(&parts, runs.items[i]);
	if (runs.count > MOST_RUNS_NAMED)
		strv_addf(&parts, "%zu more runs", runs.count - MOST_RUNS_NAMED);
	return intern_join(&parts, "; ");
}

/* Empties `texts`. */
static void add_texts(struct section *section, struct strv *texts)
{
	struct entries entries = { 0 };

	for (size_t i = 0; i < texts->count; i++)
		entries_add(&entries, NULL, texts->items[i]);
	section_add_list(section, ITEM_LIST, NULL, &entries);
	strv_free(texts);
}

static void add_sides(const struct comparison *comparison, struct cells both,
		      struct chapter *chapter)
{
	struct section *section = chapter_add_evident(chapter, "sides", "The two sides");
	const char *setup = setup_summary(both);
	AUTO_STRV struct strv texts = { 0 };
	struct entries entries = { 0 };

	entries_add(&entries, "Old", side_text(comparison, comparison->old_side));
	entries_add(&entries, "New", side_text(comparison, comparison->new_side));
	if (setup)
		entries_add(&entries, "Set-up", setup);
	/* The old side has the same jobs, though their lengths differ. */
	for (size_t i = 0; i < comparison->count; i++)
		strv_add_once(&texts, (comparison->details ? job_text : job_summary)(
					      comparison->matches[i].new_cell->table));
	/* Several jobs are named in the table. */
	if (texts.count == 1 || (texts.count && !is_told_briefly(comparison)))
		entries_add(&entries, texts.count > 1 ? "Jobs" : "Job", intern_join(&texts, "; "));
	section_add_list(section, ITEM_TERMS, NULL, &entries);
	strv_free(&texts);
	if (!is_told_briefly(comparison))
		changes_of_environment(comparison, &texts);
	add_texts(chapter_add(chapter, "environment", "The environments differ in"), &texts);
}

/*
 * The change's own interval excludes none, but so many figures are tested that one may by chance.
 */
static bool is_likely_worse(const struct change *change, double threshold)
{
	const double size =
		change->direction > 0 ? 1 / change->quotient.value : change->quotient.value;

	return change->verdict == VERDICT_INCONCLUSIVE && !change->doubt && change->direction &&
	       size > 1 + threshold && (change->interval.low > 1 || change->interval.high < 1);
}

static void add_row(const struct comparison *comparison, const struct match *match,
		    const struct change *change, const char *name, struct text_table *table)
{
	const bool bound = isinf(change->quotient.raised + change->quotient.lowered);
	const char *mark = is_likely_worse(change, comparison->threshold) ?
				   " (likely worse)" :
				   doubts[change->doubt].mark;
	const char *verdict =
		intern_printf(change->decides ? "%s%s" : "(%s)%.0s", verdict_name(change->verdict),
			      comparison->for_mail ? "" : mark);

	text_table_add(table, name, title_of(match, change), side_shown(match, change, true),
		       side_shown(match, change, false),
		       percent_text(bound ? (double)NAN : change->quotient.value),
		       percent_text(change->interval.low), percent_text(change->interval.high),
		       verdict);
}

static bool has_row(const struct comparison *comparison, const struct change *change)
{
	return change->verdict && (change->decides || comparison->details ||
				   (change->measure >= MEASURE_METRICS && !comparison->for_mail));
}

/*
 * A long mail leaves out the last figures that are the same, but keeps a row of each cell. Returns
 * how many it left out.
 */
static size_t add_table(const struct comparison *comparison, struct section *section)
{
	struct text_table *table = section_add_table(section, "llrrrrrl", true);
	const bool fits = !comparison->for_mail || comparison->details;
	size_t left_out = 0;

	text_table_add(table, "", "", "Old", "New", "Change", "95% CI", "", "Verdict");
	for (size_t i = 0; i < comparison->count; i++) {
		const struct match *match = &comparison->matches[i];
		const char *name = cell_name(comparison, match, false);

		for (const struct change *change = match->changes;
		     change < match->changes + match->change_count; change++) {
			const size_t rows = table->row_count + comparison->count - i - 1;

			if (!has_row(comparison, change))
				continue;
			if (fits || *name || rows <= MOST_ROWS_IN_MAIL ||
			    change->verdict != VERDICT_SAME)
				add_row(comparison, match, change, name, table);
			else
				left_out++;
			name = "";
		}
	}
	return left_out;
}

static void add_notes(const struct comparison *comparison, struct cells both,
		      struct chapter *chapter)
{
	AUTO_STRV struct strv texts = { 0 };
	struct entries entries = { 0 };
	struct section *section;

	changes_unmatched(comparison, comparison->old_side, &texts);
	add_texts(chapter_add(chapter, "only-old", "Not compared, of the old"), &texts);
	changes_unmatched(comparison, comparison->new_side, &texts);
	add_texts(chapter_add(chapter, "only-new", "Not compared, of the new"), &texts);
	caveats_explain(both, !comparison->details, &entries, &entries);
	if (!is_one_run(comparison))
		entries_add(&entries, NULL,
			    "the two were not measured in turns, so a change that the "
			    "machine's drift could explain is inconclusive.");
	section = chapter_add_evident(chapter, "notes", "Caveats");
	section_add_list(section, ITEM_LIST, NOTE_PREFIX, &entries);
	add_failed_samples(both, !comparison->details, section);
	if (comparison->details || !comparison->for_mail)
		section_add(section, ITEM_HINT,
			    CHANGES_CONVENTION
			    " same: a slowdown beyond the threshold is ruled out. better, worse: "
			    "beyond the threshold, and more than noise. inconclusive: neither; it "
			    "takes more runs, and at least three. A verdict in brackets does not "
			    "count.");
}

struct document document_of_comparison(const struct comparison *comparison)
{
	const char *verdict = verdict_name(comparison->verdict);
	struct document document = { 0 };
	struct chapter *chapter = document_add(&document, NULL);
	AUTO_STRV struct strv findings = { 0 };
	AUTO_LIST struct cells both = { 0 };

	for (size_t i = 0; i < comparison->count; i++) {
		LIST_ADD(both, comparison->matches[i].old_cell);
		LIST_ADD(both, comparison->matches[i].new_cell);
	}
	strv_addf(&document.titles, "%s against %s: %s", side_name(comparison->new_side),
		  side_name(comparison->old_side), verdict);
	strv_addf(&document.titles, "%s: %s", side_name(comparison->new_side), verdict);
	strv_addf(&document.titles, "new against old: %s", verdict);
	add_findings_of(comparison, comparison->for_mail ? 1 : MOST_CELLS_TOLD, &findings);
	add_sides(comparison, both, chapter);
	if (add_table(comparison, chapter_add_evident(chapter, "changes", "Changes")))
		strv_add(&findings, "Figures not shown are the same.");
	if (comparison->for_mail)
		strv_add(&document.findings, intern_join(&findings, " "));
	else
		strv_extend(&document.findings, &findings);
	add_notes(comparison, both, chapter);
	if (comparison->for_mail || comparison->details)
		add_commands(comparison->new_side->summary, !comparison->details,
			     chapter_add_evident(chapter, "repeat", "To repeat it"));

	return document;
}
