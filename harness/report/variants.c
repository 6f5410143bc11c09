/* A figure against the values of a --vary key that are numbers: a table and a curve. */
#include <stdlib.h>
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "harness/stats/goal.h"
#include "lib/util/intern.h"
#include "lib/util/units.h"

/* The lines of a group that differ in the key's value alone, in the order of sweep.values. */
struct curve {
	const char *name;
	const struct line **lines; /* NULL where there is none */
};

struct sweep {
	const char *key;
	struct strv values; /* in rising order */
	struct curve *curves;
	size_t curve_count;
};

#define AUTO_SWEEP __attribute__((cleanup(sweep_free)))

static void sweep_free(struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->curve_count; i++)
		free(sweep->curves[i].lines);
	free(sweep->curves);
	strv_free(&sweep->values);
}

/* NaN if it is no number, size or duration. A limit that is "none" lies beyond all others. */
static double number_of(const char *text)
{
	struct error ignored;
	uint64_t bytes;
	double number;
	int64_t ns;

	if (parse_number(text, -INFINITY, INFINITY, &number, &ignored) == 0)
		return number;
	if (parse_size(text, &bytes, &ignored) == 0)
		return (double)bytes;
	if (parse_duration(text, &ns, &ignored) == 0)
		return (double)ns / 1e9;
	return text_is(text, "none") ? INFINITY : NAN;
}

static int by_number(const void *first, const void *second)
{
	const double a = number_of(*(char *const *)first);
	const double b = number_of(*(char *const *)second);

	return (a > b) - (a < b);
}

static void add_to_curve(struct sweep *sweep, const struct line *line, size_t value)
{
	const char *name = row_name_without(line->row, sweep->key);
	struct curve *curve = NULL;

	for (size_t i = 0; !curve && i < sweep->curve_count; i++)
		if (text_is(sweep->curves[i].name, name))
			curve = &sweep->curves[i];
	if (!curve) {
		curve = ARRAY_PUSH(sweep->curves, sweep->curve_count);
		*curve = (struct curve){ name, xcalloc(sweep->values.count,
						       sizeof(const struct line *)) };
	}
	curve->lines[value] = line;
}

/* A sweep has no curves unless all the key's values here are numbers, and two are finite. */
static struct sweep sweep_of(const struct group *group, const char *key)
{
	const size_t count = group_span(group, 0);
	struct sweep sweep = { .key = key };
	size_t finite = 0;

	for (size_t i = 0; i < count; i++)
		if (*varied_value(row_varied(group->lines[i].row), key))
			strv_add_once(&sweep.values,
				      varied_value(row_varied(group->lines[i].row), key));
	for (size_t i = 0; i < sweep.values.count; i++) {
		if (isnan(number_of(sweep.values.items[i])))
			return sweep;
		finite += isfinite(number_of(sweep.values.items[i])) != 0;
	}
	if (finite < 2)
		return sweep;
	qsort(sweep.values.items, sweep.values.count, sizeof(char *), by_number);
	for (size_t i = 0; i < count; i++)
		for (size_t k = 0; k < sweep.values.count; k++)
			if (text_is(varied_value(row_varied(group->lines[i].row), key),
				    sweep.values.items[k]))
				add_to_curve(&sweep, &group->lines[i], k);
	return sweep;
}

/* What the block is judged by, and then the load's rate, or without a load the job's main figure.
 */
static size_t measures_of(const struct group *group, size_t measures[2])
{
	measures[0] = block_measure(group->block);
	measures[1] = block_is_baseline(group->block) ? table_main_measure(group->lines->table) :
							MEASURE_LOAD_RATE;
	return measures[1] == SIZE_MAX || measures[1] == measures[0] ? 1 : 2;
}

static void add_table(const struct group *group, const struct sweep *sweep, struct section *section)
{
	struct text_table *table = section_add_table(section, "l", false);
	size_t measures[2];
	const size_t count = measures_of(group, measures);

	text_table_add(table, intern_printf("By %s", sweep->key));
	for (size_t i = 0; i < sweep->values.count; i++)
		text_table_add_column(table, sweep->values.items[i], (struct text_column){ 0 });
	for (size_t i = 0; i < count * sweep->curve_count; i++) {
		const struct curve *curve = &sweep->curves[i % sweep->curve_count];
		const size_t measure = measures[i / sweep->curve_count];
		struct strv *cells = text_table_add_row(table);

		strv_addf(cells, "%s, %s", measure_title(group->lines, measure), curve->name);
		for (size_t k = 0; k < sweep->values.count; k++)
			strv_add(cells, curve->lines[k] ? measure_shown(curve->lines[k], measure) :
							  UNKNOWN_SHOWN);
	}
}

static void add_point(struct chart *chart, const struct line *line, size_t measure, size_t series,
		      double x)
{
	struct chart_row *row;
	struct reading *y;

	if (!(line_value(line, measure) > 0) || !isfinite(x))
		return;
	row = chart_add_row(chart, "", series);
	y = chart_row_add(row, series, line_value(line, measure));
	y->low = line_interval(line, measure).low;
	y->high = line_interval(line, measure).high;
	extent_add_reading(&chart->room, y, true);
	chart_row_add(row, series, x);
}

static void add_chart(const struct group *group, const struct sweep *sweep, size_t measure,
		      struct section *section)
{
	const char *title = measure_title(group->lines, measure);
	struct chart *chart = section_add_chart(section, CHART_SCATTER,
						intern_printf("%s by %s", title, sweep->key));
	const struct goal goal = cell_goal(group->lines->table, group->lines->cell);
	const size_t last = sweep->values.count - 1;
	const char *largest =
		sweep->values.items[last - (isinf(number_of(sweep->values.items[last])) != 0)];
	/* Sizes are in powers of 1024, so the axis counts in the unit of the largest. */
	const char *unit = largest + strspn(largest, "+-.0123456789e");
	const char *one = intern_printf("1%s", unit);

	chart->panel = chart->joined = true;
	chart->unit = "";
	chart->hint =
		"The vertical scale is logarithmic, and so is the other where it starts above 0.";
	chart->rule = measure == MEASURE_RATIO ? 1 : NAN;
	chart->goal = goal.measure == measure && goal.limit > 0 ? goal.limit : 0;
	chart->room = (struct extent){ chart->rule, chart->rule };
	chart_add_key(chart, title, "", false);
	chart_add_key(chart, intern_printf(*unit ? "%s, in %s" : "%s%s", sweep->key, unit), "",
		      false);
	for (size_t i = 0; i < sweep->curve_count; i++) {
		const size_t first = chart->row_count;

		for (size_t k = 0; k < sweep->values.count; k++)
			if (sweep->curves[i].lines[k])
				add_point(chart, sweep->curves[i].lines[k], measure, i,
					  number_of(sweep->values.items[k]) / number_of(one));
		if (chart->row_count > first)
			chart->rows[chart->row_count - 1].name = sweep->curves[i].name;
	}
	if (!chart->row_count)
		section_drop_last(section);
}

void add_variants(const struct report *report, const struct group *group, struct section *section)
{
	const struct strv *keys = &table_plan(group->lines->table)->varied_keys;
	size_t measures[2];
	const size_t count = report->medium == MEDIUM_PAGE ? measures_of(group, measures) : 0;

	for (size_t i = 0; i < keys->count && !report->brief; i++) {
		AUTO_SWEEP struct sweep sweep = sweep_of(group, keys->items[i]);

		if (!sweep.curve_count)
			continue;
		add_table(group, &sweep, section);
		for (size_t k = 0; k < count; k++)
			add_chart(group, &sweep, measures[k], section);
	}
}
