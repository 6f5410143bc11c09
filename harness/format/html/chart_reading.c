#include "harness/format/html/chart_reading.h"

#include <math.h>
#include <stdlib.h>

#include "harness/stats/metrics.h"

#define FURTHEST_INTERVAL_FACTOR 1.6

static int by_value(const void *first, const void *second)
{
	const struct dot *a = first;
	const struct dot *b = second;

	return (a->value > b->value) - (a->value < b->value);
}

void reading_take_dots(struct reading *reading, struct dot *dots, size_t count)
{
	const bool thinned = count > MOST_DOTS;

	qsort(dots, count, sizeof(*dots), by_value);
	reading->dot_count = thinned ? MOST_DOTS : count;
	for (size_t i = 0; i < reading->dot_count; i++)
		reading->dots[i] = dots[thinned ? i * (count - 1) / (MOST_DOTS - 1) : i];
}

/* Without a metric, its wall seconds. */
static double sample_value(const struct sample *sample, const json_t *metric)
{
	const struct cell alone = { .samples = &sample, .sample_count = 1, .figures.runs = 1 };

	return metric ? metric_value_of(metric, &alone).value : (double)sample->wall_ns / 1e9;
}

static void add_dots(struct reading *reading, const struct cell *cell, const json_t *metric,
		     double unit)
{
	AUTO_FREE struct dot *dots = xcalloc(cell->sample_count, sizeof(*dots));
	size_t count = 0;

	for (size_t i = 0; i < cell->sample_count && !cell->posted; i++) {
		const struct sample *sample = cell->samples[i];
		const double value = sample_value(sample, metric) / unit;

		if (!sample->error && isfinite(value))
			dots[count++] =
				(struct dot){ value, !metric && figures_is_outlier(&cell->figures,
										   sample) };
	}
	reading_take_dots(reading, dots, count);
}

struct reading reading_of_time(const struct cell *cell, size_t series)
{
	struct reading reading = { .series = series,
				   .value = cell->figures.time_s,
				   .low = cell->figures.time_lo_s,
				   .high = cell->figures.time_hi_s };

	add_dots(&reading, cell, NULL, 1);
	return reading;
}

struct reading reading_of_ratio(const struct cell *cell, size_t series)
{
	struct reading reading = { .series = series,
				   .value = cell->figures.ratio,
				   .low = cell->figures.ratio_lo,
				   .high = cell->figures.ratio_hi };

	/* With --until, the Ratio's divisor is of the cell's own rounds, not the whole baseline. */
	add_dots(&reading, cell, NULL, cell->figures.time_s / cell->figures.ratio);
	return reading;
}

struct reading reading_of_metric(const struct cell *cell, size_t series, const json_t *metric,
				 double unit)
{
	struct reading reading = { .series = series,
				   .value = metric_value_of(metric, cell).value / unit,
				   .low = NAN,
				   .high = NAN };

	add_dots(&reading, cell, metric, unit);
	return reading;
}

static void extend(struct extent *extent, bool logarithmic, double value)
{
	if (!logarithmic || value > 0)
		extent_add(extent, value);
}

void reading_extend(const struct reading *reading, bool logarithmic, struct extent *extent)
{
	extend(extent, logarithmic, reading->value);
	for (size_t i = 0; i < reading->dot_count; i++)
		extend(extent, logarithmic, reading->dots[i].value);
	if (!isfinite(reading->value) || !isfinite(reading->low) || !isfinite(reading->high))
		return;
	extend(extent, logarithmic, fmax(reading->low, reading->value / FURTHEST_INTERVAL_FACTOR));
	extend(extent, logarithmic, fmin(reading->high, reading->value * FURTHEST_INTERVAL_FACTOR));
}
