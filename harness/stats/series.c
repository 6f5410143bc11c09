#include "harness/stats/series.h"

double series_mean(struct series series, size_t offset, bool is_double)
{
	double sum = 0;
	double count = 0;

	for (size_t i = 0; i < series.count; i++) {
		const void *value = (const char *)series.samples[i] + offset;

		if (series.samples[i]->error)
			continue;
		sum += is_double ? *(const double *)value : counter_figure(*(const int64_t *)value);
		count++;
	}
	return count > 0 ? sum / count : (double)NAN;
}

double series_mean_named(struct series series, const char *name)
{
	double sum = 0;
	double count = 0;

	for (size_t i = 0; i < series.count; i++) {
		if (series.samples[i]->error)
			continue;
		sum += sample_figure_named(series.samples[i], name);
		count++;
	}
	return count > 0 ? sum / count : (double)NAN;
}
