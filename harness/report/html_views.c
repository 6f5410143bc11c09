/* A job's own figures. The shape of each view in its header (lib/metric.h) chooses the chart. */
#include <math.h>
#include <string.h>

#include "harness/report/html_parts.h"
#include "harness/report/views.h"
#include "harness/stats/metrics.h"
#include "lib/metric.h"
#include "lib/text.h"

/* One view under one load. */
struct viewing {
	const struct html_page *html;
	const json_t *view;
	const json_t *metrics;
	const struct line *lines; /* those of the table that has the view */
	size_t line_count;
	const struct cell *reference; /* NULL unless the chart is of multiples of its figures */
	bool noisy;
	FILE *out;
};

static bool has_shape(const struct viewing *viewing, enum view_shape shape)
{
	return text_is(get_text(viewing->view, "shape"), view_shape_names[shape]);
}

/* One for each line. */
static struct reading *readings_of(const struct viewing *viewing, const json_t *metric)
{
	struct reading *readings = xcalloc(viewing->line_count, sizeof(*readings));
	const double unit =
		viewing->reference ? metric_value_of(metric, viewing->reference).value : 1;

	for (size_t i = 0; i < viewing->line_count; i++)
		readings[i] = reading_of_metric(viewing->lines[i].cell,
						html_series_of(viewing->html, &viewing->lines[i]),
						metric, unit);
	return readings;
}

static void extend(const struct viewing *viewing, const json_t *metric, struct extent *extent)
{
	AUTO_FREE struct reading *readings = readings_of(viewing, metric);

	for (size_t i = 0; i < viewing->line_count; i++)
		reading_extend(&readings[i], false, extent);
}

static char *entry_of(struct viewing *viewing, const struct line *line, const json_t *metric)
{
	char *entry = views_entry(viewing->html->report, viewing->view, line, metric);

	viewing->noisy |= strchr(entry, '~') != NULL;
	return entry;
}

static void print_bars(struct viewing *viewing, const json_t *metric, struct extent extent)
{
	const struct chart chart = { .out = viewing->out,
				     .axis = axis_linear(extent),
				     .compact = true };
	AUTO_FREE struct reading *readings = readings_of(viewing, metric);

	fputs("<figure>", viewing->out);
	html_element(viewing->out, "figcaption", get_text(metric, "title"));
	chart_begin(&chart);
	for (size_t i = 0; i < viewing->line_count; i++) {
		struct chart_label label = html_label_of(viewing->html, &viewing->lines[i]);
		AUTO_FREE char *entry = entry_of(viewing, &viewing->lines[i], metric);

		label.figure = entry;
		chart_bar(&chart, &label, &readings[i]);
	}
	chart_end(&chart);
	fputs("</figure>\n", viewing->out);
}

/* Such a view's figures have unlike units, so each gets an axis, unless it never varies. */
static void print_panels(struct viewing *viewing)
{
	const json_t *metric;
	bool any = false;
	size_t i;

	json_array_foreach(viewing->metrics, i, metric) {
		struct extent extent = extent_empty();

		extend(viewing, metric, &extent);
		if (!(extent.high > extent.low))
			continue;
		if (!any)
			fputs("<p class=hint>Each panel has its own scale, from zero. Each dot is "
			      "one "
			      "sample.</p><div class=panels>\n",
			      viewing->out);
		any = true;
		print_bars(viewing, metric, extent);
	}
	fputs(any ? "</div>\n" : "", viewing->out);
}

static void print_spreads_hint(const struct viewing *viewing, bool logarithmic)
{
	AUTO_FREE char *multiples = xstrdup("");

	for (size_t i = 0; i < viewing->line_count; i++)
		if (viewing->lines[i].cell == viewing->reference)
			text_replace(
				&multiples,
				xprintf("As multiples of the figure for %s. ",
					html_label_of(viewing->html, &viewing->lines[i]).name));
	html_elementf(viewing->out, "p class=hint",
		      "%sA line runs from the lowest sample to the highest.%s", multiples,
		      logarithmic ? " The scale is logarithmic." : "");
}

/* Such a view's figures have one unit, and so share an axis. */
static void print_spreads(struct viewing *viewing)
{
	struct chart chart = { .out = viewing->out,
			       .rule = viewing->reference ? 1 : (double)NAN,
			       .unit = viewing->reference ? "×" : "" };
	struct extent extent = extent_empty();
	const json_t *metric;
	size_t i;

	json_array_foreach(viewing->metrics, i, metric)
		extend(viewing, metric, &extent);
	if (isnan(extent.low))
		return;
	chart.axis = extent.low > 0 ? axis_logarithmic(extent) : axis_linear(extent);
	print_spreads_hint(viewing, chart.axis.logarithmic);
	html_series_legend(viewing->html, false, viewing->out);
	chart_begin(&chart);
	chart_ruler(&chart);
	json_array_foreach(viewing->metrics, i, metric) {
		const struct chart_label label = { .name = get_text(metric, "title"),
						   .series = NO_SERIES };
		AUTO_FREE struct reading *readings = readings_of(viewing, metric);

		chart_spreads(&chart, &label, readings, viewing->line_count);
	}
	chart_ruler(&chart);
	chart_end(&chart);
}

/* Index 0 is that of the titles, in both directions. */
static char *text_at(struct viewing *viewing, size_t line_index, size_t metric_index)
{
	const json_t *metric = json_array_get(viewing->metrics, metric_index - 1);
	const struct line *line = line_index ? &viewing->lines[line_index - 1] : NULL;

	if (line && metric)
		return entry_of(viewing, line, metric);
	return xstrdup(line ? html_label_of(viewing->html, line).name : get_text(metric, "title"));
}

static void print_table(struct viewing *viewing)
{
	const bool across = !has_shape(viewing, VIEW_ROW_PER_TARGET);
	const size_t metrics = json_array_size(viewing->metrics);

	fputs("<div class=scroll><table class=figures>\n", viewing->out);
	for (size_t y = 0; y <= (across ? metrics : viewing->line_count); y++) {
		AUTO_STRV struct strv cells = { 0 };

		for (size_t x = 0; x <= (across ? viewing->line_count : metrics); x++)
			strv_take(&cells, text_at(viewing, across ? x : y, across ? y : x));
		html_table_row(viewing->out, &cells, y == 0);
	}
	fputs("</table></div>\n", viewing->out);
}

static void print_marked(const struct viewing *viewing, const json_t *metric)
{
	AUTO_STRV struct strv names = { 0 };
	AUTO_FREE char *joined = NULL;

	for (size_t i = 0; i < viewing->line_count; i++)
		if (metric_marks(metric, viewing->lines[i].cell))
			strv_add(&names, html_label_of(viewing->html, &viewing->lines[i]).name);
	joined = strv_join(&names, ", ");
	if (names.count)
		html_elementf(viewing->out, "p class=caution", "%s (%s): %s",
			      get_text(metric, "mark"), joined, get_text(metric, "explanation"));
}

static void print_view(struct viewing *viewing)
{
	const json_t *metric;
	size_t i;

	viewing->noisy = false;
	viewing->metrics = json_object_get(viewing->view, "metrics");
	/* A lone row would be 1 throughout, so it is drawn as it is. */
	viewing->reference = has_shape(viewing, VIEW_AGAINST_REFERENCE) && viewing->line_count > 1 ?
				     views_reference(viewing->html->report, viewing->lines) :
				     NULL;
	html_element(viewing->out, "h3", get_text(viewing->view, "title"));
	json_array_foreach(viewing->metrics, i, metric)
		print_marked(viewing, metric);
	if (has_shape(viewing, VIEW_ROW_PER_TARGET))
		print_panels(viewing);
	else
		print_spreads(viewing);
	print_table(viewing);
	if (viewing->noisy)
		html_elementf(viewing->out, "p class=hint", "%.*s", (int)strlen(VIEWS_LEGEND) - 1,
			      VIEWS_LEGEND);
}

void html_views(const struct html_page *html, FILE *out)
{
	const struct table *table = html->page->tables[0];
	const bool folded = html->page->section_count > 1;

	if (!json_array_size(table_views(table)))
		return;
	for_each_section(section, html->page) {
		AUTO_FREE struct line *lines = NULL;
		struct viewing viewing = { .html = html, .out = out };
		size_t i;

		for_each_line(line, section)
			if (line->table == table)
				*ARRAY_PUSH(lines, viewing.line_count) = *line;
		if (!lines)
			continue;
		viewing.lines = lines;
		if (folded)
			html_fold_begin(section, section == html->page->sections, out);
		json_array_foreach(table_views(table), i, viewing.view)
			print_view(&viewing);
		fputs(folded ? "</details>\n" : "", out);
	}
}
