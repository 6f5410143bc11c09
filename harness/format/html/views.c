/* A job's own figures. The shape of each view in its header (lib/workload/metric.h) chooses the
 * chart. */
#include <math.h>

#include "harness/format/html/parts.h"
#include "harness/report/views.h"
#include "harness/stats/metrics.h"

/* One view under one load. */
struct viewing {
	const struct html_page *html;
	const json_t *view;
	const json_t *metrics;
	const struct line *lines; /* those of the table that has the view */
	size_t line_count;
	const struct sheet *sheet; /* the same figures in digits */
	bool relative; /* the chart is of multiples of each line's reference */
	FILE *out;
};

/* One for each line. */
static struct reading *readings_of(const struct viewing *viewing, const json_t *metric)
{
	struct reading *readings = xcalloc(viewing->line_count, sizeof(*readings));

	for (size_t i = 0; i < viewing->line_count; i++) {
		const struct line *line = &viewing->lines[i];
		double unit = 1;

		if (viewing->relative)
			unit = line->cell->reference ?
				       metric_value_of(metric, line->cell->reference).value :
				       (double)NAN;
		readings[i] = reading_of_metric(line->cell, html_series_of(viewing->html, line),
						metric, unit);
	}
	return readings;
}

static void extend(const struct viewing *viewing, const json_t *metric, struct extent *extent)
{
	AUTO_FREE struct reading *readings = readings_of(viewing, metric);

	for (size_t i = 0; i < viewing->line_count; i++)
		reading_extend(&readings[i], false, extent);
}

static void print_bars(const struct viewing *viewing, size_t index, struct extent extent)
{
	const json_t *metric = json_array_get(viewing->metrics, index);
	const struct chart chart = { .out = viewing->out,
				     .axis = axis_linear(extent),
				     .compact = true };
	AUTO_FREE struct reading *readings = readings_of(viewing, metric);

	fputs("<figure>", viewing->out);
	html_element(viewing->out, "figcaption", get_text(metric, "title"));
	chart_begin(&chart);
	for (size_t i = 0; i < viewing->line_count; i++) {
		struct chart_label label = html_label_of(viewing->html, &viewing->lines[i]);

		label.figure = viewing->sheet->rows[i + 1].items[index + 1];
		chart_bar(&chart, &label, &readings[i]);
	}
	chart_end(&chart);
	fputs("</figure>\n", viewing->out);
}

/* Such a view's figures have unlike units, so each gets an axis, unless it never varies. */
static void print_panels(const struct viewing *viewing)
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
		print_bars(viewing, i, extent);
	}
	fputs(any ? "</div>\n" : "", viewing->out);
}

static void print_spreads_hint(const struct viewing *viewing, bool logarithmic)
{
	AUTO_STRV struct strv references = { 0 };
	AUTO_FREE char *joined = NULL;

	for (const struct line *line = viewing->lines; line < viewing->lines + viewing->line_count;
	     line++)
		if (viewing->relative && line->cell->reference)
			strv_add_once(&references,
				      row_names_at(line->names, line->cell->reference->row));
	joined = strv_join_prose(&references);
	html_elementf(viewing->out, "p class=hint",
		      "%s%s%sA line runs from the lowest sample to the highest.%s",
		      *joined ? "As multiples of the figures of " : "", joined, *joined ? ". " : "",
		      logarithmic ? " The scale is logarithmic." : "");
}

/* Such a view's figures have one unit, and so share an axis. */
static void print_spreads(const struct viewing *viewing)
{
	struct chart chart = { .out = viewing->out,
			       .rule = viewing->relative ? 1 : (double)NAN,
			       .unit = viewing->relative ? "×" : "" };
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

/* Rows that are all their own references would be 1 throughout, so they are drawn as they are. */
static bool is_relative(const struct viewing *viewing)
{
	for (const struct line *line = viewing->lines; line < viewing->lines + viewing->line_count;
	     line++)
		if (line->cell->reference && line->cell->reference != line->cell)
			return view_has_shape(viewing->view, VIEW_AGAINST_REFERENCE);
	return false;
}

static void print_view(struct viewing *viewing)
{
	viewing->metrics = json_object_get(viewing->view, "metrics");
	viewing->relative = is_relative(viewing);
	html_element(viewing->out, "h3", get_text(viewing->view, "title"));
	html_elements(viewing->out, "p class=caution", &viewing->sheet->notes);
	if (view_has_shape(viewing->view, VIEW_ROW_PER_TARGET))
		print_panels(viewing);
	else
		print_spreads(viewing);
	html_sheet(viewing->out, viewing->sheet);
}

static void print_section(const struct html_page *html, const struct section *section, FILE *out)
{
	const struct table *table = section->lines[0].table;
	const bool folded = html->page->section_count > 1;
	struct viewing viewing = { .html = html, .lines = section->lines, .out = out };
	AUTO_SHEETS struct sheets sheets = { 0 };
	const bool noisy = views_add_sheets(section, &sheets);

	if (!sheets.count)
		return;
	while (viewing.line_count < section->line_count &&
	       section->lines[viewing.line_count].table == table)
		viewing.line_count++;
	if (folded)
		html_fold_begin(section, section == html->page->sections, out);
	if (noisy)
		html_element(out, "p class=hint", VIEWS_SENTENCE);
	for (size_t i = 0; i < sheets.count; i++) {
		viewing.view = json_array_get(table_views(table), i);
		viewing.sheet = &sheets.items[i];
		print_view(&viewing);
	}
	fputs(folded ? "</details>\n" : "", out);
}

void html_views(const struct html_page *html, FILE *out)
{
	for_each_section(section, html->page)
		print_section(html, section, out);
}
