/* What the job lost against what the load got done: a picture for each load. */
#include <math.h>
#include <string.h>

#include "harness/format/html/chart_scatter.h"
#include "harness/format/html/parts.h"

#define ROOM_FOR_NAMES 1.15

static bool needs_numbers(const struct html_page *html)
{
	for (size_t i = 0; i < html->series_count; i++)
		if (strlen(html->series[i].name) > SCATTER_NAME_BYTES)
			return true;
	return html->series_count > SVG_MARKERS;
}

/* A posted row has no rate, but the two figures that make it. */
static double rate_of(const struct cell *cell)
{
	return cell->posted ? cell->figures.loads / cell->figures.time_s :
			      cell->figures.loads_per_s;
}

static bool has_place(const struct section *section, const struct cell *cell)
{
	return !block_is_baseline(section->block) && isfinite(cell->figures.ratio) &&
	       cell->figures.ratio > 0 && isfinite(rate_of(cell));
}

/* A load such as cacherun does nothing that could be counted. */
static bool has_work(const struct section *section, const struct table *table)
{
	for_each_line(line, section) {
		if (line->table == table && has_place(section, line->cell) &&
		    rate_of(line->cell) > 0)
			return true;
	}
	return false;
}

static struct scatter_point point_of(const struct html_page *html, const struct line *line)
{
	const size_t series = html_series_of(html, line);
	struct scatter_point point = { .y = reading_of_ratio(line->cell, series),
				       .x = rate_of(line->cell) };

	if (needs_numbers(html))
		snprintf(point.name.text, sizeof(point.name.text), "%zu", series + 1);
	else
		snprintf(point.name.text, sizeof(point.name.text), "%s", html->series[series].name);
	return point;
}

/* One for each table: another source's pass may be of another size. */
static void print_panel(const struct html_page *html, const struct section *section,
			const struct table *table, const struct axis *ratios, FILE *out)
{
	AUTO_FREE struct scatter_point *points = NULL;
	AUTO_FREE char *label = html_load_label(html, section);
	AUTO_FREE char *missing = NULL;
	AUTO_STRV struct strv unknown = { 0 };
	struct extent extent = extent_empty();
	struct axis rates;
	size_t count = 0;

	for_each_line(line, section) {
		if (line->table == table && has_place(section, line->cell)) {
			*ARRAY_PUSH(points, count) = point_of(html, line);
			extent_add(&extent, rate_of(line->cell));
		} else if (line->table == table) {
			strv_add(&unknown, html_label_of(html, line).name);
		}
	}
	extent.high *= ROOM_FOR_NAMES;
	rates = axis_linear(extent);
	fputs("<figure>", out);
	html_element(out, "figcaption", label);
	scatter_print(out, points, count, &rates, "passes of the load per second", ratios, "Ratio");
	missing = strv_join_prose(&unknown);
	if (unknown.count)
		html_elementf(out, "p class=hint", "Unknown: %s.", missing);
	fputs("</figure>\n", out);
}

void html_tradeoff(const struct html_page *html, FILE *out)
{
	const struct page *page = html->page;
	struct extent extent = extent_empty();
	struct axis ratios;

	for_each_section(section, page) {
		for_each_line(line, section) {
			const struct reading reading = reading_of_ratio(line->cell, 0);

			if (has_place(section, line->cell) && has_work(section, line->table))
				reading_extend(&reading, true, &extent);
		}
	}
	if (isnan(extent.low))
		return;
	extent_add(&extent, 1);
	ratios = axis_logarithmic(extent);
	html_element(
		out, "p class=hint",
		"A fast job may only mean a starved load. The best place is the lower right, "
		"where the job is slowed least and the load gets most done. An upright line is "
		"the Ratio's 95% interval, as far as the chart reaches.");
	html_series_legend(html, needs_numbers(html), out);
	fputs("<div class=\"panels scatters\">\n", out);
	for_each_section(section, page) {
		for (size_t i = 0; i < page->table_count; i++)
			if (has_work(section, page->tables[i]))
				print_panel(html, section, page->tables[i], &ratios, out);
	}
	fputs("</div>\n", out);
}
