#include "harness/stats/metrics.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "lib/util/text.h"

const json_t *table_views(const struct table *table)
{
	return table_job(table)->views;
}

bool view_has_shape(const json_t *view, enum view_shape shape)
{
	return text_is(get_text(view, "shape"), view_shape_names[shape]);
}

bool table_has_view(const struct table *table, enum view_shape shape)
{
	for (size_t i = 0; i < json_array_size(table_views(table)); i++)
		if (view_has_shape(json_array_get(table_views(table), i), shape))
			return true;
	return false;
}

json_t *table_gather_metrics(const struct table *table)
{
	json_t *metrics = must(json_array());
	const json_t *view;
	size_t i;

	json_array_foreach(table_views(table), i, view)
		json_array_extend(metrics, json_object_get(view, "metrics"));
	return metrics;
}

const struct sample *cell_first_valid(const struct cell *cell)
{
	for (size_t i = 0; i < cell->sample_count; i++)
		if (!cell->samples[i]->error)
			return cell->samples[i];
	return NULL;
}

static double raw_value(const char *name, const struct sample *sample)
{
	const char *dot = strchr(name, '.');

	if (text_is(name, "wall_ns"))
		return (double)sample->wall_ns;
	if (!dot)
		return get_figure(sample->counters, name);
	return get_figure(json_object_getn(sample->phases, name, (size_t)(dot - name)), dot + 1);
}

double metric_mean_of(const char *name, const struct cell *cell)
{
	double sum = 0;

	for (size_t i = 0; i < cell->sample_count; i++)
		sum += cell->samples[i]->error ? 0 : raw_value(name, cell->samples[i]);
	return cell->figures.runs ? sum / cell->figures.runs : (double)NAN;
}

static double scaled(const json_t *metric, double of, double per)
{
	const double value =
		get_figure(metric, "scale") * of / (*get_text(metric, "per") ? per : 1);

	if (!isfinite(value))
		return NAN;
	return value > get_figure(metric, "most") ? get_figure(metric, "most") : value;
}

struct metric_value metric_value_of(const json_t *metric, const struct cell *cell)
{
	const char *of = get_text(metric, "of");
	const char *per = get_text(metric, "per");
	const char *statistic = get_text(metric, "statistic");
	AUTO_FREE double *values = xcalloc(cell->sample_count, sizeof(*values));
	struct metric_value out = { NAN, NAN, NAN };
	size_t count = 0;

	for (size_t i = 0; i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];

		if (sample->error)
			continue;
		values[count] = scaled(metric, raw_value(of, sample), raw_value(per, sample));
		if (isnan(values[count++]))
			return out;
	}
	if (!count)
		return out;
	out.lowest = gsl_stats_min(values, 1, count);
	out.deviation = count > 1 ? gsl_stats_sd(values, 1, count) : (double)NAN;
	if (text_is(statistic, statistic_names[STATISTIC_MEDIAN]))
		out.value = gsl_stats_median(values, 1, count);
	else if (text_is(statistic, statistic_names[STATISTIC_MAXIMUM]))
		out.value = gsl_stats_max(values, 1, count);
	else if (text_is(statistic, statistic_names[STATISTIC_MEAN]))
		out.value = scaled(metric, metric_mean_of(of, cell), metric_mean_of(per, cell));
	return out;
}

bool metric_marks(const json_t *metric, const struct cell *cell)
{
	return *get_text(metric, "mark") && cell->figures.runs &&
	       !(metric_value_of(metric, cell).lowest >= get_figure(metric, "least"));
}
