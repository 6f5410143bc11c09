/* The charts that set all rows and loads of a job side by side. */
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "lib/util/intern.h"

#define TIMES "×"
/* A load that is slower by this factor has been traded for the job. */
#define STARVING_FACTOR 1.25
/* Beyond these, points get numbers for names. */
#define LONGEST_POINT_NAME 14
#define MOST_NAMED_POINTS 12

static double sample_value(const struct line *line, const struct sample *sample, size_t measure)
{
	const struct figures *figures = &line->cell->figures;
	const struct metric *metric = table_metric(line->table, measure);

	if (metric)
		return series_metric((struct series){ &sample, 1 }, metric).value;
	/* A Ratio's divisor is of the cell's own rounds, and may not be the whole baseline. */
	return (double)sample->wall_ns / 1e9 *
	       (measure == MEASURE_RATIO ? figures->ratio / figures->time_s : 1);
}

static struct reading *add_figure(struct chart_row *row, const struct line *line, double value,
				  struct interval interval)
{
	struct reading *reading = chart_row_add(row, line->series, value);

	reading->low = interval.low;
	reading->high = interval.high;
	return reading;
}

void add_reading(struct chart_row *row, const struct line *line, size_t measure, double unit)
{
	const struct cell *cell = line->cell;
	const struct figures *figures = &cell->figures;
	const struct metric *metric = table_metric(line->table, measure);
	struct dot *dots = xcalloc(cell->sample_count, sizeof(*dots));
	struct reading *reading;
	size_t count = 0;

	if (metric) {
		reading = chart_row_add(row, line->series, cell_metric(cell, metric).value / unit);
		reading->low = estimate_interval(&cell->estimates[measure]).low / unit;
		reading->high = estimate_interval(&cell->estimates[measure]).high / unit;
	} else if (measure == MEASURE_RATIO) {
		reading = add_figure(row, line, figures->ratio, figures->ratio_ci);
	} else {
		reading = add_figure(row, line, figures->time_s, figures->time_ci);
	}
	for (size_t i = 0; i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];
		const double value = sample_value(line, sample, measure) / unit;

		if (!sample->error && isfinite(value))
			dots[count++] =
				(struct dot){ value, !metric && line_has_outlier(line, sample) };
	}
	reading_take_dots(reading, dots, count);
}

void add_series_legend(const struct page *page, const char *title, bool numbered,
		       struct section *section)
{
	struct chart *chart = section_add_chart(section, CHART_LEGEND, title);

	for (size_t i = 0; i < page->series_count; i++) {
		struct chart_row *row = chart_add_row(chart, page_label(page, page->series[i]), i);

		if (numbered)
			row->figure = intern_printf("%zu", i + 1);
	}
}

const char *with_unit(const char *figure, const char *unit)
{
	return intern_printf("%s%s", figure, text_is(figure, UNKNOWN_SHOWN) ? "" : unit);
}

static const char *headline_figure(const struct line *line)
{
	return block_is_baseline(line->block) ? with_unit(line_shown(line, "time_s"), " s") :
						with_unit(line_shown(line, "ratio"), TIMES);
}

/* The headline figure's interval, and what went wrong in the cell. */
static const char *headline_detail(const struct line *line)
{
	const char *key = block_is_baseline(line->block) ? "time_lo_s" : "ratio_lo";
	AUTO_STRV struct strv details = { 0 };

	if (isfinite(column_number(column_find(key), line)))
		strv_add(&details, line_shown(line, key));
	if (line->cell->figures.failed)
		strv_addf(&details, "%u void", line->cell->figures.failed);
	if (line->cell->unreached)
		strv_add(&details, "not on the device");
	return details.count ? intern_join(&details, ", ") : NULL;
}

/* The highest rate of the load among the rows that slow the job more. */
static double rate_forgone(const struct group *group, const struct line *line)
{
	double highest = NAN;

	for (size_t i = 0; i < group->line_count; i++) {
		const struct figures *other = &group->lines[i].cell->figures;

		if (group->lines[i].table == line->table &&
		    other->ratio > line->cell->figures.ratio)
			highest = fmax(highest, other->load_rate);
	}
	return highest;
}

static void fill_heat_cell(const struct line *line, double forgone, struct reading *reading)
{
	const struct figures *figures = &line->cell->figures;
	const bool baseline = block_is_baseline(line->block);
	const double share = figures->load_rate / forgone;
	const char *rate = line_shown(line, "load_rate");

	reading->value = baseline ? figures->time_s : figures->ratio;
	reading->tone = baseline ? TONE_PLAIN : TONE_SHADED;
	reading->figure = headline_figure(line);
	reading->details[0] = headline_detail(line);
	if (baseline || !(figures->load_rate > 0 || share == 0))
		return;
	if (share < 1 / STARVING_FACTOR)
		reading->tone = TONE_WARNING;
	reading->details[1] =
		intern_printf("load%s %s %s", reading->tone == TONE_WARNING ? " only" : "", rate,
			      line_rate_unit(line));
}

static void add_heat_column(const struct group *group, const size_t *rows, struct chart *chart)
{
	chart_add_key(chart, group->name, "", false);
	for (size_t i = 0; i < chart->row_count; i++)
		chart_row_add(&chart->rows[i], i, NAN)->details[0] = "no figure";
	for (size_t i = group->line_count; i-- > 0;) {
		const struct line *line = &group->lines[i];

		if (rows[line->series] != SIZE_MAX)
			fill_heat_cell(
				line, rate_forgone(group, line),
				&chart->rows[rows[line->series]].readings[chart->key_count - 1]);
	}
}

/* The variants of a load have rows of their own, which show the Time of their baseline too. */
static void add_shared_baselines(const struct page *page, const size_t *rows, struct chart *chart)
{
	for (size_t k = 0; k < page->line_count; k++) {
		const struct line *line = page->lines[k];
		struct chart_row *row;
		struct line baseline;

		if (!line->row->load || !line->cell->baseline || rows[line->series] == SIZE_MAX)
			continue;
		row = &chart->rows[rows[line->series]];
		baseline = line_of(line->table, line->cell->baseline);
		for (size_t i = 0; i < row->reading_count; i++)
			if (text_is(chart->keys[i].name, baseline.block->load->name))
				fill_heat_cell(&baseline, NAN, &row->readings[i]);
			else if (!row->readings[i].figure)
				row->readings[i].details[0] = NULL;
	}
}

/* Whether the row has nothing but the baseline of such variants. */
static bool only_serves_variants(const struct page *page, const struct row *row)
{
	bool serves = false;

	for (size_t i = 0; i < page->line_count; i++) {
		const struct line *line = page->lines[i];

		if (line->row == row && !block_is_baseline(line->block))
			return false;
		serves = serves ||
			 (line->row->load && &line->table->rows[line->cell->job_row] == row);
	}
	return serves;
}

void add_heat_map(const struct page *page, struct section *section)
{
	AUTO_FREE size_t *rows = xcalloc(page->series_count, sizeof(*rows));
	struct chart *chart;
	size_t loaded = 0;

	for (size_t i = 0; i < page->group_count; i++)
		loaded += block_is_baseline(page->groups[i].block) ? 0 : page->groups[i].line_count;
	if (loaded < 2)
		return;
	chart = section_add_chart(section, CHART_HEAT, NULL);
	chart->corner = page->rows_title;
	chart->hint =
		"How many times as long the job takes under each load as with none, with the "
		"95% interval, and the load's rate. A striped cell gets no colour, since its lower "
		"Ratio comes with a slower load: under 80% of the rate on a row that slows the "
		"job more.";
	for (size_t i = 0; i < page->series_count; i++) {
		const struct row *row = page->series[i]->row;

		rows[i] = row_is_other(row) || (row->plan->varied_keys.count &&
						only_serves_variants(page, row)) ?
				  SIZE_MAX :
				  chart->row_count;
		if (rows[i] != SIZE_MAX)
			chart_add_row(chart, page_label(page, page->series[i]), i);
	}
	for (int loads = 0; loads < 2; loads++)
		for (size_t i = 0; i < page->group_count; i++)
			if (block_is_baseline(page->groups[i].block) != loads)
				add_heat_column(&page->groups[i], rows, chart);
	add_shared_baselines(page, rows, chart);
}

static void start_group(struct chart_row *row, const struct group *group)
{
	row->group = group->block->load->name;
	row->group_detail = group->settings;
}

/* The chart's hint, which explains only the kinds of mark that it has. */
static const char *reading_hint(const struct chart *chart, const char *start, bool thinned)
{
	bool intervals = false;
	bool dots = false;
	bool outliers = false;

	for (size_t i = 0; i < chart->row_count; i++) {
		const struct reading *reading = chart->rows[i].readings;

		intervals = intervals || isfinite(reading->low);
		dots = dots || reading->dot_count;
		for (size_t k = 0; k < reading->dot_count; k++)
			outliers = outliers || reading->dots[k].outlier;
	}
	return intern_printf(
		"%s %s%s%s%s", start,
		intervals ? "The line is the 95% interval; an arrowhead means that it goes on "
			    "beyond the chart." :
			    "There are no intervals.",
		dots ? " Each dot is one sample." : "", outliers ? " A ring is an outlier." : "",
		thinned ? " Of many samples, only some are drawn, evenly by rank." : "");
}

static void add_main_chart(const struct page *page, struct chart chart, struct section *section)
{
	const bool loaded = chart.kind == CHART_POINTS;
	bool thinned = false;

	for (size_t i = 0; i < page->group_count; i++) {
		const struct group *group = &page->groups[i];

		for (size_t k = 0;
		     block_is_baseline(group->block) != loaded && k < group->line_count; k++) {
			const struct line *line = &group->lines[k];
			struct chart_row *row =
				chart_add_row(&chart, page_label(page, line), line->series);

			if (!k && (loaded || group->name != group->block->load->name))
				start_group(row, group);
			row->figure = headline_figure(line);
			row->detail = headline_detail(line);
			add_reading(row, line, loaded ? MEASURE_RATIO : MEASURE_TIME, 1);
			thinned = thinned || line->cell->sample_count > MOST_DOTS;
		}
	}
	chart.hint = reading_hint(&chart, chart.hint, thinned);
	if (chart.row_count)
		*section_add_chart(section, chart.kind, NULL) = chart;
}

void add_ratios(const struct page *page, struct section *section)
{
	const struct chart chart = {
		.kind = CHART_POINTS,
		.hint = "Ratio: the job's time under the load over its time with none, on one "
			"logarithmic scale for all loads.",
		.unit = TIMES,
		.logarithmic = true,
		.rule = 1,
		.room = { 1, 1 },
	};

	add_main_chart(page, chart, section);
}

void add_times(const struct page *page, struct section *section)
{
	const struct chart chart = {
		.kind = CHART_BARS,
		.hint = "The job's mean wall time by itself. Shorter is better.",
		.unit = " s",
		.room = extent_empty(),
	};

	add_main_chart(page, chart, section);
}

/* A posted row has no rate, but the two figures that make it. */
static double rate_of(const struct line *line)
{
	const struct figures *figures = &line->cell->figures;

	return line->cell->posted ? figures->loads / figures->time_s :
				    figures->load_rate * line_rate_scale(line);
}

static bool has_point(const struct line *line)
{
	return !block_is_baseline(line->block) && isfinite(line->cell->figures.ratio) &&
	       line->cell->figures.ratio > 0 && isfinite(rate_of(line));
}

static bool needs_numbers(const struct page *page)
{
	for (size_t i = 0; i < page->series_count; i++)
		if (strlen(page_label(page, page->series[i])) > LONGEST_POINT_NAME)
			return true;
	return page->series_count > MOST_NAMED_POINTS;
}

/* A load such as cacherun does nothing that could be counted. */
static bool has_work(const struct line *lines, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (has_point(&lines[i]) && rate_of(&lines[i]) > 0)
			return true;
	return false;
}

static void fill_scatter(const struct page *page, const struct line *lines, size_t count,
			 struct chart *chart)
{
	const bool numbered = needs_numbers(page);
	const char *rate = intern_printf("the load's rate in %s", line_rate_unit(lines));
	AUTO_STRV struct strv unknown = { 0 };

	chart_add_key(chart, "Ratio", "", false);
	chart_add_key(chart, rate, "", false);
	for (size_t i = 0; i < count; i++) {
		const struct line *line = &lines[i];
		const struct interval rates = line->cell->figures.load_rate_ci;
		const double scale = line_rate_scale(line);
		const char *number = intern_printf("%zu", line->series + 1);
		struct chart_row *row;

		if (!has_point(line)) {
			strv_add(&unknown, page_label(page, line));
			continue;
		}
		row = chart_add_row(chart, numbered ? number : page_label(page, line),
				    line->series);
		add_figure(row, line, line->cell->figures.ratio, line->cell->figures.ratio_ci);
		add_figure(row, line, rate_of(line),
			   (struct interval){ rates.low * scale, rates.high * scale });
	}
	if (unknown.count)
		chart->hint = intern_printf("Unknown: %s.", intern_prose(&unknown));
}

static void begin_tradeoffs(const struct page *page, struct section *section)
{
	section_add(section, ITEM_HINT,
		    "A fast job may only mean a starved load. The best place is the lower right, "
		    "where the job is slowed least and the load gets most done. The lines are 95% "
		    "intervals, as far as the chart reaches.");
	add_series_legend(page, NULL, needs_numbers(page), section);
}

/* A panel for each load and table, since another source's pass may be of another size. */
void add_tradeoffs(const struct page *page, struct section *section)
{
	struct extent ratios = { 1, 1 };

	for (size_t i = 0; i < page->group_count; i++) {
		const struct group *group = &page->groups[i];

		for (size_t first = 0, count; first < group->line_count; first += count) {
			struct chart *chart;

			count = group_span(group, first);
			if (!has_work(&group->lines[first], count))
				continue;
			if (!section->item_count)
				begin_tradeoffs(page, section);
			chart = section_add_chart(section, CHART_SCATTER, group->name);
			chart->panel = true;
			chart->unit = TIMES;
			chart->rule = 1;
			fill_scatter(page, &group->lines[first], count, chart);
			for (size_t k = 0; k < chart->row_count; k++)
				extent_add_reading(&ratios, chart->rows[k].readings, true);
		}
	}
	for (size_t i = 0; i < section->item_count; i++)
		section->items[i].chart.room = ratios;
}
