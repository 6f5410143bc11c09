/* Curves of a figure against the values of a --vary key, where those are numbers. */
#include <stdlib.h>
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "harness/stats/goal.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

struct curve_point {
	const struct cell *cell;
	const char *curve; /* the name of the rows that differ in the key alone */
	size_t series; /* numbers the curves */
	const char *value;
	double x;
};

/* NaN if the text is no number, size or duration. */
static double number_of(const char *text)
{
	uint64_t bytes;
	double number;
	int64_t ns;

	if (parse_number(text, -INFINITY, INFINITY, &number, IGNORED_ERROR) == 0)
		return number;
	if (parse_size(text, &bytes, IGNORED_ERROR) == 0)
		return (double)bytes;
	return parse_duration(text, &ns, IGNORED_ERROR) == 0 ? (double)ns / 1e9 : (double)NAN;
}

static int by_curve_and_x(const void *first, const void *second)
{
	const struct curve_point *a = first;
	const struct curve_point *b = second;

	return ORDER(a->series, b->series) ?: ORDER(a->x, b->x);
}

/* Fills in a point for each cell that has a number for the key and the figure. Returns how many. */
static size_t find_points(const struct block *block, const char *key, size_t measure,
			  struct curve_point *points)
{
	AUTO_MAP struct map numbers = { 0 };
	size_t count = 0;

	for_each(cell, block->own) {
		const char *value = varied_value(row_varied(cell->row), key);
		const char *curve = row_name_without(cell->row, key);

		if (isfinite(number_of(value)) && cell_value(cell, measure) > 0)
			points[count++] =
				(struct curve_point){ cell, curve,
						      map_number(&numbers, curve, strlen(curve)),
						      value, number_of(value) };
	}
	qsort(points, count, sizeof(*points), by_curve_and_x);
	return count > map_count(&numbers) ? count : 0;
}

static void add_curves(const struct block *block, const char *key, size_t measure,
		       struct section *section)
{
	AUTO_FREE struct curve_point *points = xcalloc(block->shown.count, sizeof(*points));
	const size_t count = find_points(block, key, measure, points);
	const struct goal goal = cell_goal(block->shown.items[0]);
	const char *title = measure_title(block->shown.items[0], measure);
	struct chart *chart;
	const char *unit;

	if (!count)
		return;
	/* Sizes are in powers of 1024, so the axis counts in the unit of the largest. */
	unit = points[count - 1].value + strspn(points[count - 1].value, "+-.0123456789");
	chart = section_add_chart(section, CHART_SCATTER, intern_printf("%s by %s", title, key));
	chart->panel = chart->joined = true;

	chart->hint =
		"The vertical scale is logarithmic, and so is the other where it starts above 0.";
	chart->rule = measure == MEASURE_RATIO ? 1 : NAN;
	chart->goal = goal.measure == measure && goal.limit > 0 ? goal.limit : 0;
	chart->room = (struct range){ chart->rule, chart->rule };
	strv_add(&chart->keys, title);
	strv_addf(&chart->keys, *unit ? "%s, in %s" : "%s%s", key, unit);
	for (const struct curve_point *point = points; point < points + count; point++) {
		const bool last = point + 1 == points + count || point[1].series != point->series;
		struct chart_row *row =
			chart_add_row(chart, last ? point->curve : "", point->series);
		struct reading *y = add_measure(row, point->cell, measure);

		range_add_reading(&chart->room, y, true);
		chart_row_add(row, point->series, point->x / number_of(intern_printf("1%s", unit)));
	}
}

/* The job's leading figure, a command's first, or the job's first if it is a rate; or SIZE_MAX. */
static size_t main_measure(const struct table *table)
{
	if (table->main_view)
		return table_measure_of(table,
					leading_metric(table->job) ?: table->main_view->metrics);
	return table->metrics.count && table->views->shape == VIEW_ROW_PER_TARGET &&
			       measure_direction(table, MEASURE_METRICS) > 0 ?
		       MEASURE_METRICS :
		       SIZE_MAX;
}

/* What the block is judged by, and the load's rate, or without a load the job's main figure. */
void add_variants(const struct report *report, const struct block *block, struct section *section)
{
	const struct strv *keys = &block->table->plan->varied_keys;
	const size_t second =
		block_is_baseline(block) ? main_measure(block->table) : MEASURE_LOAD_RATE;

	for (size_t i = 0; i < keys->count && report->medium == MEDIUM_PAGE; i++) {
		add_curves(block, keys->items[i], block->measure, section);
		if (second != SIZE_MAX && second != block->measure)
			add_curves(block, keys->items[i], second, section);
	}
}
