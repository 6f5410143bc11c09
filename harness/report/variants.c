/* A figure against the values of a --vary key that are numbers: a table, a curve and a finding. */
#include <stdlib.h>
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "lib/util/intern.h"
#include "lib/util/units.h"

#define UNHARMED_RATIO 1.1
#define MOST_CURVES_TOLD 4
#define UNSURE "; more rounds could change that"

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

/* NaN if it is no number or size. A limit that is "none" lies beyond all others. */
static double number_of(const char *text)
{
	struct error ignored;
	uint64_t bytes;
	double number;

	if (parse_number(text, -INFINITY, INFINITY, &number, &ignored) == 0)
		return number;
	if (parse_size(text, &bytes, &ignored) == 0)
		return (double)bytes;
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

static const struct strv *keys_of(const struct group *group)
{
	return &table_plan(group->lines->table)->varied_keys;
}

/*
 * The measures to show: under a load, Ratio and the load's rate. Without one, Time and the job's
 * first figure, if that is a rate. Returns how many.
 */
static size_t measures_of(const struct group *group, size_t measures[2])
{
	const struct table *table = group->lines->table;
	const bool loaded = !block_is_baseline(group->block);

	measures[0] = block_measure(group->block);
	measures[1] = loaded ? MEASURE_LOAD_RATE : MEASURE_METRICS;
	if (loaded)
		return 2;
	return table_measures(table) > MEASURE_METRICS &&
			       table->views->shape == VIEW_ROW_PER_TARGET &&
			       measure_direction(table, MEASURE_METRICS) > 0 ?
		       2 :
		       1;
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
	const double scale = measure == MEASURE_LOAD_RATE ? line_rate_scale(line) : 1;
	const struct estimate *estimate = &line->cell->estimates[measure];
	const struct interval interval = estimate_interval(estimate);
	struct chart_row *row;
	struct reading *y;

	if (!(estimate->value > 0) || !isfinite(x))
		return;
	row = chart_add_row(chart, "", series);
	y = chart_row_add(row, series, estimate->value * scale);
	y->low = interval.low * scale;
	y->high = interval.high * scale;
	extent_add_reading(&chart->room, y, true);
	chart_row_add(row, series, x);
}

static void add_chart(const struct group *group, const struct sweep *sweep, size_t measure,
		      struct section *section)
{
	const char *title = measure_title(group->lines, measure);
	struct chart *chart = section_add_chart(section, CHART_SCATTER,
						intern_printf("%s by %s", title, sweep->key));
	const char *largest =
		sweep->values.items[sweep->values.count - 1 -
				    (isinf(number_of(
					     sweep->values.items[sweep->values.count - 1])) != 0)];
	/* Sizes are in powers of 1024, so the axis counts in the unit of the largest. */
	const char *unit = largest + strspn(largest, "+-.0123456789e");
	const char *one = intern_printf("1%s", unit);

	chart->panel = chart->joined = true;
	chart->unit = "";
	chart->hint =
		"The vertical scale is logarithmic, and so is the other where it starts above 0.";
	chart->rule = measure == MEASURE_RATIO ? 1 : NAN;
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
	size_t measures[2];
	const size_t count = report->medium == MEDIUM_PAGE ? measures_of(group, measures) : 0;

	for (size_t i = 0; i < keys_of(group)->count; i++) {
		AUTO_SWEEP struct sweep sweep = sweep_of(group, keys_of(group)->items[i]);

		if (!sweep.curve_count)
			continue;
		add_table(group, &sweep, section);
		for (size_t k = 0; k < count; k++)
			add_chart(group, &sweep, measures[k], section);
	}
}

static bool is_unharmed(const struct line *line)
{
	return line && line->cell->figures.ratio <= UNHARMED_RATIO &&
	       !isinf(line->cell->estimates[MEASURE_RATIO].lowered);
}

/* A higher rate counts only if all lower ones did no harm either. */
static void add_harmless_rate(const struct sweep *sweep, const struct curve *curve,
			      struct strv *met, struct strv *missed)
{
	size_t within = 0;
	const struct line *line;
	const struct line *next;
	const char *rate;
	const char *ratio = NULL;
	bool unsure;

	while (within < sweep->values.count && is_unharmed(curve->lines[within]))
		within++;
	line = curve->lines[within ? within - 1 : 0];
	rate = sweep->values.items[within ? within - 1 : 0];
	if (!within && !(line && line->cell->figures.ratio > UNHARMED_RATIO &&
			 !isinf(line->cell->estimates[MEASURE_RATIO].raised))) {
		strv_addf(met, "unknown on %s", curve->name);
		return;
	}
	ratio = line_shown(line, "ratio");
	ratio = isfinite(line->cell->figures.ratio_ci.low) ?
			intern_printf("%s, 95%%: %s", ratio, line_shown(line, "ratio_lo")) :
			intern_printf("%s, too few runs for an interval", ratio);
	next = within < sweep->values.count ? curve->lines[within] : NULL;
	unsure = (within && line->cell->figures.ratio_ci.high > UNHARMED_RATIO) ||
		 (next && next->cell->figures.ratio_ci.low <= UNHARMED_RATIO);
	strv_addf(within ? met : missed, "%s on %s (Ratio %s%s)",
		  isfinite(number_of(rate)) ? rate : "the load's full speed", curve->name, ratio,
		  unsure ? UNSURE : "");
}

void add_rate_findings(const struct group *group, struct strv *clauses)
{
	for (size_t i = 0; i < keys_of(group)->count; i++) {
		AUTO_SWEEP struct sweep sweep = sweep_of(group, keys_of(group)->items[i]);
		AUTO_STRV struct strv met = { 0 };
		AUTO_STRV struct strv missed = { 0 };
		const char *rest =
			sweep.curve_count > MOST_CURVES_TOLD ? "; the table has the others" : "";

		if (!text_ends(sweep.key, ".rate"))
			continue;
		for (size_t k = 0; k < sweep.curve_count && k < MOST_CURVES_TOLD; k++)
			add_harmless_rate(&sweep, &sweep.curves[k], &met, &missed);
		if (met.count)
			strv_addf(clauses, "the largest %s that kept the job within %.0f%% is %s%s",
				  sweep.key, 100 * (UNHARMED_RATIO - 1), intern_prose(&met), rest);
		if (missed.count)
			strv_addf(clauses,
				  "even the lowest %s slowed the job by more than %.0f%%: %s%s",
				  sweep.key, 100 * (UNHARMED_RATIO - 1), intern_prose(&missed),
				  rest);
	}
}
