/* The matrix of loads and rows, and a load's tables of columns: the main one, and the monitors'. */
#include <string.h>

#include "harness/report/caveats.h"
#include "harness/report/fields.h"
#include "harness/report/goal.h"
#include "harness/report/parts.h"
#include "harness/target/ageing.h"
#include "lib/util/intern.h"

#define CLASSIC_FIELDS "runs time cpu loads lcpu ratio"
/* That of a mail. A wider matrix is turned on its side. */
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

static const char *usual_fields(const struct block *block, bool brief)
{
	const bool baseline = block_is_baseline(block);
	const char *interval = baseline ? if_known(block, "time_ci", "time_lo_s", -1) :
					  if_known(block, "ci", "ratio_lo", -1);
	const char *rate =
		baseline ? "" : if_known(block, "rate", "load_rate", block->rate_in_bytes ? -1 : 0);

	if (!brief)
		return intern_printf(CLASSIC_FIELDS " %s %s %s %s", interval, rate,
				     *rate ? if_known(block, "rate_ci", "load_rate_lo", 0) : "",
				     if_known(block, "sd", "time_sd_pct", -1));
	if (block->measure >= MEASURE_METRICS)
		return baseline ? "runs time" : intern_printf("runs time ratio %s", rate);
	if (text_is(block->load->name, BASELINE_LOAD))
		return intern_printf("runs time cpu %s", interval);
	return intern_printf(CLASSIC_FIELDS " %s %s", interval, rate);
}

static double bar_of(const struct cell *cell)
{
	const double figure =
		cell_value(cell, block_is_baseline(cell->block) ? MEASURE_TIME : MEASURE_RATIO);

	return isfinite(figure) && figure > 0 ? figure : 0;
}

/* Ratios have one scale for the table. Bars of Time would set one machine against another. */
static struct bars bars_of(const struct table *table, const struct block *block)
{
	const bool of_time = block_is_baseline(block);
	struct bars bars = { .title = of_time ? "Time" : "Ratio", .base = of_time ? INFINITY : 1 };

	for_each(cell, block->shown)
		if (of_time && (cell->table != block->shown.items[0]->table ||
				cell->row->host != block->shown.items[0]->row->host))
			return (struct bars){ 0 };
	for_each(other, table->shown_blocks)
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

static void add_title(struct text_table *out, const struct report *report,
		      const struct block *block, const struct field *field)
{
	const struct column *column = field->column;
	const char *title = field->named ? column->title : field->name;

	text_table_add_column(out, title ? title : block->shown.items[0]->block->rate_unit,
			      (struct text_column){
				      .left = column && column->type == COLUMN_TEXT,
				      .follows = field->named && column->interval,
				      .spare = text_names_any(field->name, "sd rate_ci") &&
					       !report->request->columns,
				      .bracketed = text_is(field->name, "runs"),
			      });
}

static void add_legend(const struct report *report, const struct field *field, struct strv *legend)
{
	static const char *const brief[][2] = {
		{ "time", "Time is the job's mean seconds." },
		{ "cpu", "CPU% is its CPU use." },
		{ "loads", "Loads counts the load's passes." },
		{ "lcpu", "LCPU% is its CPU use." },
		{ "ratio", "Ratio is Time over that with no load." },
		{ "rate", "The figure per second is the load's." },
	};
	const char *text = field->named ? field->column->legend : NULL;

	for (size_t i = 0; report->brief && !report->request->columns && i < COUNT_OF(brief); i++)
		if (text_is(field->name, brief[i][0]))
			text = brief[i][1];
	if (text)
		strv_add_once(legend, text);
}

/* A row from a log or a mail may count its load in another unit than the title says. */
static const char *entry_of(const struct block *block, const struct field *field,
			    const struct cell *cell)
{
	if (field->named && text_starts(field->name, "rate") && cell->block != block &&
	    !text_is(cell->block->rate_unit, block->shown.items[0]->block->rate_unit))
		return UNKNOWN_SHOWN;
	return field_shown(field, cell);
}

/* The figures of a job that one of its own leads, such as a latency, and the leader's interval. */
static void add_own_figures(const struct block *block, struct text_table *out, struct strv *legend)
{
	const struct table *own = block->shown.items[0]->table;
	const size_t leader = block->measure;
	const struct view *view = table_view_of(own, leader);
	AUTO_STRV struct strv titles = { 0 };

	for (const struct metric *metric = view->metrics;
	     metric < view->metrics + view->metric_count; metric++) {
		const bool leads = table_measure_of(own, metric) == leader;

		strv_add(&titles, metric->title);
		text_table_add_column(out, metric->title, (struct text_column){ 0 });
		if (leads)
			text_table_add_column(out, intern_printf("%sCI", metric->title),
					      (struct text_column){ .follows = true });
		for (size_t i = 0; i < block->shown.count; i++) {
			const struct cell *cell = block->shown.items[i];
			strv_add(&out->rows[i + 1], metric_shown(cell, metric));
			if (leads)
				strv_add(&out->rows[i + 1],
					 cell->table == own ? measure_interval_shown(cell, leader) :
							      UNKNOWN_SHOWN);
		}
	}
	strv_add_once(legend, column_find("ratio_lo")->legend);
	strv_add_once(legend, intern_printf("%s: each sample's %s, averaged.",
					    intern_join(&titles, ", "), view->title));
}

static void add_letters(const struct block *block, struct text_table *out)
{
	AUTO_STRV struct strv letters = block_letters(block);

	out->lettered = letters.count;
	if (letters.count)
		text_table_add_column(out, "",
				      (struct text_column){ .left = true, .follows = true });
	for (size_t i = 0; i < letters.count; i++)
		strv_add(&out->rows[i + 1], letters.items[i]);
}

void add_main_table(const struct report *report, const struct table *table,
		    const struct block *block, struct section *section, struct strv *legend)
{
	const char *usual = usual_fields(block, report->brief);
	AUTO_LIST struct fields fields = fields_for_people(report, usual);
	struct text_table *out = section_add_table(section, "", true);

	text_table_add_column(out, table->rows_title, (struct text_column){ .left = true });
	for (size_t i = 0; i < fields.count; i++) {
		add_title(out, report, block, &fields.items[i]);
		add_legend(report, &fields.items[i], legend);
	}
	for_each(cell, block->shown) {
		struct strv *texts = text_table_add_row(out);

		strv_add(texts, cell->title);
		for (size_t i = 0; i < fields.count; i++)
			strv_add(texts, entry_of(block, &fields.items[i], cell));
		strv_add(&out->remarks, caveats_remark(cell, report->brief));
	}
	if (!fields_have(&fields, block_is_baseline(block) ? "time" : "ratio"))
		return;
	if (block->measure < MEASURE_METRICS)
		out->bars = bars_of(table, block);
	else
		add_own_figures(block, out, legend);
	add_goal_columns(block, out, legend);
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
	out = section_add_table(section, "l", true);
	while (out->column_count <= (turned ? loads.count : table->series.count))
		ARRAY_PUSH(out->columns, out->column_count)->left = false;
	for (size_t y = 0; y <= (turned ? table->series.count : loads.count); y++) {
		struct strv *texts = text_table_add_row(out);

		for (size_t x = 0; x < out->column_count; x++)
			strv_add(texts, turned ? matrix_entry(table, loads, x, y) :
						 matrix_entry(table, loads, y, x));
	}
}

static bool is_in(const struct column *column, const char *part)
{
	return column->part && text_is(column->part, part);
}

/* Returns whether the table is worth showing: it has a known figure, or `even_unknown` is set. */
static bool fill_part(const char *part, const struct block *block, bool even_unknown,
		      struct text_table *out)
{
	bool known = false;

	text_table_add_column(out, intern_printf("%-*s", PART_TITLE_WIDTH, part),
			      (struct text_column){ .left = true });
	for (size_t i = 0; i < columns_count; i++)
		if (is_in(&columns[i], part))
			text_table_add_column(
				out, intern_printf("%*s", PART_LABEL_WIDTH, columns[i].label),
				(struct text_column){ .left = columns[i].type == COLUMN_TEXT });
	for_each(cell, block->shown) {
		struct strv *texts;

		if (!cell->sample_count)
			continue;
		texts = text_table_add_row(out);
		strv_add(texts, cell->title);
		for (size_t i = 0; i < columns_count; i++) {
			if (!is_in(&columns[i], part))
				continue;
			strv_add(texts, column_shown(&columns[i], cell));
			known = known || (even_unknown && !columns[i].optional) ||
				!text_is(texts->items[texts->count - 1], UNKNOWN_SHOWN);
		}
	}
	return known;
}

static bool is_wanted(const struct block *block, const char *part)
{
	if (text_is(part, PART_FAIRNESS))
		return *if_known(block, part, "alone_loads_per_s", -1);
	return !text_is(part, PART_PLACEMENT) &&
	       !(text_is(part, PART_SECONDS) && block_is_baseline(block));
}

static void add_part(const char *part, const struct block *block, bool even_unknown,
		     struct section *section, struct strv *legend)
{
	if (!fill_part(part, block, even_unknown, section_add_table(section, "", false))) {
		section_drop_last(section);
		return;
	}
	for (size_t i = 0; i < columns_count; i++)
		if (is_in(&columns[i], part) && columns[i].legend)
			strv_add_once(legend, columns[i].legend);
}

void add_placement(const struct block *block, struct section *section, struct strv *legend)
{
	bool given = false;

	for_each(cell, block->shown)
		given = given || ageing_is_given(cell->row->target);
	if (given)
		add_part(PART_PLACEMENT, block, true, section, legend);
}

void add_monitor_tables(const struct report *report, const struct block *block,
			struct section *section, struct strv *legend)
{
	const size_t first = section->item_count;
	AUTO_STRV struct strv parts = { 0 };

	for (size_t i = 0; i < columns_count; i++)
		if (columns[i].part)
			strv_add_once(&parts, columns[i].part);
	for (size_t i = 0; i < parts.count; i++)
		if (is_wanted(block, parts.items[i]))
			add_part(parts.items[i], block, report->request->details, section, legend);
	section_fold(section, first, "What the monitors saw", report->request->details);
}
