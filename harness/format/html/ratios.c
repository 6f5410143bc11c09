/* The main charts: the Ratios under each load, and the Times with none. */
#include <math.h>

#include "harness/format/html/parts.h"
#include "harness/report/findings.h"

static struct reading reading_of(const struct html_page *html, const struct line *line, bool loaded)
{
	return (loaded ? reading_of_ratio : reading_of_time)(line->cell,
							     html_series_of(html, line));
}

static void print_line(const struct html_page *html, const struct chart *chart,
		       const struct line *line, bool loaded)
{
	const struct reading reading = reading_of(html, line, loaded);
	const uint32_t failed = line->cell->figures.failed;
	AUTO_FREE char *digits = figure_shown(reading.value, loaded ? 0 : 3, 2);
	AUTO_FREE char *figure =
		xprintf("%s%s", digits, isfinite(reading.value) ? chart->unit : "");
	AUTO_FREE char *detail = NULL;
	AUTO_STRV struct strv details = { 0 };
	struct chart_label label = html_label_of(html, line);

	if (isfinite(reading.low))
		strv_take(&details, loaded ? interval_shown(reading.low, reading.high) :
					     time_interval_shown(&line->cell->figures));
	if (failed)
		strv_addf(&details, "%u void", failed);
	if (line->cell->unreached)
		strv_add(&details, "not on the device");
	label.figure = figure;
	label.detail = detail = strv_join(&details, ", ");
	(loaded ? chart_point : chart_bar)(chart, &label, &reading);
}

static void print_section(const struct html_page *html, const struct chart *chart,
			  const struct section *section, bool loaded)
{
	AUTO_FREE char *details = html_load_details(section);
	AUTO_STRV struct strv findings = { 0 };

	if (loaded)
		chart_heading(chart, html_load_name(section), details);
	for_each_line(line, section)
		print_line(html, chart, line, loaded);
	chart_ruler(chart);
	findings_of(section, &findings);
	chart_remarks(chart, &findings);
}

/* What the chart has to make room for, and to explain. */
struct survey {
	struct extent extent;
	size_t lines;
	bool intervals;
	bool dots;
	bool outliers;
	bool thinned;
};

static struct survey survey_of(const struct html_page *html, bool loaded)
{
	struct survey survey = { .extent = extent_empty() };

	for_each_section(section, html->page) {
		if (block_is_baseline(section->block) == loaded)
			continue;
		for_each_line(line, section) {
			const struct reading reading = reading_of(html, line, loaded);

			reading_extend(&reading, loaded, &survey.extent);
			survey.lines++;
			survey.intervals |= isfinite(reading.low) != 0;
			survey.dots |= reading.dot_count > 0;
			survey.outliers |= line->cell->figures.outliers > 0;
			survey.thinned |= reading.dot_count && line->cell->figures.runs > MOST_DOTS;
		}
	}
	return survey;
}

static void print_hint(const char *what, const struct survey *survey, FILE *out)
{
	AUTO_STRV struct strv sentences = { 0 };
	AUTO_FREE char *text = NULL;

	strv_add(&sentences, what);
	strv_add(&sentences, survey->intervals ? "The line is the 95% interval; an arrowhead means "
						 "that it goes on beyond the chart." :
						 "There are no intervals.");
	if (survey->dots)
		strv_addf(&sentences, "Each dot is one sample%s.",
			  survey->outliers ? ", and a ring is an outlier" : "");
	if (survey->thinned)
		strv_addf(&sentences, "Of more than %d samples, %d are drawn, evenly by rank.",
			  MOST_DOTS, MOST_DOTS);
	text = strv_join(&sentences, " ");
	html_element(out, "p class=hint", text);
}

static void print_chart(const struct html_page *html, const struct chart *chart, bool loaded)
{
	chart_begin(chart);
	for_each_section(section, html->page) {
		if (block_is_baseline(section->block) != loaded)
			print_section(html, chart, section, loaded);
	}
	chart_end(chart);
}

void html_ratios(const struct html_page *html, FILE *out)
{
	struct survey survey = survey_of(html, true);
	struct chart chart = { .out = out, .rule = 1, .unit = "×" };

	if (!survey.lines)
		return;
	extent_add(&survey.extent, 1);
	chart.axis = axis_logarithmic(survey.extent);
	print_hint("Ratio: the job's time under the load over its time with none, on one "
		   "logarithmic scale for all loads. Further left is better.",
		   &survey, out);
	print_chart(html, &chart, true);
}

void html_times(const struct html_page *html, FILE *out)
{
	const struct survey survey = survey_of(html, false);
	const struct chart chart = { .out = out, .axis = axis_linear(survey.extent), .unit = " s" };

	if (!survey.lines)
		return;
	print_hint("The job's mean wall time by itself. Shorter is better.", &survey, out);
	print_chart(html, &chart, false);
}
