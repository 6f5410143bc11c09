#include "harness/report/history.h"

#include <stdlib.h>
#include <string.h>

#include "harness/report/caveats.h"
#include "harness/report/changes.h"
#include "harness/report/parts.h"
#include "harness/stats/changepoints.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

#define DAY_LENGTH 10 /* of an ISO 8601 time */

static const struct cell *cell_at(const struct track *track, size_t index)
{
	return track->points.items[index];
}

static const struct run *run_at(const struct track *track, size_t index)
{
	return cell_at(track, index)->runs[0];
}

static const char *day_of(const struct run *run)
{
	return text_intern_taken(must(strndup(run->header.started, DAY_LENGTH)));
}

static bool is_same_cell(const struct cell *a, const struct cell *b)
{
	return text_is(a->row->name, b->row->name) &&
	       text_is(a->block->load->name, b->block->load->name) &&
	       text_is(a->table->job->name, b->table->job->name);
}

/* A track is named by its last run; and by more, if it was measured side by side with its like. */
static const char *name_of(const struct history *history, const struct track *track)
{
	const struct cell *own = cell_at(track, track->points.count - 1);
	size_t earlier = 0;
	bool twins = false;

	for_each(other, history->tracks) {
		const struct cell *cell = cell_at(other, other->points.count - 1);

		twins = twins || (other != track && is_same_cell(own, cell));
		earlier += other->number < track->number && is_same_cell(own, cell);
	}
	return twins ? intern_printf("%s #%zu (%s on %s)", own->row->name, earlier + 1,
				     own->row->kernel->label, own->row->machine->host) :
		       own->row->name;
}

/* The last point with the figure speaks for its name and unit. */
static size_t last_with(const struct track *track, size_t figure)
{
	size_t last = track->points.count - 1;

	while (last && isnan(track->levels[figure][last]))
		last--;
	return last;
}

static const char *figure_name(const struct track *track, size_t figure)
{
	const size_t last = last_with(track, figure);
	const size_t measure = track_measure(track, figure, last);

	return measure < MEASURE_METRICS ? measure_title(cell_at(track, last), measure) :
					   track->figures.items[figure];
}

static double scale_of(const struct track *track, size_t figure)
{
	const size_t last = last_with(track, figure);

	return track_measure(track, figure, last) == MEASURE_LOAD_RATE ?
		       cell_at(track, last)->rate_scale :
		       1;
}

/* The level, marked as a bound if the figure at that point is one. */
static const char *level_at(const struct track *track, size_t figure, size_t point, double level)
{
	const struct estimate estimate = track_estimate(track, figure, point);

	return bound_shown(&estimate, level * scale_of(track, figure), 3,
			   figure || track_measure(track, figure, point) >= MEASURE_METRICS ? 0 :
											      2);
}

static double change_pct(const struct level_step *step)
{
	return 100 * (step->new_level / step->old_level - 1);
}

/* Adds what changed at the step apart from the kernel, which is named anyway. */
static void add_other_changes(const struct track *track, const struct level_step *step,
			      struct strv *lines)
{
	const struct cell *before = cell_at(track, step->before);
	const struct cell *after = cell_at(track, step->after);
	const struct workload_record *load = cell_conditions(after).load;
	AUTO_STRV struct strv all = { 0 };

	changes_between(before, after, &all);
	pairs_diff(load->name, &cell_conditions(before).load->params, &load->params, &all);
	for_each(line, all)
		if (!text_starts(line, "kernel label:") && !text_starts(line, "kernel release:") &&
		    !text_starts(line, "kernel build:"))
			strv_add_once(lines, line);
}

struct values history_point_values(const struct history *history, const struct track *track,
				   size_t point)
{
	static const char *const keys[] = { "label",	"kernel",   "fs",	 "job",
					    "load",	"runs",	    "time_s",	 "ratio",
					    "ratio_lo", "ratio_hi", "load_rate", "load_rate_unit",
					    "host",	"varied",   "notes" };
	const struct cell *cell = cell_at(track, point);
	struct values values = { 0 };

	values_add_text(&values, "started", run_at(track, point)->header.started);
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		values_add_column(&values, column_find(keys[i]), cell);
	values_add_text(&values, "change", track_change(track, point));
	values_add_text(&values, "file", run_file_shown(run_at(track, point), history->identities));
	values_add_number(&values, "series", COLUMN_COUNT, (double)track->number);
	for (size_t i = 0; i < history->own_figures.count; i++) {
		const char *key = history->own_figures.items[i];
		const size_t measure = table_measure_named(cell->table, key);

		values_add_number(&values, key, COLUMN_FIGURE,
				  measure == SIZE_MAX ? NAN : cell_value(cell, measure));
	}
	return values;
}

static void add_side_values(struct values *values, const char *side, const struct history *history,
			    const struct track *track, size_t point)
{
	const struct run *run = run_at(track, point);
	const struct kernel *kernel = cell_at(track, point)->row->kernel;

	values_add_text(values, intern_printf("%s_started", side), run->header.started);
	values_add_text(values, intern_printf("%s_file", side),
			run_file_shown(run, history->identities));
	values_add_text(values, intern_printf("%s_label", side), kernel->label);
	values_add_text(values, intern_printf("%s_kernel", side), kernel->release);
}

struct values history_step_values(const struct history *history, const struct track *track,
				  const struct level_step *step)
{

	static const char *const keys[] = { "fs", "job", "load" };
	const struct cell *cell = cell_at(track, step->after);
	const double scale = scale_of(track, step->figure);
	AUTO_STRV struct strv changes = { 0 };
	struct values values = { 0 };

	values_add_number(&values, "series", COLUMN_COUNT, (double)track->number);
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		values_add_column(&values, column_find(keys[i]), cell);
	values_add_text(&values, "figure", track->figures.items[step->figure]);
	values_add_number(&values, "old", COLUMN_FIGURE, step->old_level * scale);
	values_add_number(&values, "new", COLUMN_FIGURE, step->new_level * scale);
	values_add_number(&values, "change_pct", COLUMN_FIGURE, change_pct(step));
	values_add_text(&values, "change", step->change);
	add_side_values(&values, "old", history, track, step->before);
	add_side_values(&values, "new", history, track, step->after);
	add_other_changes(track, step, &changes);
	values_add_text(&values, "also_changed", intern_join(&changes, "; "));
	return values;
}

struct track_step {
	const struct track *track;
	const struct level_step *step;
};

/* The steps of one machine and kernel between two runs are one event. The latest goes first. */
static int by_event(const struct track_step *a, const struct track_step *b)
{
	const struct cell *a_before = cell_at(a->track, a->step->before);
	const struct cell *b_before = cell_at(b->track, b->step->before);
	const struct cell *a_after = cell_at(a->track, a->step->after);
	const struct cell *b_after = cell_at(b->track, b->step->after);

	return ORDER(b_after->table->run_number, a_after->table->run_number)	       ?:
		       ORDER(b_before->table->run_number, a_before->table->run_number) ?:
		       ORDER(a_after->row->system, b_after->row->system);
}

/* Within an event, the job's figures go before the load's, by size. */
static int by_recency(const void *first, const void *second)
{
	const struct track_step *a = first;
	const struct track_step *b = second;
	const double a_size = fabs(log(a->step->new_level / a->step->old_level));
	const double b_size = fabs(log(b->step->new_level / b->step->old_level));

	return by_event(a, b)				       ?:
		       ORDER(a->step->figure, b->step->figure) ?:
		       ORDER(b_size, a_size)		       ?:
		       ORDER(a->track->number, b->track->number);
}

static const char *cell_text(const struct history *history, const struct track *track)
{
	return intern_printf("%s on %s", cell_at(track, 0)->block->load->name,
			     name_of(history, track));
}

static const char *finding_of(const struct history *history, const struct track_step *steps,
			      size_t count, bool confounded)
{
	const struct track *track = steps->track;
	const struct level_step *step = steps->step;
	const struct kernel *before = cell_at(track, step->before)->row->kernel;
	const struct kernel *after = cell_at(track, step->after)->row->kernel;
	const bool by_release =
		text_is(before->label, after->label) && !text_is(before->release, after->release);
	const char *old_label = by_release ? before->release : before->label;
	const char *new_label = by_release ? after->release : after->label;
	const char *kernels = text_is(old_label, new_label) ?
				      intern_printf("still on %s", new_label) :
				      intern_printf("from %s to %s", old_label, new_label);
	const char *cell = cell_text(history, track);
	const char *from = level_at(track, step->figure, step->before, step->old_level);
	const char *to = level_at(track, step->figure, step->after, step->new_level);
	const char *more = count > 1 ? intern_printf("; %zu more figure%s changed with it",
						     count - 1, count > 2 ? "s" : "") :
				       "";

	return intern_printf("On %s, %s, %s %s%s: %s %s by %.0f%% (%s to %s)%s.%s",
			     day_of(run_at(track, step->after)), kernels, cell,
			     text_is(step->change, "changed") ? "" : "got ", step->change,
			     figure_name(track, step->figure),
			     change_pct(step) > 0 ? "rose" : "fell", fabs(change_pct(step)), from,
			     to, more,
			     confounded ? " The machine or the settings changed there too." : "");
}

static void add_side(const struct history *history, const struct track *track, size_t point,
		     const char *term, struct entries *entries)
{
	const char *run = run_text(run_at(track, point), history->identities);

	entries_add(entries, term,
		    intern_printf("%s; %s", side_system_text(cell_at(track, point)->row), run));
}

static void add_new_caveats(const struct track_step *found, struct strv *names)
{
	AUTO_STRV struct strv old_names = { 0 };
	AUTO_STRV struct strv new_names = { 0 };

	caveats_of_cell(cell_at(found->track, found->step->before), &old_names);
	caveats_of_cell(cell_at(found->track, found->step->after), &new_names);
	for (size_t i = 0; i < new_names.count; i++)
		if (!strv_has(&old_names, new_names.items[i]))
			strv_add_once(names, new_names.items[i]);
}

static void add_step_row(const struct history *history, const struct track_step *found,
			 struct text_table *table)
{
	const struct level_step *step = found->step;

	text_table_add(table, cell_text(history, found->track),
		       figure_name(found->track, step->figure),
		       level_at(found->track, step->figure, step->before, step->old_level),
		       level_at(found->track, step->figure, step->after, step->new_level),
		       intern_printf("%+.1f%%", change_pct(step)), step->change);
}

/* All the steps between one pair of runs. */
static void add_event(const struct history *history, const struct track_step *steps, size_t count,
		      struct document *document)
{
	const struct track *track = steps->track;
	const struct level_step *step = steps->step;
	const bool worse = text_is(step->change, "worse");
	const char *title = intern_printf("Step on %s", day_of(run_at(track, step->after)));
	struct section *section = chapter_add(document->chapters, "step", title);
	struct text_table *table = section_add_table(section, "llrrrl", true);
	AUTO_STRV struct strv changes = { 0 };
	AUTO_STRV struct strv caveats = { 0 };
	struct entries entries = { 0 };

	text_table_add(table, "Cell", "Figure", "Before", "After", "Change", "Verdict");
	section->detail = intern_printf("(job %s)", cell_at(track, 0)->table->job->name);
	for (size_t i = 0; i < count; i++) {
		add_step_row(history, &steps[i], table);
		add_other_changes(steps[i].track, steps[i].step, &changes);
		add_new_caveats(&steps[i], &caveats);
	}
	add_side(history, track, step->before, worse ? "Last good" : "Last before", &entries);
	add_side(history, track, step->after, worse ? "First bad" : "First after", &entries);
	entries_add(&entries, "Also changed",
		    changes.count ? intern_join(&changes, "; ") :
				    "nothing that was recorded of the machine or the settings");
	if (caveats.count)
		entries_add(&entries, "New caveats", intern_join(&caveats, "; "));
	section_add_list(section, ITEM_TERMS, NULL, &entries);
	if (document->findings.count < MOST_FINDINGS)
		strv_add(&document->findings, finding_of(history, steps, count, changes.count));
}

static void add_steps(const struct history *history, bool news_only, struct document *document)
{
	AUTO_FREE struct track_step *steps = NULL;
	size_t count = 0;

	for_each(track, history->tracks)
		for (size_t i = 0; i < track->step_count; i++)
			if (!news_only || track->steps[i].news)
				*ARRAY_PUSH(steps, count) =
					(struct track_step){ track, &track->steps[i] };
	if (count)
		qsort(steps, count, sizeof(*steps), by_recency);
	document_add(document, NULL);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && by_event(&steps[first], &steps[end]) == 0)
			end++;
		add_event(history, &steps[first], end - first, document);
	}
}

/* A row for each stretch of runs at one level. */
static void add_levels(const struct history *history, const struct track *track, size_t figure,
		       struct text_table *table)
{
	const double *levels = track->levels[figure];

	for (size_t first = 0, end = 0; first < track->points.count; first = end) {
		size_t last = first;
		size_t least;
		size_t most;
		size_t runs = 0;

		while (isnan(levels[first]) && first + 1 < track->points.count)
			last = ++first;
		for (end = least = most = first;
		     end < track->points.count &&
		     (isnan(levels[end]) || levels[end] == levels[first]);
		     end++) {
			if (isnan(levels[end]))
				continue;
			runs++;
			last = end;
			if (track_value(track, figure, end) < track_value(track, figure, least))
				least = end;
			if (track_value(track, figure, end) > track_value(track, figure, most))
				most = end;
		}
		if (runs || !figure)
			text_table_add(
				table, name_of(history, track), figure_name(track, figure),
				day_of(run_at(track, first)), day_of(run_at(track, last)),
				intern_printf("%zu", runs),
				level_at(track, figure, last, levels[first]),
				level_at(track, figure, least, track_value(track, figure, least)),
				level_at(track, figure, most, track_value(track, figure, most)));
	}
}

static void add_chart(const struct history *history, const struct track *track, size_t figure,
		      struct section *section)
{
	const char *title =
		intern_printf("%s on %s", figure_name(track, figure), name_of(history, track));
	const double scale = scale_of(track, figure);
	struct chart *chart = NULL;

	for (size_t i = 0; i < track->points.count; i++) {
		struct chart_row *row;

		if (isnan(track->levels[figure][i]))
			continue;
		chart = chart ? chart : section_add_chart(section, CHART_HISTORY, title);
		chart->panel = true;
		row = chart_add_row(chart, day_of(run_at(track, i)), figure);
		row->detail = cell_at(track, i)->row->kernel->label;
		chart_row_add(row, figure, track_value(track, figure, i) * scale);
		chart_row_add(row, figure, track->levels[figure][i] * scale);
	}
}

static bool is_of_block(const struct track *track, const struct track *first, bool same_load)
{
	const struct cell *a = cell_at(track, 0);
	const struct cell *b = cell_at(first, 0);

	return text_is(a->table->job->name, b->table->job->name) &&
	       (!same_load || text_is(a->block->load->name, b->block->load->name));
}

static bool is_first(const struct history *history, const struct track *track, bool of_load)
{
	for_each(other, history->tracks)
		if (is_of_block(track, other, of_load))
			return other == track;
	return false;
}

static void add_load(const struct history *history, const struct track *first, enum medium medium,
		     struct chapter *chapter)
{
	struct section *section =
		chapter_add(chapter, "load", cell_at(first, 0)->block->load->name);
	struct text_table *table;
	size_t figures = 0;

	for_each(track, history->tracks)
		figures = max_u64(figures, track->figures.count);
	for (size_t figure = 0; figure < figures && medium == MEDIUM_PAGE; figure++)
		for_each(track, history->tracks)
			if (figure < track->figures.count && is_of_block(track, first, true))
				add_chart(history, track, figure, section);
	table = section_add_table(section, "llllrrrr", true);
	text_table_add(table, "Row", "Figure", "From", "To", "Runs", "Level", "Least", "Most");
	for (size_t figure = 0; figure < figures; figure++)
		for_each(track, history->tracks)
			if (figure < track->figures.count && is_of_block(track, first, true))
				add_levels(history, track, figure, table);
}

static void add_job(const struct history *history, const struct track *first, enum medium medium,
		    struct document *document)
{
	const char *job = cell_at(first, 0)->table->job->name;
	struct chapter *chapter = document_add(document, job);

	chapter->subject = intern_printf("Job: %s", job);
	for_each(track, history->tracks)
		if (is_of_block(track, first, false) && is_first(history, track, true))
			add_load(history, track, medium, chapter);
}

static void add_notes(const struct history *history, struct chapter *chapter)
{
	struct section *section = chapter_add_evident(chapter, "notes", "Caveats");
	AUTO_STRV struct strv names = { 0 };
	struct entries entries = { 0 };

	for_each(track, history->tracks)
		caveats_of_cell(cell_at(track, track->points.count - 1), &names);
	if (names.count)
		entries_add(
			&entries, NULL,
			intern_printf(
				"the latest runs have caveats: %s. \"contest report\" explains.",
				intern_join(&names, "; ")));
	section_add_list(section, ITEM_LIST, NOTE_PREFIX, &entries);
	section_add(
		section, ITEM_HINT,
		intern_printf("A step is a lasting change of at least %g%%, beyond the noise "
			      "between runs. It takes at least two runs to show, and noise may put "
			      "it one run early or late. Level: the geometric mean of the runs "
			      "between steps, without wild ones. To find the commit, give the last "
			      "good and the first bad kernel to git bisect, with %s.",
			      100 * history->threshold,
			      text_intern_taken(program_script_name("bisect"))));
}

/* A cell that keeps failing may have no figure that could step. */
static void add_failing(const struct history *history, struct strv *findings)
{
	for_each(track, history->tracks) {
		const char *cell = cell_text(history, track);
		const size_t first = track_failing_since(track);

		if (first < track->points.count)
			strv_addf(findings, "Since %s, %s has %s run.",
				  day_of(run_at(track, first)), cell,
				  cell_at(track, track->points.count - 1)->timed_out ?
					  "timed out in every" :
					  "had no good sample in any");
	}
}

struct document document_of_history(const struct history *history, bool news_only,
				    enum medium medium)
{
	const char *first = day_of(history->runs.items[0]->runs[0]);
	const char *last = day_of(history->runs.items[history->runs.count - 1]->runs[0]);
	struct document document = { 0 };
	size_t longest = 0;

	strv_addf(&document.titles, "history from %s to %s", first, last);
	document.byline = intern_printf("%zu run%s", history->runs.count,
					history->runs.count == 1 ? "" : "s");
	add_steps(history, news_only, &document);
	add_failing(history, &document.findings);
	for_each(track, history->tracks) {
		longest = max_u64(longest, track->points.count);
		if (!news_only && is_first(history, track, false))
			add_job(history, track, medium, &document);
	}
	if (longest < FEWEST_FOR_CHANGEPOINT)
		strv_addf(&document.findings,
			  "It takes at least %d runs of a cell to find a step; \"contest compare\" "
			  "sets two against each other.",
			  FEWEST_FOR_CHANGEPOINT);
	else if (!document.findings.count)
		strv_addf(&document.findings, "No step was found in %zu runs from %s to %s.",
			  history->runs.count, first, last);
	add_notes(history, document_add(&document, NULL));
	return document;
}
