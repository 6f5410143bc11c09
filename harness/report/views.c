/* A job's own figures. The shape of each view in its header chooses the table and the chart. */
#include "harness/report/columns.h"

#include "harness/report/parts.h"
#include "harness/stats/differences.h"
#include "lib/util/intern.h"
#include <stdlib.h>

#define NOISY_SHARE 0.15
#define MOST_DECIMALS 9
#define MOST_POSTED_FIGURES 128
#define MOST_FIGURES_ACROSS 6
#define NOISY_LEGEND "~: the standard deviation between runs is over 15% of this figure."
#define DIFFERS_LEGEND "*: this figure differs from that of the first or the reference row."
/* Behind a title, in place of the two signs. */
#define UNSIGNED "  "

/* One view under one load. */
struct viewing {
	const struct page *page;
	const struct view *view;
	const struct line
		*lines; /* those of the table that has the view, and posted ones with its figures */
	size_t line_count;
	struct strv *legend;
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

	if (metric_mean_of(metric->exceeded_if, cell) > 0)
		figure = intern_printf("over %s", figure);
	return figure;
}

/* A difference that is too small for the digits shown gets no sign. */
static bool differs_from_reference(const struct line *line, const struct metric *metric,
				   const char *shown)
{
	const struct cell *cell = line->cell;

	if (cell->posted || !cell->reference || cell->reference == cell ||
	    !cells_differ(line->table, cell, cell->reference,
			  table_measure_of(line->table, metric)))
		return false;
	return !text_is(shown, metric_shown(cell->reference, metric));
}

static const char *figure_entry(const struct viewing *viewing, const struct line *line,
				const struct metric *metric)
{
	const struct cell *cell = line->cell;
	const struct metric_value found = cell_metric(cell, metric);
	const double resolution = metric->decimals ? pow(10, -decimals_of(metric)) : 0;
	const bool noisy = metric->statistic != STATISTIC_MAXIMUM &&
			   found.deviation > fmax(NOISY_SHARE * found.value, resolution);
	const char *text = metric_shown(cell, metric);
	const bool differs = differs_from_reference(line, metric, text);
	const char *signs = intern_printf("%s%s", differs ? "*" : "", noisy ? "~" : "");

	if (differs)
		strv_add_once(viewing->legend, DIFFERS_LEGEND);
	if (noisy)
		strv_add_once(viewing->legend, NOISY_LEGEND);
	if (viewing->view->shape != VIEW_AGAINST_REFERENCE || cell->posted)
		return intern_printf("%s%-2s", text, signs);
	return intern_printf("%s (%s)%-2s", text,
			     figure_shown(line_relative_metric(line, metric), 0, 2), signs);
}

static struct interval interval_of(const struct line *line, const struct metric *metric)
{
	struct interval interval = { NAN, NAN };

	if (!line->cell->posted)
		interval = estimate_interval(
			&line->cell->estimates[table_measure_of(line->table, metric)]);
	if (metric->most > 0 && interval.high > metric->most)
		interval.high = metric->most;
	return interval;
}

static const char *name_of(const struct viewing *viewing, size_t index)
{
	const struct line *line = &viewing->lines[index];

	return line->cell->posted || text_ends(line->title, NEW_ROW_MARK) ?
		       page_label(viewing->page, line) :
		       line->row->name;
}

static void add_metric_reading(struct chart_row *row, const struct line *line,
			       const struct metric *metric, double unit)
{
	if (line->cell->posted)
		chart_row_add(row, line->series, cell_metric(line->cell, metric).value / unit);
	else
		add_reading(row, line, table_measure_of(line->table, metric), unit);
}

static const char *interval_entry(const struct viewing *viewing, const struct line *line,
				  const struct metric *metric)
{
	const struct interval interval = interval_of(line, metric);

	(void)viewing;
	return intern_printf("%s" UNSIGNED, interval_shown(interval.low, interval.high,
							   digits_of(metric), decimals_of(metric)));
}

typedef const char *entry_maker(const struct viewing *viewing, const struct line *line,
				const struct metric *metric);

static void add_table(const struct viewing *viewing, const char *title, entry_maker *make,
		      struct section *section)
{
	const struct view *view = viewing->view;
	const bool across = view->shape != VIEW_ROW_PER_TARGET;
	const size_t rows = across ? view->metric_count : viewing->line_count;
	const size_t entries = across ? viewing->line_count : view->metric_count;
	struct text_table *table = section_add_table(section, "l", false);

	text_table_add(table, title);
	for (size_t x = 0; x < entries; x++) {
		const char *name = intern_printf("%s" UNSIGNED, across ? name_of(viewing, x) :
									 view->metrics[x].title);

		text_table_add_column(table, name, (struct text_column){ 0 });
	}
	for (size_t y = 0; y < rows; y++) {
		struct strv *cells = text_table_add_row(table);

		strv_add(cells, across ? view->metrics[y].title : name_of(viewing, y));
		for (size_t x = 0; x < entries; x++)
			strv_add(cells, make(viewing, &viewing->lines[across ? x : y],
					     &view->metrics[across ? y : x]));
	}
}

static bool has_intervals(const struct viewing *viewing)
{
	for (size_t i = 0; i < viewing->line_count; i++)
		for (size_t k = 0; k < viewing->view->metric_count; k++)
			if (interval_of(&viewing->lines[i], &viewing->view->metrics[k]).high > 0)
				return true;
	return false;
}

static struct extent extent_of(const struct chart *chart)
{
	struct extent extent = extent_empty();

	for (size_t i = 0; i < chart->row_count; i++)
		for (size_t k = 0; k < chart->rows[i].reading_count; k++)
			extent_add_reading(&extent, &chart->rows[i].readings[k], false);
	return extent;
}

/* Such a view's figures have unlike units, so each gets an axis, unless it never varies. */
static void add_panel(const struct viewing *viewing, const struct metric *metric,
		      struct section *section)
{
	struct chart *chart = section_add_chart(
		section, CHART_BARS, intern_printf("%s: %s", viewing->view->title, metric->title));
	struct extent extent;

	chart->panel = true;
	for (size_t i = 0; i < viewing->line_count; i++) {
		const struct line *line = &viewing->lines[i];
		struct chart_row *row =
			chart_add_row(chart, page_label(viewing->page, line), line->series);

		row->figure = metric_shown(line->cell, metric);
		add_metric_reading(row, line, metric, 1);
	}
	extent = extent_of(chart);
	if (!(extent.high > extent.low))
		section_drop_last(section);
}

/* Rows that are all their own references would be 1 throughout, so they are drawn as they are. */
static const char *references_of(const struct viewing *viewing)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < viewing->line_count; i++) {
		const struct cell *cell = viewing->lines[i].cell;

		if (viewing->view->shape == VIEW_AGAINST_REFERENCE && !cell->posted &&
		    cell->reference && cell->reference != cell)
			strv_add_once(&names,
				      viewing->lines[i].table->rows[cell->reference->row].name);
	}
	return intern_prose(&names);
}

/* Such a view's figures have one unit, and so share an axis. */
static void add_spreads(const struct viewing *viewing, struct section *section)
{
	const char *references = references_of(viewing);
	const bool relative = *references;
	struct chart *chart;

	add_series_legend(viewing->page, viewing->view->title, false, section);
	chart = section_add_chart(section, CHART_SPREADS, NULL);
	chart->rule = relative ? 1 : NAN;
	chart->unit = relative ? "×" : "";
	for (size_t k = 0; k < viewing->view->metric_count; k++) {
		const struct metric *metric = &viewing->view->metrics[k];
		struct chart_row *row = chart_add_row(chart, metric->title, NO_SERIES);

		for (size_t i = 0; i < viewing->line_count; i++) {
			const struct line *line = &viewing->lines[i];
			const struct cell *reference = line->cell->reference;
			const double unit = reference ? cell_metric(reference, metric).value : NAN;

			add_metric_reading(row, line, metric, relative ? unit : 1);
		}
	}
	chart->logarithmic = extent_of(chart).low > 0;
	chart->hint = intern_printf("%s%s%sA line runs from the lowest sample to the highest.%s",
				    relative ? "As multiples of the figures of " : "", references,
				    relative ? ". " : "",
				    chart->logarithmic ? " The scale is logarithmic." : "");
	if (!isnan(extent_of(chart).low))
		return;
	section_drop_last(section);
	section_drop_last(section);
}

static void add_charts(const struct viewing *viewing, struct section *section)
{
	if (viewing->view->shape != VIEW_ROW_PER_TARGET) {
		add_spreads(viewing, section);
		return;
	}
	for (size_t i = 0; i < viewing->view->metric_count; i++)
		add_panel(viewing, &viewing->view->metrics[i], section);
}

static bool has_figures(const struct view *view, const struct cell *cell)
{
	for (size_t i = 0; i < view->metric_count; i++)
		if (!isnan(cell_metric(cell, &view->metrics[i]).value))
			return true;
	return false;
}

/* `lines` has room for all of the group's. */
static void choose_view(struct viewing *viewing, const struct view *view, const struct group *group,
			struct line *lines)
{
	viewing->view = view;
	viewing->lines = lines;
	viewing->line_count = 0;
	for (const struct line *line = group->lines; line < group->lines + group->line_count;
	     line++)
		if (line->cell->posted ? has_figures(view, line->cell) :
					 line->table == group->lines->table)
			lines[viewing->line_count++] = *line;
}

/* CSV from elsewhere has only their names. */
static struct view view_of_posted(const struct group *group)
{
	struct view view = { "Other figures", VIEW_ROW_PER_TARGET, NULL, 0 };
	AUTO_MAP struct map seen = { 0 };

	for (const struct line *line = group->lines; line < group->lines + group->line_count;
	     line++) {
		for (size_t i = 0; line->cell->posted && i < line->cell->posted->own_count; i++) {
			const char *name = line->cell->posted->own[i].name;

			if (!column_find(name) && view.metric_count < MOST_POSTED_FIGURES &&
			    map_add(&seen, name))
				*ARRAY_PUSH(view.metrics, view.metric_count) =
					(struct metric){ .key = name,
							 .title = name,
							 .of = "",
							 .per = "",
							 .exceeded_if = "" };
		}
	}
	if (view.metric_count > MOST_FIGURES_ACROSS)
		view.shape = VIEW_COLUMN_PER_TARGET;
	return view;
}

void add_views(const struct report *report, const struct page *page, const struct group *group,
	       struct section *section, struct strv *legend)
{
	const struct table *table = group->lines[0].table;
	AUTO_FREE struct line *lines = xcalloc(group->line_count, sizeof(*lines));
	struct viewing viewing = { .page = page, .legend = legend };
	size_t first;

	if (!table->view_count) {
		const struct view posted = view_of_posted(group);

		choose_view(&viewing, &posted, group, lines);
		if (group->lines->cell->posted && posted.metric_count)
			add_table(&viewing, posted.title, figure_entry, section);
		free(posted.metrics);
	}
	for (size_t i = 0; i < table->view_count; i++) {
		choose_view(&viewing, &table->views[i], group, lines);
		if (report->medium == MEDIUM_PAGE)
			add_charts(&viewing, section);
		add_table(&viewing, viewing.view->title, figure_entry, section);
	}
	first = section->item_count;
	for (size_t i = 0; i < table->view_count && report_is_detailed(report); i++) {
		choose_view(&viewing, &table->views[i], group, lines);
		if (has_intervals(&viewing))
			add_table(&viewing, intern_printf("%s, 95%%CI", table->views[i].title),
				  interval_entry, section);
	}
	section_fold(section, first, "The intervals of these figures", report->request->explain);
}
