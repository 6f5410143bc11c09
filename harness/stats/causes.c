#include "harness/stats/causes.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "lib/util/units.h"

#define THREADS_NAMED 4
#define LEAST_NAMED_PCT 0.05

static double mean_of(struct series series, enum monitor monitor)
{
	return series_mean(series, offsetof(struct sample, monitors) + monitor * sizeof(int64_t));
}

static void add_time(struct series series, const struct figures *figures, double *causes)
{
	const double per_span = 100 / (figures->span_s * 1e9);

	causes[CAUSE_EXTRA_S] = figures->time_s - figures->time_s / figures->ratio;
	causes[CAUSE_WAITING_S] = figures->time_s - figures->time_s / figures->stretch;
	causes[CAUSE_CPU_GROWTH_S] =
		round((causes[CAUSE_EXTRA_S] - causes[CAUSE_WAITING_S]) * 1e9) / 1e9 + 0.0;
	causes[CAUSE_CPU_STALL_PCT] = mean_of(series, MONITOR_CPU_STALL) * per_span;
	causes[CAUSE_IO_STALL_PCT] = mean_of(series, MONITOR_IO_STALL) * per_span;
	causes[CAUSE_MEMORY_STALL_PCT] = mean_of(series, MONITOR_MEMORY_STALL) * per_span;
}

static void add_cpu(struct series series, const struct figures *figures, double *causes)
{
	const double per_span = 100 / (figures->span_s * 1e9);
	double rest;

	causes[CAUSE_KERNEL_THREADS_PCT] = mean_of(series, MONITOR_KERNEL_THREADS) * per_span;
	causes[CAUSE_OTHER_PROCESSES_PCT] = mean_of(series, MONITOR_OTHER_PROCESSES) * per_span;
	causes[CAUSE_IDLE_PCT] = mean_of(series, MONITOR_IDLE) * per_span;
	causes[CAUSE_STEAL_PCT] = mean_of(series, MONITOR_STEAL) * per_span;
	rest = 100 * mean_of(series, MONITOR_CPUS) - causes[CAUSE_IDLE_PCT] -
	       fmax(causes[CAUSE_STEAL_PCT], 0) - mean_of(series, MONITOR_JOB_CPU) * per_span -
	       figures->lcpu_pct_lo;
	/* Idle time comes in ticks, so the rest can fall below the threads that were seen in it. */
	if (!isnan(rest))
		causes[CAUSE_NEITHER_PCT] =
			fmax(rest, fmax(causes[CAUSE_KERNEL_THREADS_PCT], 0) +
					   fmax(causes[CAUSE_OTHER_PROCESSES_PCT], 0));
}

static void add_device(struct series series, const struct figures *figures, double *causes)
{
	const double counted = figures->load_written_bytes_per_s * figures->span_s;
	const bool job_elsewhere = series.count && series.samples[0]->job_facts.known;
	const double written = (isnan(counted) ? mean_of(series, MONITOR_LOAD_DIRTIED) : counted) +
			       (job_elsewhere ? 0 : mean_of(series, MONITOR_JOB_DIRTIED));

	causes[CAUSE_READ_MIB_PER_S] = figures->device_read_bytes_per_s / MIB;
	causes[CAUSE_WRITTEN_MIB_PER_S] = figures->device_written_bytes_per_s / MIB;
	causes[CAUSE_DEVICE_BUSY_PCT] =
		mean_of(series, MONITOR_DEVICE_BUSY) / 1e7 / figures->span_s;
	causes[CAUSE_DEVICE_LATENCY_MS] = mean_of(series, MONITOR_DEVICE_WAIT) / 1e6 /
					  mean_of(series, MONITOR_DEVICE_REQUESTS);
	causes[CAUSE_FLUSHES_PER_S] = mean_of(series, MONITOR_DEVICE_FLUSHES) / figures->span_s;
	/* What the fsync probe makes the device write cannot be told from the rest. */
	if (isnan(causes[CAUSE_PROBES + PROBE_FSYNC * PROBE_FIGURES]))
		causes[CAUSE_AMPLIFICATION] =
			figures->device_written_bytes_per_s * figures->span_s / written;
}

static void add_fairness(struct series series, const struct figures *figures, double *causes)
{
	double passes = 0;

	for (size_t i = 0; i < series.count; i++)
		passes += series.samples[i]->error ?
				  0 :
				  series.samples[i]->alone_passes / figures->runs;
	causes[CAUSE_LOAD_RATE] = figures->loads_per_s;
	causes[CAUSE_ALONE_RATE] =
		passes / (series_mean(series, offsetof(struct sample, alone_wall_ns)) / 1e9);
	causes[CAUSE_KEPT_PCT] = 100 * causes[CAUSE_LOAD_RATE] / causes[CAUSE_ALONE_RATE];
}

/* The median of the runs' percentiles, and the largest of their maxima. */
static double probe_figure(struct series series, size_t index)
{
	AUTO_FREE double *values = xcalloc(series.count, sizeof(*values));
	size_t count = 0;

	for (size_t i = 0; i < series.count; i++)
		if (series.samples[i]->monitors[MONITOR_PROBES + index] != UNKNOWN &&
		    !series.samples[i]->error)
			values[count++] =
				(double)series.samples[i]->monitors[MONITOR_PROBES + index] / 1e6;
	if (!count)
		return NAN;
	return index % PROBE_FIGURES == PROBE_MAXIMUM ? gsl_stats_max(values, 1, count) :
							gsl_stats_median(values, 1, count);
}

void causes_of(struct series series, const struct figures *figures, double *causes)
{
	for (size_t i = 0; i < CAUSES; i++)
		causes[i] = i < CAUSE_PROBES ? (double)NAN : probe_figure(series, i - CAUSE_PROBES);
	add_time(series, figures, causes);
	add_cpu(series, figures, causes);
	add_device(series, figures, causes);
	add_fairness(series, figures, causes);
}

char *causes_top_threads(struct series series)
{
	AUTO_NAMED_TIMES struct named_times all = { 0 };
	AUTO_STRV struct strv named = { 0 };
	double span_ns = 0;

	for (size_t i = 0; i < series.count; i++) {
		const struct sample *sample = series.samples[i];

		if (sample->error || (sample->monitors[MONITOR_OTHER_PROCESSES] == UNKNOWN &&
				      !sample->threads.count))
			continue;
		span_ns += (double)sample_span_ns(sample);
		for (size_t k = 0; k < sample->threads.count; k++)
			named_times_add(&all, sample->threads.items[k].name,
					sample->threads.items[k].ns);
	}
	named_times_sum(&all);
	for (size_t i = 0; i < all.count && i < THREADS_NAMED; i++) {
		const double percent = 100 * (double)all.items[i].ns / span_ns;

		if (percent >= LEAST_NAMED_PCT)
			strv_addf(&named, "%s %.1f", all.items[i].name, percent);
	}
	return strv_join(&named, ", ");
}
