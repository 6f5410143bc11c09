/*
 * The charts that set all rows and loads of a job side by side. Each answers one question: which
 * row does best, how sure that is, what it costs the load, and what the job waited for.
 */
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "harness/stats/goal.h"
#include "lib/util/intern.h"

#define TIMES "×"
/* A load is starved if it gets less than this share of its highest rate. */
#define STARVED_BELOW 0.5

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

static struct reading *add_measure(struct chart_row *row, const struct line *line, size_t measure,
				   double unit)
{
	struct reading *reading =
		chart_row_add(row, line->series, line_value(line, measure) / unit);

	reading->low = line_interval(line, measure).low / unit;
	reading->high = line_interval(line, measure).high / unit;
	return reading;
}

void add_reading(struct chart_row *row, const struct line *line, size_t measure, double unit)
{
	const struct cell *cell = line->cell;
	struct dot *dots = xcalloc(cell->sample_count, sizeof(*dots));
	size_t count = 0;

	for (size_t i = 0; i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];
		const double value = sample_value(line, sample, measure) / unit;

		if (!sample->error && isfinite(value))
			dots[count++] =
				(struct dot){ value, measure < MEASURE_METRICS &&
							     line_has_outlier(line, sample) };
	}
	reading_take_dots(add_measure(row, line, measure, unit), dots, count);
}

/* To follow a figure. A key such as commit_p99_ms ends in its unit. */
static const char *unit_of(const struct line *line, size_t measure)
{
	const char *key = table_measure_key(line->table, measure);
	const char *last = key && strrchr(key, '_') ? strrchr(key, '_') + 1 : "";

	if (measure == MEASURE_RATIO)
		return TIMES;
	if (!text_names_any(last, "s ms us"))
		return "";
	return text_ends(key, "_per_s") ? "/s" : intern_printf(" %s", last);
}

/* The figure that the line is judged by. */
static const char *headline_figure(const struct line *line)
{
	const size_t measure = block_measure(line->block);
	const char *figure = measure_shown(line, measure);

	return intern_printf("%s%s", figure,
			     text_is(figure, UNKNOWN_SHOWN) ? "" : unit_of(line, measure));
}

/* That figure's interval, and what went wrong in the cell. */
static const char *headline_detail(const struct line *line)
{
	const char *interval = measure_interval_shown(line, block_measure(line->block));
	AUTO_STRV struct strv details = { 0 };

	if (strpbrk(interval, "0123456789"))
		strv_add(&details, interval);
	if (line->cell->figures.failed)
		strv_addf(&details, "%u failed", line->cell->figures.failed);
	if (line->cell->unreached)
		strv_add(&details, "not on the device");
	return details.count ? intern_join(&details, ", ") : NULL;
}

/* A line under a load, whose measure is that of the page's charts; NULL if there is no load. */
static const struct line *first_loaded(const struct page *page)
{
	for (size_t i = 0; i < page->line_count; i++)
		if (!block_is_baseline(page->lines[i]->block))
			return page->lines[i];
	return NULL;
}

/* How many times worse the line's figure is than with no load. */
static double worsening(const struct line *line)
{
	const size_t measure = block_measure(line->block);
	const struct cell *cell = line->cell;

	if (measure < MEASURE_METRICS || !cell->baseline)
		return measure < MEASURE_METRICS ? line_value(line, MEASURE_RATIO) : (double)NAN;
	return pow(cell->estimates[measure].value / cell->baseline->estimates[measure].value,
		   measure_direction(line->table, measure) > 0 ? -1 : 1);
}

/* Among the lines of its own table, since another source's pass may be of another size. */
static double highest_rate(const struct group *group, const struct line *line)
{
	double highest = NAN;

	for (size_t i = 0; i < group->line_count; i++)
		if (group->lines[i].table == line->table)
			highest = fmax(highest, line_value(&group->lines[i], MEASURE_LOAD_RATE));
	return highest;
}

static void fill_heat_cell(const struct line *line, double highest, struct reading *reading)
{
	const double rate = line_value(line, MEASURE_LOAD_RATE);
	const bool baseline = block_is_baseline(line->block);

	reading->value = baseline ? line_value(line, MEASURE_TIME) : worsening(line);
	reading->tone = baseline ? TONE_PLAIN : TONE_SHADED;
	reading->figure = headline_figure(line);
	reading->details[0] = headline_detail(line);
	if (baseline || !(highest > 0) || isnan(rate))
		return;
	reading->share = rate / highest;
	if (reading->share < STARVED_BELOW)
		reading->tone = TONE_WARNING;
	reading->details[1] =
		intern_printf("%s %s", line_shown(line, "load_rate"), line_rate_unit(line));
}

/* A variant of a load has a row of its own, which shows the baseline that it shares with others. */
static void fill_heat_row(const struct page *page, size_t column, const struct line *line,
			  struct chart_row *row)
{
	const struct line baseline = line_of(line->table, line->cell->baseline ?: line->cell);

	fill_heat_cell(line, highest_rate(&page->groups[column], line), &row->readings[column]);
	for (size_t i = 0; line->row->load && i < page->group_count; i++)
		if (i != column && page->groups[i].block == baseline.block)
			fill_heat_cell(&baseline, NAN, &row->readings[i]);
}

/* A row for each series that ran under a load, and a column for each group. */
static void add_shaded_matrix(const struct page *page, const struct line *loaded,
			      struct section *section)
{
	AUTO_FREE size_t *rows =
		xcalloc(page->series_count, sizeof(*rows)); /* from 1; 0 for none */
	const size_t measure = block_measure(loaded->block);
	struct chart *chart = section_add_chart(section, CHART_HEAT, NULL);

	chart->corner = page->rows_title;
	chart->hint = intern_printf(
		"%s, with the 95%% interval. Beneath it is the load's rate, also as a bar against "
		"that load's highest; ▼ marks a load that gets less than half of it.",
		measure == MEASURE_RATIO ?
			"How many times as long the job takes under each load as with none" :
			intern_printf("The job's %s, shaded by how many times worse it is than "
				      "with no load",
				      measure_title(loaded, measure)));
	for (size_t i = 0; i < page->line_count; i++)
		rows[page->lines[i]->series] |= !block_is_baseline(page->lines[i]->block);
	for (size_t i = 0; i < page->series_count; i++) {
		if (!rows[i])
			continue;
		chart_add_row(chart, page_label(page, page->series[i]), i);
		rows[i] = chart->row_count;
	}
	for (size_t x = 0; x < page->group_count; x++) {
		chart_add_key(chart, page->groups[x].name, "", false);
		for (size_t y = 0; y < chart->row_count; y++)
			chart_row_add(&chart->rows[y], y, NAN);
	}
	for (size_t x = 0; x < page->group_count; x++) {
		const struct group *group = &page->groups[x];

		for (const struct line *line = group->lines;
		     line < group->lines + group->line_count; line++)
			if (rows[line->series])
				fill_heat_row(page, x, line, &chart->rows[rows[line->series] - 1]);
	}
}

/* The chart's hint, which explains only the kinds of mark that it has. */
static const char *reading_hint(const struct chart *chart, const char *start)
{
	bool intervals = false;
	bool outliers = false;
	size_t dots = 0;

	for (size_t i = 0; i < chart->row_count; i++) {
		const struct reading *reading = chart->rows[i].readings;

		intervals = intervals || isfinite(reading->low);
		dots = max_u64(dots, reading->dot_count);
		for (size_t k = 0; k < reading->dot_count; k++)
			outliers = outliers || reading->dots[k].outlier;
	}
	return intern_printf(
		"%s.%s%s%s%s", start,
		intervals ? " The line is the 95% interval; an arrowhead means that it goes on." :
			    "",
		dots ? " Each dot is one sample." : "", outliers ? " A ring is an outlier." : "",
		dots == MOST_DOTS ? " Of more samples, only 40 are drawn, evenly by rank." : "");
}

/* A row for each line that is judged by the same measure as `like`. */
static void add_samples(const struct page *page, const struct line *like, enum chart_kind kind,
			struct section *section)
{
	const size_t measure = block_measure(like->block);
	struct chart *chart = section_add_chart(section, kind, NULL);

	for (size_t i = 0; i < page->group_count; i++) {
		const struct group *group = &page->groups[i];
		bool headed = page->group_count == 1 && kind == CHART_BARS;

		for (size_t k = 0; k < group->line_count; k++) {
			const struct line *line = &group->lines[k];
			struct chart_row *row;

			if (block_measure(line->block) != measure)
				continue;
			row = chart_add_row(chart, page_label(page, line), line->series);
			row->group = headed ? NULL : group->block->load->name;
			row->group_detail = group->settings;
			row->figure = headline_figure(line);
			row->detail = headline_detail(line);
			add_reading(row, line, measure, 1);
			headed = true;
		}
	}
	chart->unit = unit_of(like, measure);
	chart->logarithmic = kind == CHART_POINTS;
	chart->rule = measure == MEASURE_RATIO ? 1 : NAN;
	chart->room = (struct extent){ chart->rule, chart->rule };
	chart->hint = reading_hint(
		chart,
		intern_printf("The job's %s%s", measure_title(like, measure),
			      chart->logarithmic ? ", on one logarithmic scale for all loads" :
						   " with no load"));
}

/* A job that ran under no load has no matrix, and gets bars in its place. */
void add_heat_map(const struct page *page, struct section *section)
{
	if (first_loaded(page))
		add_shaded_matrix(page, first_loaded(page), section);
	else
		add_samples(page, page->lines[0], CHART_BARS, section);
}

void add_ratios(const struct page *page, struct section *section)
{
	if (first_loaded(page))
		add_samples(page, first_loaded(page), CHART_POINTS, section);
}

/* That of --goal, or else the one that the line is judged by. */
static size_t vertical_measure(const struct line *line)
{
	const struct goal goal = cell_goal(line->table, line->cell);

	return goal.given && goal.measure != SIZE_MAX && goal.measure != MEASURE_LOAD_RATE ?
		       goal.measure :
		       block_measure(line->block);
}

static bool has_point(const struct line *line)
{
	return !block_is_baseline(line->block) && line_value(line, vertical_measure(line)) > 0 &&
	       isfinite(line_value(line, MEASURE_LOAD_RATE));
}

/* A load such as cacherun does nothing that could be counted. */
static bool has_work(const struct line *lines, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (has_point(&lines[i]) && line_value(&lines[i], MEASURE_LOAD_RATE) > 0)
			return true;
	return false;
}

static void add_scatter(const struct page *page, const struct line *lines, size_t count,
			const char *title, struct section *section)
{
	const size_t measure = vertical_measure(lines);
	const struct goal goal = cell_goal(lines->table, lines->cell);
	struct chart *chart = section_add_chart(section, CHART_SCATTER, title);
	AUTO_STRV struct strv unknown = { 0 };

	chart->panel = true;
	chart->goal = goal.given && goal.measure == measure ? goal.limit : 0;
	chart->unit = measure == MEASURE_RATIO ? TIMES : "";
	chart->rule = measure == MEASURE_RATIO ? 1 : NAN;
	chart_add_key(chart, measure_title(lines, measure), "", false);
	chart_add_key(chart, intern_printf("the load's rate in %s", line_rate_unit(lines)), "",
		      false);
	for (const struct line *line = lines; line < lines + count; line++) {
		struct chart_row *row;

		if (!has_point(line)) {
			strv_add(&unknown, page_label(page, line));
			continue;
		}
		row = chart_add_row(chart, page_label(page, line), line->series);
		add_measure(row, line, measure, 1);
		add_measure(row, line, MEASURE_LOAD_RATE, 1);
	}
	if (unknown.count)
		chart->hint = intern_printf("Unknown: %s.", intern_prose(&unknown));
}

/* A panel for each load and table. They share their vertical axis. */
void add_tradeoffs(const struct page *page, struct section *section)
{
	struct extent room = extent_empty();

	for (const struct group *group = page->groups; group < page->groups + page->group_count;
	     group++) {
		for (size_t first = 0, count; first < group->line_count; first += count) {
			count = group_span(group, first);
			if (count < 2 || !has_work(&group->lines[first], count))
				continue;
			if (!section->item_count)
				section_add(
					section, ITEM_HINT,
					"A fast job may only mean a starved load: the further "
					"right, the "
					"more the load gets done. The lines are 95% intervals.");
			add_scatter(page, &group->lines[first], count, group->name, section);
		}
	}
	for (size_t i = 1; i < section->item_count; i++) {
		const struct chart *chart = &section->items[i].chart;

		extent_add(&room, chart->rule);
		for (size_t k = 0; k < chart->row_count; k++)
			extent_add_reading(&room, chart->rows[k].readings, true);
	}
	for (size_t i = 1; i < section->item_count; i++)
		section->items[i].chart.room = room;
}

/* A part for each cause of waiting. Sets a bit in *seen for each cause that has a share. */
static void add_wait_stack(const struct line *line, struct chart_row *row, uint32_t *seen)
{
	AUTO_WAITS struct waits waits = waits_of(cell_series(line->cell));

	for (size_t i = 0; i < WAIT_CAUSES; i++)
		chart_row_add(row, i, waits.looks > 0 ? 0 : NAN);
	for (size_t i = 0; i < waits.cause_count; i++) {
		row->readings[waits.causes[i].cause].value = 100 * waits.causes[i].share;
		*seen |= 1U << waits.causes[i].cause;
	}
	row->figure = waits.looks > 0 ? intern_printf("%.0f%%", 100 * (1 - waits.running_share)) :
					UNKNOWN_SHOWN;
}

void add_breakdowns(const struct page *page, struct section *section)
{
	struct chart *chart = section_add_chart(section, CHART_STACKS, NULL);
	uint32_t seen = 0;

	chart->hint =
		"Shares of the time of all the job's tasks, by samples of their kernel stacks. "
		"For the rest they were running.";
	chart->unit = "%";
	for (const struct group *group = page->groups; group < page->groups + page->group_count;
	     group++) {
		for (size_t k = 0; k < group_span(group, 0); k++) {
			const struct line *line = &group->lines[k];
			struct chart_row *row =
				chart_add_row(chart, page_label(page, line), NO_SERIES);

			row->group = k || page->group_count == 1 ? NULL : group->name;
			add_wait_stack(line, row, &seen);
		}
	}
	/* The legend leaves out a key without a name. */
	for (size_t i = 0; i < WAIT_CAUSES; i++)
		chart_add_key(chart, seen & 1U << i ? wait_cause_names[i].words : "", "",
			      i == WAIT_OTHER);
	if (!seen)
		section_drop_last(section);
}
