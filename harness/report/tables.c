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
static const char *if_known(const struct group *group, const char *name, const char *key,
			    double least)
{
	for (size_t i = 0; i < group->line_count; i++)
		if (column_number(column_find(key), &group->lines[i]) > least)
			return name;
	return "";
}

static const char *usual_fields(const struct group *group, bool brief)
{
	const bool baseline = block_is_baseline(group->block);
	const char *interval = baseline ? if_known(group, "time_ci", "time_lo_s", -1) :
					  if_known(group, "ci", "ratio_lo", -1);
	const char *rate = baseline ? "" :
				      if_known(group, "rate", "load_rate",
					       group->block->rate_in_bytes ? -1 : 0);

	if (!brief)
		return intern_printf(CLASSIC_FIELDS " %s %s %s %s", interval, rate,
				     *rate ? if_known(group, "rate_ci", "load_rate_lo", 0) : "",
				     if_known(group, "sd", "time_sd_pct", -1));
	if (block_measure(group->block) >= MEASURE_METRICS)
		return baseline ? "runs time" : intern_printf("runs time ratio %s", rate);
	if (text_is(group->block->load->name, BASELINE_LOAD))
		return intern_printf("runs time cpu %s", interval);
	return intern_printf(CLASSIC_FIELDS " %s %s", interval, rate);
}

static double bar_of(const struct line *line)
{
	const struct figures *figures = &line->cell->figures;
	const double figure = block_is_baseline(line->block) ? figures->time_s : figures->ratio;

	return isfinite(figure) && figure > 0 ? figure : 0;
}

/* Ratios have one scale for the page. Bars of Time would set one machine against another. */
static struct bars bars_of(const struct page *page, const struct group *group)
{
	const bool of_time = block_is_baseline(group->block);
	struct bars bars = { .title = of_time ? "Time" : "Ratio", .base = of_time ? INFINITY : 1 };

	for (size_t i = 0; of_time && i < group->line_count; i++)
		if (group->lines[i].table != group->lines[0].table ||
		    group->lines[i].row->host != group->lines[0].row->host)
			return (struct bars){ 0 };
	for (size_t i = 0; i < page->group_count; i++) {
		const struct group *other = &page->groups[i];

		if (of_time ? other != group : block_is_baseline(other->block))
			continue;
		for (size_t k = 0; k < other->line_count; k++)
			bars.longest = fmax(bars.longest, bar_of(&other->lines[k]));
	}
	if (!(bars.longest > 0))
		return (struct bars){ 0 };
	bars.values = xcalloc(group->line_count, sizeof(*bars.values));
	for (size_t i = 0; i < group->line_count; i++)
		bars.values[i] = bar_of(&group->lines[i]);
	return bars;
}

static void add_title(struct text_table *table, const struct report *report,
		      const struct group *group, const struct field *field)
{
	const struct column *column = field->column;
	const char *title = field->named ? column->title : field->name;

	text_table_add_column(table, title ? title : line_rate_unit(group->lines),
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
static const char *cell_shown(const struct group *group, const struct field *field,
			      const struct line *line)
{
	if (field->named && text_starts(field->name, "rate") && line->block != group->block &&
	    !text_is(line_rate_unit(line), line_rate_unit(group->lines)))
		return UNKNOWN_SHOWN;
	return field_shown(field, line);
}

/* The figures of a job that one of its own leads, such as a latency, and the leader's interval. */
static void add_own_figures(const struct group *group, struct text_table *table,
			    struct strv *legend)
{
	const struct table *own = group->lines->table;
	const size_t leader = block_measure(group->block);
	const struct view *view = table_view_of(own, leader);
	AUTO_STRV struct strv titles = { 0 };

	for (const struct metric *metric = view->metrics;
	     metric < view->metrics + view->metric_count; metric++) {
		const bool leads = table_measure_of(own, metric) == leader;

		strv_add(&titles, metric->title);
		text_table_add_column(table, metric->title, (struct text_column){ 0 });
		if (leads)
			text_table_add_column(table, intern_printf("%sCI", metric->title),
					      (struct text_column){ .follows = true });
		for (size_t i = 0; i < group->line_count; i++) {
			const struct line *line = &group->lines[i];

			strv_add(&table->rows[i + 1], metric_shown(line->cell, metric));
			if (leads)
				strv_add(&table->rows[i + 1],
					 line->table == own ? measure_interval_shown(line, leader) :
							      UNKNOWN_SHOWN);
		}
	}
	strv_add_once(legend, column_find("ratio_lo")->legend);
	strv_add_once(legend, intern_printf("%s: each sample's %s, averaged.",
					    intern_join(&titles, ", "), view->title));
}

static void add_letters(const struct group *group, struct text_table *table)
{
	AUTO_STRV struct strv letters = group_letters(group);

	table->lettered = letters.count;
	if (letters.count)
		text_table_add_column(table, "",
				      (struct text_column){ .left = true, .follows = true });
	for (size_t i = 0; i < letters.count; i++)
		strv_add(&table->rows[i + 1], letters.items[i]);
}

void add_main_table(const struct report *report, const struct page *page, const struct group *group,
		    struct section *section, struct strv *legend)
{
	const char *usual = usual_fields(group, report->brief);
	AUTO_FIELDS struct fields fields = fields_for_people(report, usual);
	struct text_table *table = section_add_table(section, "", true);

	text_table_add_column(table, page->rows_title, (struct text_column){ .left = true });
	for (size_t i = 0; i < fields.count; i++) {
		add_title(table, report, group, &fields.items[i]);
		add_legend(report, &fields.items[i], legend);
	}
	for (size_t k = 0; k < group->line_count; k++) {
		struct strv *cells = text_table_add_row(table);

		strv_add(cells, group->lines[k].title);
		for (size_t i = 0; i < fields.count; i++)
			strv_add(cells, cell_shown(group, &fields.items[i], &group->lines[k]));
		strv_add(&table->remarks, caveats_remark(&group->lines[k], report->brief));
	}
	if (!fields_have(&fields, block_is_baseline(group->block) ? "time" : "ratio"))
		return;
	if (block_measure(group->block) < MEASURE_METRICS)
		table->bars = bars_of(page, group);
	else
		add_own_figures(group, table, legend);
	add_goal_columns(group, table, legend);
	add_letters(group, table);
}

/* Posted rows have only a Ratio. */
static size_t matrix_measure(const struct page *page)
{
	const size_t measure = block_measure(page->groups->block);

	return page->mixed || measure < MEASURE_METRICS ? MEASURE_RATIO : measure;
}

/* Both indexes count from 1; 0 stands for the titles. */
static const char *matrix_entry(const struct page *page, const struct group *const *loads,
				size_t load, size_t series)
{
	if (!load)
		return series ? page_label(page, page->series[series - 1]) :
				measure_title(page->lines[0], matrix_measure(page));
	for (size_t i = 0; series && i < loads[load - 1]->line_count; i++)
		if (loads[load - 1]->lines[i].series == series - 1)
			return measure_shown(&loads[load - 1]->lines[i], matrix_measure(page));
	return series ? "-" : loads[load - 1]->name;
}

void add_matrix(const struct page *page, struct section *section)
{
	AUTO_FREE const struct group **loads =
		xcalloc(page->group_count, sizeof(const struct group *));
	struct text_table *table = NULL;
	size_t count = 0;
	size_t figures = 0;
	size_t width = 0;
	bool turned = false;

	for (size_t i = 0; i < page->group_count; i++) {
		if (block_is_baseline(page->groups[i].block) &&
		    matrix_measure(page) == MEASURE_RATIO)
			continue;
		loads[count++] = &page->groups[i];
		figures += page->groups[i].line_count;
		width = max_u64(width, strlen(page->groups[i].name));
	}
	/* One load's table says it all, and so do the tables of loads that share few rows. */
	if (page_load_count(page) < 2 || 2 * figures <= count * page->series_count)
		return;
	for (size_t i = 1; i <= page->series_count; i++)
		width += 2 + max_u64(strlen(matrix_entry(page, loads, 0, i)), strlen("10.00"));
	turned = width > WIDEST_MATRIX;
	table = section_add_table(section, "l", true);
	while (table->column_count <= (turned ? count : page->series_count))
		ARRAY_PUSH(table->columns, table->column_count)->left = false;
	for (size_t y = 0; y <= (turned ? page->series_count : count); y++) {
		struct strv *cells = text_table_add_row(table);

		for (size_t x = 0; x < table->column_count; x++)
			strv_add(cells, turned ? matrix_entry(page, loads, x, y) :
						 matrix_entry(page, loads, y, x));
	}
}

static bool is_in(const struct column *column, const char *part)
{
	return column->part && text_is(column->part, part);
}

/* Returns whether the table is worth showing: it has a known figure, or `even_unknown` is set. */
static bool fill_part(const char *part, const struct group *group, bool even_unknown,
		      struct text_table *table)
{
	bool known = false;

	text_table_add_column(table, intern_printf("%-*s", PART_TITLE_WIDTH, part),
			      (struct text_column){ .left = true });
	for (size_t i = 0; i < columns_count; i++)
		if (is_in(&columns[i], part))
			text_table_add_column(
				table, intern_printf("%*s", PART_LABEL_WIDTH, columns[i].label),
				(struct text_column){ .left = columns[i].type == COLUMN_TEXT });
	for (size_t k = 0; k < group->line_count; k++) {
		struct strv *cells =
			group->lines[k].cell->posted ? NULL : text_table_add_row(table);

		for (size_t i = 0; cells && i < columns_count; i++) {
			if (!cells->count)
				strv_add(cells, group->lines[k].title);
			if (!is_in(&columns[i], part))
				continue;
			strv_add(cells, column_shown(&columns[i], &group->lines[k]));
			known = known || (even_unknown && !columns[i].optional) ||
				!text_is(cells->items[cells->count - 1], UNKNOWN_SHOWN);
		}
	}
	return known;
}

static bool is_wanted(const struct group *group, const char *part)
{
	bool fairness = false;

	for (size_t i = 0; i < group->line_count; i++)
		fairness = fairness || !isnan(group->lines[i].cell->figures.alone_loads_per_s);
	if (text_is(part, PART_FAIRNESS))
		return fairness;
	return !text_is(part, PART_PLACEMENT) &&
	       !(text_is(part, PART_SECONDS) && block_is_baseline(group->block));
}

static void add_part(const char *part, const struct group *group, bool even_unknown,
		     struct section *section, struct strv *legend)
{
	if (!fill_part(part, group, even_unknown, section_add_table(section, "", false))) {
		section_drop_last(section);
		return;
	}
	for (size_t i = 0; i < columns_count; i++)
		if (is_in(&columns[i], part) && columns[i].legend)
			strv_add_once(legend, columns[i].legend);
}

void add_placement(const struct group *group, struct section *section, struct strv *legend)
{
	bool given = false;

	for (size_t i = 0; i < group->line_count; i++)
		given = given || ageing_is_given(group->lines[i].row->target);
	if (given)
		add_part(PART_PLACEMENT, group, true, section, legend);
}

void add_monitor_tables(const struct report *report, const struct group *group,
			struct section *section, struct strv *legend)
{
	const size_t first = section->item_count;
	AUTO_STRV struct strv parts = { 0 };

	for (size_t i = 0; i < columns_count; i++)
		if (columns[i].part)
			strv_add_once(&parts, columns[i].part);
	for (size_t i = 0; i < parts.count; i++)
		if (is_wanted(group, parts.items[i]))
			add_part(parts.items[i], group, report->request->details, section, legend);
	section_fold(section, first, "What the monitors saw", report->request->details);
}
