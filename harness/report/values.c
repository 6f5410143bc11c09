#include "harness/report/values.h"

#include "lib/util/text.h"

void values_add_text(struct values *values, const char *key, const char *text)
{
	values_add_number(values, key, COLUMN_TEXT, NAN);
	values->items[values->count - 1].text = text_intern(text);
}

void values_add_number(struct values *values, const char *key, enum column_type type, double number)
{
	*ARRAY_PUSH(values->items, values->count) =
		(struct value){ .key = text_intern(key), .type = type, .number = number };
}

void values_add_column(struct values *values, const struct column *column, const struct cell *cell)
{
	const double number = column_number(column, cell);
	const char *text = column->type == COLUMN_TEXT		 ? column_text(column, cell) :
			   !column->interval && isfinite(number) ? column_as_written(column, cell) :
								   NULL;

	*ARRAY_PUSH(values->items, values->count) =
		(struct value){ column->key, column->type, text, number, false };
}

const struct value *values_find(const struct values *values, const char *key)
{
	for (size_t i = 0; i < values->count; i++)
		if (text_is(values->items[i].key, key))
			return &values->items[i];
	return NULL;
}

/* A job may give its figures any name, but cannot take that of a column. */
static void add_own(struct values *values, const char *key, bool is_count, double number)
{
	if (!column_find(key) && !values_find(values, key))
		values_add_number(
			values, key,
			is_count && number == floor(number) ? COLUMN_COUNT : COLUMN_FIGURE, number);
}

static void add_metrics(const struct cell *cell, struct values *values)
{
	const struct table *table = cell->table;

	for (size_t i = MEASURE_METRICS; i < table->measure_count; i++) {
		const struct metric *metric = table_metric(table, i);
		const struct view *view = table_view_of(table, i);
		const char *key = view == table->main_view && column_find(metric->key) ?
					  intern_printf(OWN_PREFIX "%s", metric->key) :
					  metric->key;

		add_own(values, key, text_is(metric->key, metric->of), cell_value(cell, i));
		if (view->shape == VIEW_AGAINST_REFERENCE)
			add_own(values, intern_printf("%s_ratio", key), false,
				cell_relative_metric(cell, metric));
	}
	for (size_t i = MEASURE_METRICS; i < table->measure_count; i++) {
		const char *key = table_measure_key(table, i);
		const char *prefix = column_find(key) ? OWN_PREFIX : "";

		if (table_view_of(table, i) != table->main_view)
			continue;
		add_own(values, intern_printf("%s%s_lo", prefix, key), false,
			cell_interval(cell, i).low);
		add_own(values, intern_printf("%s%s_hi", prefix, key), false,
			cell_interval(cell, i).high);
	}
}

struct values cell_own_values(const struct cell *cell)
{
	const struct sample *sample = cell_first_valid(cell);
	AUTO_STRV struct strv given = { 0 };
	struct values values = { 0 };

	add_metrics(cell, &values);
	for (size_t i = 0; sample && i < sample->job_figures.phase_count; i++) {
		const char *phase = sample->job_figures.phases[i].name;

		add_own(&values, intern_printf("%s_s", phase), false,
			cell_mean_named(cell, intern_printf("%s.wall_ns", phase)) / 1e9);
	}
	for (size_t i = 0; sample && i < sample->job_figures.counter_count; i++) {
		const char *name = sample->job_figures.counters[i].name;

		add_own(&values, name, true, cell_mean_named(cell, name));
	}
	cell_given_names(cell, &given);
	for_each(name, given)
		if (!text_ends(name, "wall_ns"))
			add_own(&values, name, true, cell_mean_named(cell, name));
	return values;
}
