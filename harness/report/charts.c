/*
 * The charts that set all rows and loads of a job side by side. Each answers one question: which
 * row does best, how sure that is, what it costs the load, and what the job waited for.
 */
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "harness/stats/goal.h"
#include "lib/util/text.h"

#define TIMES "×"
/* A load is starved if it gets less than this share of its highest rate. */
#define STARVED_BELOW 0.5

static double sample_value(const struct cell *cell, const struct sample *sample, size_t measure)
{

	const struct metric *metric = table_metric(cell->table, measure);

	if (metric)
		return series_metric((struct series){ &sample, 1 }, metric).value;
	/* A Ratio's divisor is of the cell's own rounds, and may not be the whole baseline. */
	return (double)sample->wall_ns / 1e9 *
	       (measure == MEASURE_RATIO ?
			cell_value(cell, MEASURE_RATIO) / cell_value(cell, MEASURE_TIME) :
			1);
}

struct reading *add_measure(struct chart_row *row, const struct cell *cell, size_t measure)
{
	struct reading *reading = chart_row_add(row, cell->series, cell_value(cell, measure));

	reading->low = cell_interval(cell, measure).low;
	reading->high = cell_interval(cell, measure).high;
	return reading;
}

void add_reading(struct chart_row *row, const struct cell *cell, size_t measure)
{
	struct dot *dots = xcalloc(cell->sample_count, sizeof(*dots));
	size_t count = 0;

	for (size_t i = 0; i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];
		const double value = sample_value(cell, sample, measure);

		if (!sample->error && isfinite(value))
			dots[count++] =
				(struct dot){ value, measure < MEASURE_METRICS &&
							     cell_has_outlier(cell, sample) };
	}
	reading_take_dots(add_measure(row, cell, measure), dots, count);
}

/* Returns the unit that follows a figure. A key such as commit_p99_ms ends in its own. */
static const char *unit_of(const struct cell *cell, size_t measure)
{
	const char *key = table_measure_key(cell->table, measure);
	const char *last = key && strrchr(key, '_') ? strrchr(key, '_') + 1 : "";

	if (measure == MEASURE_RATIO)
		return TIMES;
	if (!text_names_any(last, "s ms us"))
		return "";
	return text_ends(key, "_per_s") ? "/s" : intern_printf(" %s", last);
}

/* The figure that the cell is judged by. */
static const char *headline_figure(const struct cell *cell)
{
	const size_t measure = cell->block->measure;
	const char *figure = measure_shown(cell, measure);

	return intern_printf("%s%s", figure,
			     text_is(figure, UNKNOWN_SHOWN) ? "" : unit_of(cell, measure));
}

/* Returns the interval of the cell's leading figure, and what went wrong in the cell. */
static const char *headline_detail(const struct cell *cell)
{
	const char *interval = measure_interval_shown(cell, cell->block->measure);
	AUTO_STRV struct strv details = { 0 };

	if (strpbrk(interval, "0123456789"))
		strv_add(&details, interval);
	if (cell->failed)
		strv_addf(&details, "%u failed", cell->failed);
	if (cell->unreached)
		strv_add(&details, "not on the device");
	return details.count ? intern_join(&details, ", ") : NULL;
}

/* A cell under a load, whose measure is that of the table's charts; NULL if there is no load. */
static const struct cell *first_loaded(const struct table *table)
{
	for_each(cell, table->shown)
		if (!block_is_baseline(cell->block))
			return cell;
	return NULL;
}

/* How many times worse the cell's figure is than with no load. */
static double worsening(const struct cell *cell)
{
	const size_t measure = cell->block->measure;
	if (measure < MEASURE_METRICS || !cell->baseline)
		return measure < MEASURE_METRICS ? cell_value(cell, MEASURE_RATIO) : (double)NAN;
	return pow(cell->figures[measure].value / cell->baseline->figures[measure].value,
		   measure_direction(cell->table, measure) > 0 ? -1 : 1);
}

/* Among the cells of its own table, since another source's pass may be of another size. */
static double highest_rate(const struct block *block, const struct cell *cell)
{
	double highest = NAN;

	for_each(other, block->shown)
		if (other->table == cell->table)
			highest = fmax(highest, cell_value(other, MEASURE_LOAD_RATE));
	return highest;
}

static void fill_heat_cell(const struct cell *cell, double highest, struct reading *reading)
{
	const double rate = cell_value(cell, MEASURE_LOAD_RATE);
	const bool baseline = block_is_baseline(cell->block);

	reading->value = baseline ? cell_value(cell, MEASURE_TIME) : worsening(cell);
	reading->baseline = baseline;
	reading->figure = headline_figure(cell);
	reading->details[0] = headline_detail(cell);
	if (baseline || !(highest > 0) || isnan(rate))
		return;
	reading->share = rate / highest;
	reading->starved = reading->share < STARVED_BELOW;
	reading->details[1] =
		intern_printf("%s %s", cell_shown(cell, "load_rate"), cell->block->rate_unit);
}

/* A variant of a load has a row of its own, which shows the baseline that it shares with others. */
static void fill_heat_row(const struct table *table, size_t column, const struct cell *cell,
			  struct chart_row *row)
{
	const struct cell *baseline = cell->baseline ?: cell;

	fill_heat_cell(cell, highest_rate(table->shown_blocks.items[column], cell),
		       &row->readings[column]);
	for (size_t i = 0; cell->row->load && i < table->shown_blocks.count; i++)
		if (i != column && table->shown_blocks.items[i] == baseline->block)
			fill_heat_cell(baseline, NAN, &row->readings[i]);
}

/* A row for each series that ran under a load, and a column for each block. */
static void add_heat_map(const struct table *table, const struct cell *loaded,
			 struct section *section)
{
	/* Each series' row, from 1; 0 for none. */
	AUTO_FREE size_t *rows = xcalloc(table->series.count, sizeof(*rows));
	const size_t measure = loaded->block->measure;
	struct chart *chart = section_add_chart(section, CHART_HEAT, NULL);

	chart->corner = table->rows_title;
	chart->hint = intern_printf(
		"%s, with the 95%% interval. Beneath it is the load's rate, also as a bar against "
		"that load's highest; ▼ marks a load that gets less than half of it.",
		measure == MEASURE_RATIO ?
			"How many times as long the job takes under each load as with none" :
			intern_printf("The job's %s, shaded by how many times worse it is than "
				      "with no load",
				      measure_title(loaded, measure)));
	for_each(cell, table->shown)
		rows[cell->series] |= !block_is_baseline(cell->block);
	for (size_t i = 0; i < table->series.count; i++) {
		if (!rows[i])
			continue;
		chart_add_row(chart, table->series.items[i]->label, i);
		rows[i] = chart->row_count;
	}
	for (size_t x = 0; x < table->shown_blocks.count; x++) {
		strv_add(&chart->keys, table->shown_blocks.items[x]->name);
		for (size_t y = 0; y < chart->row_count; y++)
			chart_row_add(&chart->rows[y], y, NAN);
	}
	for (size_t i = 0; i < table->shown_blocks.count; i++) {
		const struct block *block = table->shown_blocks.items[i];
		for_each(cell, block->shown)
			if (rows[cell->series])
				fill_heat_row(table, i, cell, &chart->rows[rows[cell->series] - 1]);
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

/* A row for each cell that is judged by the same measure as `like`. */
static void add_samples(const struct table *table, const struct cell *like, enum chart_kind kind,
			struct section *section)
{
	const size_t measure = like->block->measure;
	struct chart *chart = section_add_chart(section, kind, NULL);

	for_each(block, table->shown_blocks) {
		bool headed = table->shown_blocks.count == 1 && kind == CHART_BARS;

		for_each(cell, block->shown) {
			struct chart_row *row;

			if (cell->block->measure != measure)
				continue;
			row = chart_add_row(chart, cell->label, cell->series);
			row->group = headed ? NULL : block->load->name;
			row->group_detail = block->settings;
			row->figure = headline_figure(cell);
			row->detail = headline_detail(cell);
			add_reading(row, cell, measure);
			headed = true;
		}
	}
	chart->unit = unit_of(like, measure);
	chart->logarithmic = kind == CHART_POINTS;
	chart->rule = measure == MEASURE_RATIO ? 1 : NAN;
	chart->room = (struct range){ chart->rule, chart->rule };
	chart->hint = reading_hint(
		chart,
		intern_printf("The job's %s%s", measure_title(like, measure),
			      chart->logarithmic ? ", on one logarithmic scale for all loads" :
						   " with no load"));
}

/* The vertical axis has the measure of --goal, or else the one that the cell is judged by. */
static size_t vertical_measure(const struct cell *cell)
{
	const struct goal goal = cell_goal(cell);

	return goal.given && goal.measure != SIZE_MAX && goal.measure != MEASURE_LOAD_RATE ?
		       goal.measure :
		       cell->block->measure;
}

static bool has_point(const struct cell *cell)
{
	return !block_is_baseline(cell->block) && cell_value(cell, vertical_measure(cell)) > 0 &&
	       isfinite(cell_value(cell, MEASURE_LOAD_RATE));
}

/* A load such as cacherun does nothing that could be counted. */
static bool has_work(struct cells cells)
{
	for_each(cell, cells)
		if (has_point(cell) && cell_value(cell, MEASURE_LOAD_RATE) > 0)
			return true;
	return false;
}

static void add_scatter(struct cells cells, const char *title, struct section *section)
{
	const size_t measure = vertical_measure(cells.items[0]);
	const struct goal goal = cell_goal(cells.items[0]);
	struct chart *chart = section_add_chart(section, CHART_SCATTER, title);
	AUTO_STRV struct strv unknown = { 0 };

	chart->panel = true;
	chart->goal = goal.given && goal.measure == measure ? goal.limit : 0;
	chart->unit = measure == MEASURE_RATIO ? TIMES : "";
	chart->rule = measure == MEASURE_RATIO ? 1 : NAN;
	strv_add(&chart->keys, measure_title(cells.items[0], measure));
	strv_addf(&chart->keys, "the load's rate in %s", cells.items[0]->block->rate_unit);
	for_each(cell, cells) {
		struct chart_row *row;

		if (!has_point(cell)) {
			strv_add(&unknown, cell->label);
			continue;
		}
		row = chart_add_row(chart, cell->label, cell->series);
		add_measure(row, cell, measure);
		add_measure(row, cell, MEASURE_LOAD_RATE);
	}
	if (unknown.count)
		chart->hint = intern_printf("Unknown: %s.", intern_prose(&unknown));
}

/* A panel for each load and table. They share their vertical axis. */
static void add_tradeoffs(const struct table *table, struct section *section)
{
	struct range room = EMPTY_RANGE;
	struct cells cells;

	for_each(block, table->shown_blocks) {
		for (size_t i = 0; i < block->shown.count; i += cells.count) {
			cells = (struct cells){ &block->shown.items[i], 1 };
			while (i + cells.count < block->shown.count &&
			       cells.items[cells.count]->table == cells.items[0]->table)
				cells.count++;
			if (cells.count < 2 || !has_work(cells))
				continue;
			if (!section->item_count)
				section_add(section, ITEM_HINT,
					    "A fast job may only mean a starved load: the further "
					    "right, the more the load gets done. The lines are 95% "
					    "intervals.");
			add_scatter(cells, block->name, section);
		}
	}
	for (size_t i = 1; i < section->item_count; i++) {
		const struct chart *chart = &section->items[i].chart;

		range_add(&room, chart->rule);
		for (size_t k = 0; k < chart->row_count; k++)
			range_add_reading(&room, chart->rows[k].readings, true);
	}
	for (size_t i = 1; i < section->item_count; i++)
		section->items[i].chart.room = room;
}

/* A part for each cause of waiting. Sets a bit in *seen for each cause that has a share. */
static void add_wait_stack(const struct cell *cell, struct chart_row *row, uint32_t *seen)
{
	AUTO_WAITS struct waits waits = waits_of(cell_series(cell));

	for (size_t i = 0; i < WAIT_CAUSES; i++)
		chart_row_add(row, i, waits.looks > 0 ? 0 : NAN);
	for (size_t i = 0; i < waits.cause_count; i++) {
		row->readings[waits.causes[i].cause].value = 100 * waits.causes[i].share;
		*seen |= 1U << waits.causes[i].cause;
	}
	row->figure = waits.looks > 0 ? intern_printf("%.0f%%", 100 * (1 - waits.running_share)) :
					UNKNOWN_SHOWN;
}

static void add_breakdowns(const struct table *table, struct section *section)
{
	struct chart *chart = section_add_chart(section, CHART_STACKS, NULL);
	uint32_t seen = 0;

	chart->hint =
		"Shares of the time of all the job's tasks, by samples of their kernel stacks. "
		"For the rest they were running.";
	chart->unit = "%";
	for_each(block, table->shown_blocks) {
		for_each(cell, block->own) {
			struct chart_row *row = chart_add_row(chart, cell->label, NO_SERIES);

			row->group = cell != block->own.items[0] || table->shown_blocks.count == 1 ?
					     NULL :
					     block->name;
			add_wait_stack(cell, row, &seen);
		}
	}
	/* The legend leaves out a key without a name. */
	for (size_t i = 0; i < WAIT_CAUSES; i++)
		strv_add(&chart->keys, seen & 1U << i ? wait_cause_names[i].words : "");
	if (!seen)
		section_drop_last(section);
}

/* A job that ran under no load has no matrix, and gets bars in its place. */
void add_charts(const struct table *table, struct chapter *chapter)
{
	const struct cell *loaded = first_loaded(table);
	struct section *overview = chapter_add(chapter, "overview", "Overview");

	if (loaded) {
		add_heat_map(table, loaded, overview);
		add_samples(table, loaded, CHART_POINTS,
			    chapter_add(chapter, "ratios", "Each sample"));
	} else {
		add_samples(table, table->shown.items[0], CHART_BARS, overview);
	}
	add_tradeoffs(table, chapter_add(chapter, "tradeoff", "Job against load"));
	add_breakdowns(table, chapter_add(chapter, "causes", "What the job waited for"));
}
