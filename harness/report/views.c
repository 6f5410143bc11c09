/* A job's own figures. The shape of each view in its header chooses the table and the chart. */
#include <stdlib.h>

#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "harness/stats/differences.h"
#include "lib/util/text.h"

#define NOISY_SHARE 0.15
#define MOST_DECIMALS 9
#define MOST_GIVEN_FIGURES 128
#define NOISY_LEGEND "~: the standard deviation between runs is over 15% of this figure."
/* Behind a title, in place of the two signs. */
#define UNSIGNED "  "

/* The table of one view under one load. */
struct view_table {

	const struct view *view;
	struct cells cells; /* those of the view's own table, and imported ones with its figures */
	struct section *section;
	bool brief;
};

static int decimals_of(const struct metric *metric)
{
	return (int)min_u64((uint64_t)metric->decimals, MOST_DECIMALS);
}

static int digits_of(const struct metric *metric)
{
	return metric->decimals || metric->whole ? 0 : 3;
}

const char *metric_shown(const struct cell *cell, const struct metric *metric)
{
	const char *figure = figure_shown(cell_metric(cell, metric).value, digits_of(metric),
					  decimals_of(metric));

	if (cell_mean_named(cell, metric->exceeded_if) > 0)
		figure = intern_printf("over %s", figure);
	return figure;
}

/* A difference that is too small for the digits shown gets no sign. */
static bool differs_from_reference(const struct cell *cell, const struct metric *metric,
				   const char *shown)
{
	return cell->reference && cell->reference != cell &&
	       cells_differ(cell, cell->reference, table_measure_of(cell->table, metric)) &&
	       !text_is(shown, metric_shown(cell->reference, metric));
}

static const char *reference_title(const struct cell *cell)
{
	if (cell->table->reference_named)
		return "its reference row";
	return *cell->row->job->varied ? "the first row with the same job" : cell->reference->title;
}

static const char *figure_entry(const struct view_table *own, const struct cell *cell,
				const struct metric *metric)
{
	const struct metric_value found = cell_metric(cell, metric);
	const double resolution = metric->decimals ? pow(10, -decimals_of(metric)) : 0;
	const bool noisy = metric->statistic != STATISTIC_MAXIMUM &&
			   found.deviation > fmax(NOISY_SHARE * found.value, resolution);
	const char *text = metric_shown(cell, metric);
	const bool differs = differs_from_reference(cell, metric, text);
	const char *signs = intern_printf("%s%s", differs ? "*" : "", noisy ? "~" : "");

	if (differs)
		strv_add_once(&own->section->legend,
			      intern_printf("*: beyond noise, this figure differs from that of %s.",
					    reference_title(cell)));
	if (noisy)
		strv_add_once(&own->section->legend, NOISY_LEGEND);
	if (own->view->shape != VIEW_AGAINST_REFERENCE || !cell->sample_count || own->brief)
		return intern_printf("%s%-2s", text, signs);
	return intern_printf("%s (%s)%-2s", text,
			     figure_shown(cell_relative_metric(cell, metric), 0, 2), signs);
}

static const char *interval_entry(const struct cell *cell, const struct metric *metric)
{
	const struct interval interval =
		!cell->sample_count ? (struct interval){ NAN, NAN } :
				      cell_interval(cell, table_measure_of(cell->table, metric));

	return intern_printf("%s" UNSIGNED, interval_shown(interval.low, interval.high,
							   digits_of(metric), decimals_of(metric)));
}

/* A table of the view's figures, or one of their intervals unless none is known. */
static void add_table(const struct view_table *own, bool intervals)
{
	const struct view *view = own->view;
	const bool across = view->shape != VIEW_ROW_PER_TARGET;
	const size_t rows = across ? view->metric_count : own->cells.count;
	const size_t entries = across ? own->cells.count : view->metric_count;
	struct text_table *out = section_add_table(own->section, "l", false);
	bool known = !intervals;

	text_table_add(out, intern_printf("%s%s", view->title, intervals ? ", 95%CI" : ""));
	for (size_t x = 0; x < entries; x++) {
		const char *name = across ? own->cells.items[x]->label : view->metrics[x].title;

		text_table_add_column(out, intern_printf("%s" UNSIGNED, name),
				      (struct text_column){ 0 });
	}
	for (size_t y = 0; y < rows; y++) {
		struct strv *texts = text_table_add_row(out);

		strv_add(texts, across ? view->metrics[y].title : own->cells.items[y]->label);
		for (size_t x = 0; x < entries; x++) {
			const struct cell *cell = own->cells.items[across ? x : y];
			const struct metric *metric = &view->metrics[across ? y : x];

			strv_add(texts, intervals ? interval_entry(cell, metric) :
						    figure_entry(own, cell, metric));
			known = known || !text_starts(texts->items[x + 1], UNKNOWN_SHOWN);
		}
	}
	if (!known)
		section_drop_last(own->section);
}

/* A cell without samples has no dots to draw, and its table may lack the metric. */
static void add_metric_reading(struct chart_row *row, const struct cell *cell,
			       const struct metric *metric)
{
	if (!cell->sample_count)
		chart_row_add(row, cell->series, cell_metric(cell, metric).value);
	else
		add_reading(row, cell, table_measure_of(cell->table, metric));
}

/* Where a view's figures have unlike units, each gets an axis, unless all rows agree in it. */
static void add_panel(const struct view_table *own, const struct metric *metric)
{
	struct chart *chart = section_add_chart(
		own->section, CHART_BARS, intern_printf("%s: %s", own->view->title, metric->title));
	bool varies = false;

	chart->panel = true;
	for_each(cell, own->cells) {
		struct chart_row *row = chart_add_row(chart, cell->label, cell->series);

		row->figure = metric_shown(cell, metric);
		varies = varies || !text_is(row->figure, chart->rows->figure);
		add_metric_reading(row, cell, metric);
	}
	if (!varies)
		section_drop_last(own->section);
}

/* Where a view's figures have one unit, they share an axis. */
static void add_spreads(const struct view_table *own)
{
	struct range range = EMPTY_RANGE;
	struct chart *chart = section_add_chart(own->section, CHART_LEGEND, own->view->title);

	for_each(cell, own->cells.items[0]->table->host->series)
		chart_add_row(chart, cell->label, cell->series);
	chart = section_add_chart(own->section, CHART_SPREADS, NULL);
	chart->rule = NAN;

	for (size_t k = 0; k < own->view->metric_count; k++) {
		const struct metric *metric = &own->view->metrics[k];
		struct chart_row *row = chart_add_row(chart, metric->title, NO_SERIES);

		for (size_t i = 0; i < own->cells.count; i++) {
			add_metric_reading(row, own->cells.items[i], metric);
			range_add_reading(&range, &row->readings[i], false);
		}
	}
	chart->logarithmic = range.low > 0;
	chart->hint = intern_printf("A line runs from the lowest sample to the highest.%s",
				    chart->logarithmic ? " The scale is logarithmic." : "");
}

static bool has_figures(const struct view *view, const struct cell *cell)
{
	for (size_t i = 0; i < view->metric_count; i++)
		if (!isnan(cell_metric(cell, &view->metrics[i]).value))
			return true;
	return false;
}

/* Takes the block's cells that belong in the view. Returns whether any has a figure of it. */
static bool choose_view(struct view_table *own, const struct view *view, const struct block *block)
{
	bool known = false;

	own->view = view;
	own->cells.count = 0;
	for_each(cell, block->shown) {
		const bool has = has_figures(view, cell);

		if (!(cell->sample_count ? cell->table == block->table : has) ||
		    (own->brief && row_is_other(cell->row)))
			continue;
		own->cells.items[own->cells.count++] = cell;
		known = known || has;
	}
	return known;
}

/* A CSV file from elsewhere gives its figures no more than names. */
static void add_given_figures(struct view_table own, const struct block *block)
{
	AUTO_STRV struct strv given = { 0 };
	AUTO_STRV struct strv names = { 0 };
	struct view view;

	for_each(cell, block->shown)
		cell_given_names(cell, &given);
	for_each(name, given)
		if (!column_find(name) && names.count < MOST_GIVEN_FIGURES)
			strv_add_once(&names, name);
	view = view_of_names("Other figures", &names);
	if (choose_view(&own, &view, block))
		add_table(&own, false);
	free(view.metrics);
}

/*
 * The short report has the job's main view, or else its first. If that only counts things, the
 * others take its place, but only in a run that was made for them: one without loads or --vary.
 */
static bool is_in_brief(const struct table *table, const struct view *view)
{
	if (table->main_view)
		return view == table->main_view;
	if (table->views->metric_count && measure_direction(table, MEASURE_METRICS))
		return view == table->views;
	return view != table->views && !table_load_count(table->host) &&
	       !table->plan->varied_keys.count;
}

void add_views(const struct report *report, const struct block *block, struct section *section)
{
	const struct table *table = block->table;
	const struct view *const end = table->views + table->view_count;
	AUTO_FREE struct cell **room = xcalloc(block->shown.count, sizeof(struct cell *));
	struct view_table own = { .cells.items = room, .section = section, .brief = report->brief };
	size_t first;

	if (!table->view_count && !block->own.items[0]->sample_count)
		add_given_figures(own, block);
	for (const struct view *view = table->views; view < end; view++) {
		const bool known = choose_view(&own, view, block);
		const bool charted = known && report->medium == MEDIUM_PAGE;

		if (charted && view->shape != VIEW_ROW_PER_TARGET)
			add_spreads(&own);
		for (size_t i = 0;
		     charted && view->shape == VIEW_ROW_PER_TARGET && i < view->metric_count; i++)
			add_panel(&own, &view->metrics[i]);
		if (!report->brief || (known && is_in_brief(table, view)))
			add_table(&own, false);
	}
	first = section->item_count;
	for (const struct view *view = table->views; view < end; view++)
		if (!report->brief && choose_view(&own, view, block))
			add_table(&own, true);
	section_fold(section, first, "The intervals of these figures", report->request->details);
}
