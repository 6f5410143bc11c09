/* The matrix of loads and rows, and a load's tables of columns: the main one, and the monitors'. */
#include <string.h>

#include "harness/report/caveats.h"
#include "harness/report/chosen_columns.h"
#include "harness/report/parts.h"
#include "harness/target/ageing.h"
#include "lib/util/text.h"

/* The width of a mail. A wider matrix is turned on its side. */
#define WIDEST_MATRIX 72
/* The monitors' tables line up if their titles are this wide. */
#define PART_TITLE_WIDTH 13
#define PART_LABEL_WIDTH 6

/* The name, if some row has a figure above `least` in the column of that key; otherwise "". */
static const char *if_known(const struct block *block, const char *name, const char *key,
			    double least)
{
	for_each(cell, block->shown)
		if (cell_number(cell, key) > least)
			return name;
	return "";
}

static const char *usual_columns(const struct block *block, bool brief)
{
	const bool baseline = block_is_baseline(block);
	const char *interval = baseline ? if_known(block, "time_ci", "time_lo_s", -1) :
					  if_known(block, "ci", "ratio_lo", -1);
	const char *rate =
		baseline ? "" : if_known(block, "rate", "load_rate", block->rate_in_bytes ? -1 : 0);

	if (!brief)
		return intern_printf("runs time cpu loads lcpu ratio %s %s %s %s", interval, rate,
				     *rate ? if_known(block, "rate_ci", "load_rate_lo", 0) : "",
				     if_known(block, "sd", "time_sd_pct", -1));
	if (block->measure >= MEASURE_METRICS)
		return baseline ? "runs time" : intern_printf("runs time ratio %s", rate);
	if (text_is(block->load->name, BASELINE_LOAD))
		return intern_printf("runs time cpu %s", interval);
	/* The passes of a mix's loads have no sum. */
	return intern_printf("runs time cpu %s lcpu ratio %s %s",
			     strchr(block->load->name, '+') ? "" : "loads", interval, rate);
}

static double bar_of(const struct cell *cell)
{
	const double figure =
		cell_value(cell, block_is_baseline(cell->block) ? MEASURE_TIME : MEASURE_RATIO);

	return isfinite(figure) && figure > 0 ? figure : 0;
}

/* Ratios have one scale for the table. Bars of Time would set one machine against another. */
static struct bars bars_of(const struct block *block)
{
	const bool of_time = block_is_baseline(block);
	struct bars bars = { .title = of_time ? "Time" : "Ratio", .base = of_time ? INFINITY : 1 };

	for_each(cell, block->shown)
		if (of_time && (cell->table != block->table ||
				cell->row->host != block->shown.items[0]->row->host))
			return (struct bars){ 0 };
	for_each(other, block->table->host->shown_blocks)
		for_each(cell, other->shown)
			if (of_time ? other == block : !block_is_baseline(other))
				bars.longest = fmax(bars.longest, bar_of(cell));
	if (!(bars.longest > 0))
		return (struct bars){ 0 };
	bars.values = xcalloc(block->shown.count, sizeof(*bars.values));
	for (size_t i = 0; i < block->shown.count; i++)
		bars.values[i] = bar_of(block->shown.items[i]);
	return bars;
}

static void add_chosen(struct text_table *out, const struct report *report,
		       const struct block *block, const struct chosen_column *selected)
{
	const struct column *column = selected->column;
	const char *title = selected->named ? column->title : selected->name;
	const bool is_rate = selected->named && text_starts(selected->name, "rate");

	text_table_add_column(out, title ? title : block->rate_unit,
			      (struct text_column){
				      .left = column && column->type == COLUMN_TEXT,
				      .follows = selected->named && column->interval,
				      .spare = text_names_any(selected->name, "sd rate_ci") &&
					       !report->request->columns,
				      .bracketed = text_is(selected->name, "runs"),
			      });
	/* A row from a log or a mail may count its load in another unit than the title says. */
	for_each(cell, block->shown)
		text_table_put(out, is_rate && !text_is(cell->block->rate_unit, block->rate_unit) ?
					    UNKNOWN_SHOWN :
					    chosen_shown(selected, cell));
}

static void add_legend(const struct report *report, const struct column *column,
		       struct strv *legend)
{
	if (report->brief && !report->request->columns && column->brief_legend)
		strv_add_once(legend, column->brief_legend);
	else if (column->legend)
		strv_add_once(legend, column->legend);
}

void add_interval_column(const struct block *block, size_t measure, const char *title,
			 struct text_table *out)
{
	text_table_add_column(out, title, (struct text_column){ .follows = true });
	for_each(cell, block->shown)
		text_table_put(out, cell->table == block->table ?
					    measure_interval_shown(cell, measure) :
					    UNKNOWN_SHOWN);
}

static bool is_known(const struct block *block, const struct metric *metric)
{
	for_each(cell, block->shown)
		if (!isnan(cell_metric(cell, metric).value))
			return true;
	return false;
}

/*
 * The known figures of a job that one of its own leads, such as a latency. The interval is the
 * leader's, or else that of the next known figure.
 */
static void add_own_figures(const struct block *block, struct text_table *out, struct strv *legend)
{
	const struct view *view = table_view_of(block->table, block->measure);
	AUTO_STRV struct strv titles = { 0 };
	bool wants_interval = false;

	for (const struct metric *metric = view->metrics;
	     metric < view->metrics + view->metric_count; metric++) {
		wants_interval |= metric == table_metric(block->table, block->measure);
		if (!is_known(block, metric))
			continue;
		strv_add(&titles, metric->title);
		text_table_add_column(out, metric->title, (struct text_column){ 0 });
		for_each(cell, block->shown)
			text_table_put(out, metric_shown(cell, metric));
		if (wants_interval)
			add_interval_column(block, table_measure_of(block->table, metric),
					    intern_printf("%sCI", metric->title), out);
		wants_interval = false;
	}
	if (!titles.count)
		return;
	strv_add_once(legend, column_find("ratio_lo")->legend);
	strv_add_once(legend, intern_printf("%s: each sample's %s, averaged.",
					    intern_join(&titles, ", "), view->title));
}

void add_main_table(const struct report *report, const struct block *block, struct section *section)
{
	const char *usual = usual_columns(block, report->brief);
	AUTO_LIST struct chosen_columns chosen = columns_for_people(report, usual);
	struct text_table *out = section_add_table(section, "", true);

	text_table_add_column(out, block->table->host->rows_title,
			      (struct text_column){ .left = true });
	for_each(cell, block->shown) {
		text_table_put(out, cell->title);
		strv_add(&out->remarks, caveats_remark(cell, report->brief));
	}
	for (size_t i = 0; i < chosen.count; i++) {
		add_chosen(out, report, block, &chosen.items[i]);
		if (chosen.items[i].named)
			add_legend(report, chosen.items[i].column, &section->legend);
	}
	if (!columns_have(&chosen, block_is_baseline(block) ? "time" : "ratio"))
		return;
	if (block->measure < MEASURE_METRICS)
		out->bars = bars_of(block);
	else
		add_own_figures(block, out, &section->legend);
	add_goal_columns(block, out, &section->legend);
	add_letters(block, out);
}

/* Imported rows have only a Ratio. */
static size_t matrix_measure(const struct table *table)
{
	const size_t measure = table->shown_blocks.items[0]->measure;

	return table->mixed || measure < MEASURE_METRICS ? MEASURE_RATIO : measure;
}

/* Both indexes count from 1; 0 stands for the titles. */
static const char *matrix_entry(const struct table *table, struct blocks loads, size_t load,
				size_t series)
{
	if (!load)
		return series ? table->series.items[series - 1]->label :
				measure_title(table->shown.items[0], matrix_measure(table));
	for_each(cell, loads.items[load - 1]->shown)
		if (cell->series + 1 == series)
			return measure_shown(cell, matrix_measure(table));
	return series ? "-" : loads.items[load - 1]->name;
}

void add_matrix(const struct table *table, struct section *section)
{
	AUTO_LIST struct blocks loads = { 0 };
	struct text_table *out = NULL;
	size_t figures = 0;
	size_t width = 0;
	bool turned = false;

	for_each(block, table->shown_blocks) {
		if (block_is_baseline(block) && matrix_measure(table) == MEASURE_RATIO)
			continue;
		LIST_ADD(loads, block);
		figures += block->shown.count;
		width = max_u64(width, strlen(block->name));
	}
	/* One load's table says it all, and so do the tables of loads that share few rows. */
	if (table_load_count(table) < 2 || 2 * figures <= loads.count * table->series.count)
		return;
	for (size_t i = 1; i <= table->series.count; i++)
		width += 2 + max_u64(strlen(matrix_entry(table, loads, 0, i)), strlen("10.00"));
	turned = width > WIDEST_MATRIX;
	out = section_add_table(section, "", true);
	for (size_t x = 0; x <= (turned ? loads.count : table->series.count); x++) {
		text_table_add_column(out,
				      matrix_entry(table, loads, turned ? x : 0, turned ? 0 : x),
				      (struct text_column){ .left = !x });
		for (size_t y = 1; y <= (turned ? table->series.count : loads.count); y++)
			text_table_put(out,
				       matrix_entry(table, loads, turned ? x : y, turned ? y : x));
	}
}

static bool is_wanted(const struct block *block, const char *part)
{
	if (text_is(part, PART_FAIRNESS))
		return *if_known(block, part, "alone_loads_per_s", -1);
	return !text_is(part, PART_PLACEMENT) &&
	       !(text_is(part, PART_SECONDS) && block_is_baseline(block));
}

/* Adds the columns of that part, if one has a known figure or `even_unknown` is set. */
static void add_part(const char *part, const struct block *block, bool even_unknown,
		     struct section *section)
{
	struct text_table *out = section_add_table(section, "", false);
	const size_t explained = section->legend.count;
	bool known = false;

	text_table_add_column(out, intern_printf("%-*s", PART_TITLE_WIDTH, part),
			      (struct text_column){ .left = true });
	for_each(cell, block->shown)
		if (cell->sample_count)
			text_table_put(out, cell->title);
	for (const struct column *column = columns; column < columns + columns_count; column++) {
		if (!column->part || !text_is(column->part, part))
			continue;
		text_table_add_column(out, intern_printf("%*s", PART_LABEL_WIDTH, column->label),
				      (struct text_column){ .left = column->type == COLUMN_TEXT });
		for_each(cell, block->shown) {
			const char *text = column_shown(column, cell);

			if (!cell->sample_count)
				continue;
			text_table_put(out, text);
			known = known || (even_unknown && !column->optional) ||
				!text_is(text, UNKNOWN_SHOWN);
		}
		if (column->legend)
			strv_add_once(&section->legend, column->legend);
	}
	if (known)
		return;
	section_drop_last(section);
	while (section->legend.count > explained)
		text_replace(&section->legend.items[--section->legend.count], NULL);
}

void add_placement(const struct block *block, struct section *section)
{
	bool given = false;

	for_each(cell, block->shown)
		given = given || ageing_is_given(cell->row->target);
	if (given)
		add_part(PART_PLACEMENT, block, true, section);
}

void add_monitor_tables(const struct report *report, const struct block *block,
			struct section *section)
{
	const size_t first = section->item_count;
	AUTO_STRV struct strv parts = { 0 };

	for (size_t i = 0; i < columns_count; i++)
		if (columns[i].part)
			strv_add_once(&parts, columns[i].part);
	for (size_t i = 0; i < parts.count; i++)
		if (is_wanted(block, parts.items[i]))
			add_part(parts.items[i], block, report->request->details, section);
	section_fold(section, first, "What the monitors saw", report->request->details);
}
