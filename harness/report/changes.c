#include "harness/report/changes.h"

#include "harness/record/names.h"
#include "harness/report/caveats.h"
#include "harness/report/parts.h"
#include "lib/util/intern.h"

#define MOST_RUNS_NAMED 8
/* Of the job's Time. Less is within the noise of sampling stacks. */
#define LEAST_GROWTH_SHARE 0.05

static const struct {
	const char *key;
	const char *title;
	const char *words;
} aspects[ASPECTS] = {
	[ASPECT_TIME] = { "time", "Time", "Time" },
	[ASPECT_RATIO] = { "ratio", "Ratio", "Ratio" },
	[ASPECT_RATE] = { "rate", "Loads/s", "the load's rate" },
};

static const struct {
	const char *mark;
	const char *reason;
} doubts[] = {
	[DOUBT_NONE] = { "", "" },
	[DOUBT_DRIFT] = { " (drift?)", "drift between the separate runs could explain it" },
	[DOUBT_DISTURBED] = { " (disturbed)", "disturbed samples leave the true change open" },
	[DOUBT_BOUND] = { " (a bound)",
			  "a job that was ended at a limit leaves the true change open" },
};

static const char *on_target(const char *load, const struct line *line)
{
	const char *varied = row_varied(line->row);
	const char *target =
		intern_printf("%s%s%s", line->row->target_name, *varied ? " with " : "", varied);

	return intern_printf("%s%s%s", load, *target ? " on " : "", target);
}

void changes_unmatched(const struct comparison *comparison, const struct side *side,
		       struct strv *cells)
{
	for (size_t i = 0; i < side->count; i++) {
		const struct line *line = &side->cells[i];
		const char *cell = on_target(block_title(line->block), line);

		if (!comparison_has(comparison, line))
			strv_addf(cells, "%s, job %s", cell, job_text(line->table));
	}
}

void changes_between(const struct line *old_cell, const struct line *new_cell, struct strv *lines)
{
	const struct row *before = old_cell->row;
	const struct row *after = new_cell->row;
	const char *type = before->target->type;
	const char *old_version = old_cell->cell->runs[0]->header.version;
	const char *new_version = new_cell->cell->runs[0]->header.version;
	const char *versions =
		intern_printf("contest's version: %s -> %s", old_version, new_version);

	if (table_origin(old_cell->table) != table_origin(new_cell->table)) {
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
	pairs_diff("job", &table_job(old_cell->table)->params, &table_job(new_cell->table)->params,
		   lines);
	if (!text_is(old_version, new_version))
		strv_add_once(lines, versions);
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

	for (const struct line *line = side->cells; line < side->cells + side->count; line++) {
		for (size_t i = 0; i < line->cell->run_count; i++) {
			const char *text = run_text(line->cell->runs[i], comparison->identities);

			if (*text && map_add(&seen, text))
				strv_add(runs, text);
		}
	}
}

/* The cause of waiting that grew most, if by enough to speak of; or NULL. */
static const char *grown_wait(const struct match *match, const char **key)
{
	AUTO_WAITS struct waits before = waits_of(cell_series(match->old_cell->cell));
	AUTO_WAITS struct waits after = waits_of(cell_series(match->new_cell->cell));
	double growth_s = 0;
	const struct wait_share *grown = waits_grown(&before, &after, &growth_s);

	if (!grown || !(growth_s >= LEAST_GROWTH_SHARE * match->old_cell->cell->figures.time_s))
		return NULL;
	*key = wait_cause_names[grown->cause].key;
	return intern_printf("%s grew most, from %.2f to %.2f s", wait_text(grown),
			     fmax(grown->seconds - growth_s, 0), grown->seconds);
}

static void add_change_values(struct values *values, const char *key, const struct change *change)
{
	static const char *const suffixes[] = { "old", "new", "change_pct", "change_lo_pct",
						"change_hi_pct" };
	const double numbers[] = { change->before.value, change->after.value,
				   100 * (change->quotient.value - 1),
				   100 * (change->interval.low - 1),
				   100 * (change->interval.high - 1) };

	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		values_add_number(values, intern_printf("%s_%s", key, suffixes[i]), COLUMN_FIGURE,
				  numbers[i]);
	values_add_text(values, intern_printf("%s_verdict", key),
			xstrdup(verdict_name(change->verdict)));
}

struct values changes_values(const struct match *match)
{
	const struct line *line = match->new_cell;
	const char *grown = "";
	AUTO_STRV struct strv caveats = { 0 };
	struct values values = { 0 };

	values_add_text(&values, "old_label", xstrdup(match->old_cell->row->kernel->label));
	values_add_text(&values, "new_label", xstrdup(line->row->kernel->label));
	values_add_text(&values, "fs", xstrdup(line->row->target_name));
	values_add_text(&values, "job", xstrdup(table_job(line->table)->name));
	values_add_text(&values, "load", xstrdup(line->block->load->name));
	values_add_text(&values, "verdict", xstrdup(verdict_name(match->verdict)));
	values_add_number(&values, "old_runs", COLUMN_COUNT, match->old_cell->cell->figures.runs);
	values_add_number(&values, "new_runs", COLUMN_COUNT, line->cell->figures.runs);
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		add_change_values(&values, aspects[aspect].key, &match->changes[aspect]);
	values_add_text(&values, "job_params", params_text(line_conditions(line).job));
	values_add_text(&values, "load_params", params_text(line_conditions(line).load));
	caveats_of_line(match->old_cell, &caveats);
	caveats_of_line(match->new_cell, &caveats);
	values_add_text(&values, "notes", strv_join(&caveats, "; "));
	grown_wait(match, &grown);
	values_add_text(&values, "grown_wait", xstrdup(grown));
	values_add_text(&values, "varied", xstrdup(row_varied(line->row)));
	return values;
}

static const char *percent_text(double quotient)
{
	return isfinite(quotient) ? intern_printf("%+.1f%%", 100 * (quotient - 1)) : UNKNOWN_SHOWN;
}

static bool is_sure(enum verdict verdict)
{
	return verdict == VERDICT_BETTER || verdict >= VERDICT_STARVED;
}

/* Of the largest change that is sure or doubted, on the log scale. Sure ones go first. */
static double weight_of(const struct match *match, bool sure)
{
	double size = 0;

	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
		const struct change *change = &match->changes[aspect];

		if (sure ? is_sure(change->verdict) : change->doubt != DOUBT_NONE)
			size = fmax(size, fabs(log(change->quotient.value)));
	}
	return size;
}

static const char *change_text(const struct change *change, enum aspect aspect)
{
	const char *from = bound_shown(&change->before, change->before.value, 3, 2);
	const char *to = bound_shown(&change->after, change->after.value, 3, 2);

	if (estimate_is_bound(&change->before) || estimate_is_bound(&change->after))
		return intern_printf("%s went from %s to %s", aspects[aspect].words, from, to);
	return intern_printf("%s %s by %.0f%%", aspects[aspect].words,
			     change->quotient.value > 1 ? "rose" : "fell",
			     fabs(100 * (change->quotient.value - 1)));
}

static const char *finding_of(const struct match *match, bool sure)
{
	const char *cell = on_target(match->new_cell->block->load->name, match->new_cell);
	AUTO_STRV struct strv changes = { 0 };
	const char *key;
	const char *why = sure && match->verdict == VERDICT_WORSE ? grown_wait(match, &key) : NULL;

	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
		const struct change *change = &match->changes[aspect];

		if (sure ? !is_sure(change->verdict) : change->doubt == DOUBT_NONE)
			continue;
		strv_add(&changes, change_text(change, aspect));
		if (!sure)
			why = doubts[change->doubt].reason;
	}
	if (match->verdict == VERDICT_STARVED)
		why = "the job's gain was bought by starving the load";
	return intern_printf("%s is %s: %s%s%s.", cell, verdict_name(match->verdict),
			     intern_prose(&changes),
			     !why ? "" :
			     sure ? "; " :
				    ", but ",
			     why ? why : "");
}

static void add_largest(const struct comparison *comparison, bool sure, bool *told,
			struct strv *sentences)
{
	while (sentences->count < MOST_FINDINGS) {
		size_t largest = 0;
		double weight = 0;

		for (size_t i = 0; i < comparison->count; i++) {
			if (!told[i] && weight_of(&comparison->matches[i], sure) > weight) {
				weight = weight_of(&comparison->matches[i], sure);
				largest = i;
			}
		}
		if (!(weight > 0))
			return;
		told[largest] = true;
		strv_add(sentences, finding_of(&comparison->matches[largest], sure));
	}
}

static const char *unmatched_text(const struct comparison *comparison, size_t count)
{
	AUTO_STRV struct strv reasons = { 0 };
	const char *joined;

	comparison_mismatches(comparison, &reasons);
	joined = intern_join(&reasons, "; ");
	return intern_printf(
		"%zu of the %zu old cells went unchecked, since nothing new matches%s%s%s.", count,
		comparison->old_side->count, *joined ? " (" : "", joined, *joined ? ")" : "");
}

static void add_changes_found(const struct comparison *comparison, struct strv *sentences)
{
	AUTO_FREE bool *told = xcalloc(comparison->count, sizeof(*told));
	size_t same = 0;
	size_t open = 0;
	size_t unmatched = 0;

	for (size_t i = 0; i < comparison->old_side->count; i++)
		unmatched += !comparison_has(comparison, &comparison->old_side->cells[i]);
	if (unmatched)
		strv_add(sentences, unmatched_text(comparison, unmatched));
	add_largest(comparison, true, told, sentences);
	add_largest(comparison, false, told, sentences);
	for (size_t i = 0; i < comparison->count; i++) {
		same += !told[i] && comparison->matches[i].verdict == VERDICT_SAME;
		open += !told[i] && comparison->matches[i].verdict == VERDICT_INCONCLUSIVE;
	}
	if (same && sentences->count < MOST_FINDINGS)
		strv_addf(sentences, "In %zu of %zu cells, a slowdown beyond %g%% is ruled out.",
			  same, comparison->count, 100 * comparison->threshold);
	if (open && sentences->count < MOST_FINDINGS)
		strv_addf(sentences, "In %zu of %zu cells, there are not enough runs to tell.",
			  open, comparison->count);
}

static void add_side(const struct comparison *comparison, const struct side *side, const char *term,
		     struct entries *entries)
{
	AUTO_STRV struct strv runs = { 0 };
	AUTO_STRV struct strv parts = { 0 };

	changes_runs(comparison, side, &runs);
	strv_add(&parts, side_system_text(side->cells->row));
	for (size_t i = 0; i < runs.count && i < MOST_RUNS_NAMED; i++)
		strv_add(&parts, runs.items[i]);
	if (runs.count > MOST_RUNS_NAMED)
		strv_addf(&parts, "%zu more runs", runs.count - MOST_RUNS_NAMED);
	entries_add(entries, term, intern_join(&parts, "; "));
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

static void add_sides(const struct comparison *comparison, struct chapter *chapter)
{
	struct section *section = chapter_add_evident(chapter, "sides", "The two sides");
	struct entries entries = { 0 };
	struct strv differences = { 0 };

	add_side(comparison, comparison->old_side, "Old", &entries);
	add_side(comparison, comparison->new_side, "New", &entries);
	section_add_list(section, ITEM_TERMS, NULL, &entries);
	changes_of_environment(comparison, &differences);
	if (!differences.count)
		section_add(section, ITEM_PARAGRAPH,
			    "The environments do not differ in anything that was recorded.");
	add_texts(chapter_add(chapter, "environment", "The environments differ in"), &differences);
}

/* Its own interval excludes no change, but so many figures are tested that one may by chance. */
static bool is_unsure_among_many(const struct change *change, enum aspect aspect, double threshold)
{
	const double size =
		aspect == ASPECT_RATE ? 1 / change->quotient.value : change->quotient.value;

	return change->verdict == VERDICT_INCONCLUSIVE && size > 1 + threshold &&
	       (change->interval.low > 1 || change->interval.high < 1);
}

static void add_change(const struct match *match, enum aspect aspect, double threshold,
		       struct text_table *table)
{
	const struct change *change = &match->changes[aspect];
	const bool in_bytes = aspect == ASPECT_RATE && match->rate_in_bytes;
	const double unit = in_bytes ? 1e6 : 1;
	const bool bound = isinf(change->quotient.raised + change->quotient.lowered);
	struct strv *cells = text_table_add_row(table);

	strv_add(cells, in_bytes ? "MB/s" : aspects[aspect].title);
	strv_add(cells, bound_shown(&change->before, change->before.value / unit, 3, 2));
	strv_add(cells, bound_shown(&change->after, change->after.value / unit, 3, 2));
	strv_add(cells, percent_text(bound ? (double)NAN : change->quotient.value));
	strv_add(cells, percent_text(change->interval.low));
	strv_add(cells, percent_text(change->interval.high));
	strv_addf(cells, "%s%s", verdict_name(change->verdict),
		  !change->doubt && is_unsure_among_many(change, aspect, threshold) ?
			  " (likely worse)" :
			  doubts[change->doubt].mark);
}

static void add_match(const struct match *match, double threshold, struct chapter *chapter)
{
	const struct figures *before = &match->old_cell->cell->figures;
	const struct figures *after = &match->new_cell->cell->figures;
	const struct change *time = &match->changes[ASPECT_TIME];
	const enum verdict ratio = match->changes[ASPECT_RATIO].verdict;
	const char *title = on_target(block_title(match->new_cell->block), match->new_cell);
	struct section *section = chapter_add(chapter, "cell", title);
	struct text_table *table = section_add_table(section, "lrrrrrl", true);
	const char *key;
	const char *grown = time->verdict == VERDICT_SAME ? NULL : grown_wait(match, &key);
	struct strv remarks = { 0 };

	section->detail = intern_printf("(%u and %u runs)", before->runs, after->runs);
	text_table_add(table, "       ", "   Old", "   New", " Change", "95% from", "     to",
		       "Verdict");
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		if (match->changes[aspect].verdict != VERDICT_NONE)
			add_change(match, aspect, threshold, table);
	if (before->failed || after->failed)
		strv_addf(&remarks, "%u and %u samples were void.", before->failed, after->failed);
	if (match->verdict == VERDICT_STARVED)
		strv_add(&remarks, "The load is starved.");
	if ((ratio == VERDICT_WORSE && time->quotient.value <= 1 + threshold) ||
	    (ratio == VERDICT_BETTER && time->quotient.value >= 1 / (1 + threshold)))
		strv_add(&remarks,
			 "The Ratio has moved because its baseline has, and not the Time.");
	if (grown)
		strv_addf(&remarks, "Of the job's waits, %s.", grown);
	add_texts(section, &remarks);
}

static void add_notes(const struct comparison *comparison, struct chapter *chapter)
{
	AUTO_STRV struct strv texts = { 0 };
	struct entries entries = { 0 };
	struct section *section;
	bool apart = false;

	changes_unmatched(comparison, comparison->old_side, &texts);
	add_texts(chapter_add(chapter, "only-old", "Not compared, of the old"), &texts);
	changes_unmatched(comparison, comparison->new_side, &texts);
	add_texts(chapter_add(chapter, "only-new", "Not compared, of the new"), &texts);
	for (size_t i = 0; i < comparison->count; i++) {
		caveats_of_line(comparison->matches[i].old_cell, &texts);
		caveats_of_line(comparison->matches[i].new_cell, &texts);
		apart = apart || !comparison->matches[i].interleaved;
	}
	caveats_add_names("some cells", &texts, &entries);
	if (apart)
		entries_add(&entries, NULL,
			    "the two were not measured in turns, so a change that the "
			    "machine's drift could explain is inconclusive.");
	section = chapter_add_evident(chapter, "notes", "Caveats");
	section_add_list(section, ITEM_LIST, NOTE_PREFIX, &entries);
	section_add(
		section, ITEM_HINT,
		intern_printf("%s same: a slowdown beyond %g%% is ruled out. better, worse: beyond "
			      "%g%%, and more than noise, allowing for the number of comparisons. "
			      "inconclusive: neither; it takes more runs, and at least three.",
			      CHANGES_CONVENTION, 100 * comparison->threshold,
			      100 * comparison->threshold));
	section = chapter_add_evident(chapter, "verdict", "Verdict");
	entries_add(&entries, "Verdict", verdict_name(comparison->verdict));
	section_add_list(section, ITEM_LIST, NULL, &entries);
}

struct document document_of_comparison(const struct comparison *comparison)
{
	const char *verdict = verdict_name(comparison->verdict);
	struct document document = { 0 };
	struct chapter *chapter = NULL;

	strv_addf(&document.titles, "%s against %s: %s",
		  comparison->new_side->cells->row->kernel->label,
		  comparison->old_side->cells->row->kernel->label, verdict);
	strv_addf(&document.titles, "new against old: %s", verdict);
	add_changes_found(comparison, &document.findings);
	add_sides(comparison, document_add(&document, NULL));
	for (size_t i = 0; i < comparison->count; i++) {
		const struct match *match = &comparison->matches[i];
		const struct table *table = match->new_cell->table;

		if (!i || table != match[-1].new_cell->table) {
			chapter = document_add(&document, table_job(table)->name);
			chapter->subject = (struct entry){ .term = "Job", .text = job_text(table) };
		}
		add_match(match, comparison->threshold, chapter);
	}
	add_notes(comparison, document_add(&document, NULL));
	return document;
}
