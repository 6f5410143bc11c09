/* Every Ratio at a glance. The shades differ in lightness, and are the same in every report. */
#include <math.h>

#include "harness/format/html/parts.h"

/* The Ratios at which the next shade begins. */
static const double steps[] = { 1.1, 1.25, 1.5, 2, 3, 5 };

/* Of the Ratio as it is printed, so that shade and digits agree. */
static size_t shade_of(double ratio)
{
	size_t shade = 0;

	while (shade < COUNT_OF(steps) && round(ratio * 100) / 100 >= steps[shade])
		shade++;
	return shade;
}

static void print_cell(const struct cell *cell, bool baseline, FILE *out)
{
	const struct figures *figures = &cell->figures;
	const double value = baseline ? figures->time_s : figures->ratio;
	const double low = baseline ? figures->time_lo_s : figures->ratio_lo;
	AUTO_FREE char *figure = figure_shown(value, baseline ? 3 : 0, 2);
	AUTO_FREE char *interval =
		baseline ? time_interval_shown(figures) : interval_shown(low, figures->ratio_hi);

	/* Old mails have a Ratio of 0 where the job failed, which must not look like the best. */
	if (!(isfinite(value) && value > 0)) {
		fprintf(out, "<td class=absent><b>%s</b>", figure);
	} else if (baseline) {
		fprintf(out, "<td class=base><b>%s s</b>", figure);
	} else {
		fprintf(out, "<td class=h%zu><b>%s×</b>", shade_of(value), figure);
	}
	if (isfinite(low))
		html_element(out, "small", interval);
	if (figures->failed)
		html_elementf(out, "small", "%u void", figures->failed);
	fputs("</td>", out);
}

static void print_cells(const struct html_page *html, size_t series, bool baseline, FILE *out)
{
	for_each_section(section, html->page) {
		const struct cell *cell = NULL;

		if (block_is_baseline(section->block) != baseline)
			continue;
		for_each_line(line, section) {
			if (!cell && html_series_of(html, line) == series)
				cell = line->cell;
		}
		if (cell)
			print_cell(cell, baseline, out);
		else
			fputs("<td class=absent><small>no figure</small></td>", out);
	}
}

static void print_titles(const struct html_page *html, bool baseline, FILE *out)
{
	for_each_section(section, html->page) {
		AUTO_FREE char *label = html_load_label(html, section);

		if (block_is_baseline(section->block) == baseline)
			html_element(out, "th scope=col", label);
	}
}

static void print_scale(FILE *out)
{
	fprintf(out, "<p class=scale><span class=h0>&lt; %g</span>", steps[0]);
	for (size_t i = 0; i < COUNT_OF(steps); i++)
		fprintf(out, "<span class=h%zu>≥ %g</span>", i + 1, steps[i]);
	fputs("</p>\n", out);
}

void html_heat_map(const struct html_page *html, FILE *out)
{
	size_t loaded = 0;

	for_each_section(section, html->page)
		loaded += block_is_baseline(section->block) ? 0 : section->line_count;
	if (loaded < 2)
		return;
	html_element(out, "p class=hint",
		     "How many times as long the job takes under each load as with none. Lower is "
		     "better. The small figures are 95% intervals, where there are any.");
	fputs("<div class=scroll><table class=heat><thead><tr>", out);
	html_element(out, "th scope=col", page_rows_title(html->page));
	print_titles(html, true, out);
	print_titles(html, false, out);
	fputs("</tr></thead><tbody>\n", out);
	for (size_t i = 0; i < html->series_count; i++) {
		if (row_is_other(&html->series[i].table->rows[html->series[i].row]))
			continue;
		fputs("<tr>", out);
		html_element(out, "th scope=row", html->series[i].name);
		print_cells(html, i, true, out);
		print_cells(html, i, false, out);
		fputs("</tr>\n", out);
	}
	fputs("</tbody></table></div>\n", out);
	print_scale(out);
}
