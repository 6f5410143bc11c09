/* The figures that say why a cell's Time is what it is, from the monitors. */
#include "harness/stats/figures.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "lib/util/units.h"

#define THREADS_NAMED 4
#define LEAST_NAMED_PCT 0.05

static double mean_of(struct series series, enum monitor monitor)
{
	return series_mean(series, offsetof(struct sample, monitors) + monitor * sizeof(int64_t));
}

static void add_time(struct series series, struct figures *figures)
{
	const double per_span = 100 / (figures->span_s * 1e9);

	figures->extra_s = figures->time_s - figures->time_s / figures->ratio;
	figures->waiting_s = figures->time_s - figures->time_s / figures->stretch;
	figures->cpu_growth_s = round((figures->extra_s - figures->waiting_s) * 1e9) / 1e9 + 0.0;
	figures->cpu_stall_pct = mean_of(series, MONITOR_CPU_STALL) * per_span;
	figures->io_stall_pct = mean_of(series, MONITOR_IO_STALL) * per_span;
	figures->memory_stall_pct = mean_of(series, MONITOR_MEMORY_STALL) * per_span;
}

static void add_cpu(struct series series, struct figures *figures)
{
	const double per_span = 100 / (figures->span_s * 1e9);
	double threads;
	double rest;

	figures->kernel_threads_pct = mean_of(series, MONITOR_KERNEL_THREADS) * per_span;
	figures->other_processes_pct = mean_of(series, MONITOR_OTHER_PROCESSES) * per_span;
	figures->idle_pct = mean_of(series, MONITOR_IDLE) * per_span;
	figures->steal_pct = mean_of(series, MONITOR_STEAL) * per_span;
	rest = 100 * mean_of(series, MONITOR_CPUS) - figures->idle_pct -
	       fmax(figures->steal_pct, 0) - mean_of(series, MONITOR_JOB_CPU) * per_span -
	       figures->lcpu_pct_lo;
	threads = fmax(figures->kernel_threads_pct, 0) + fmax(figures->other_processes_pct, 0);
	/* Idle time comes in ticks, so the rest can fall below the threads that were seen in it. */
	figures->neither_cpu_pct = isnan(rest) ? NAN : fmax(rest, threads);
}

static void add_device(struct series series, struct figures *figures)
{
	const double counted = figures->load_written_bytes_per_s * figures->span_s;
	const bool job_elsewhere = series.count && series.samples[0]->job_facts.known;
	const double written = (isnan(counted) ? mean_of(series, MONITOR_LOAD_DIRTIED) : counted) +
			       (job_elsewhere ? 0 : mean_of(series, MONITOR_JOB_DIRTIED));

	figures->device_read_mib_per_s = figures->device_read_bytes_per_s / MIB;
	figures->device_written_mib_per_s = figures->device_written_bytes_per_s / MIB;
	figures->device_busy_pct = mean_of(series, MONITOR_DEVICE_BUSY) / 1e7 / figures->span_s;
	figures->device_latency_ms = mean_of(series, MONITOR_DEVICE_WAIT) / 1e6 /
				     mean_of(series, MONITOR_DEVICE_REQUESTS);
	figures->device_flushes_per_s = mean_of(series, MONITOR_DEVICE_FLUSHES) / figures->span_s;
	/* What the fsync probe makes the device write cannot be told from the rest. */
	figures->write_amplification =
		isnan(figures->probes_ms[PROBE_FSYNC][PROBE_P50]) ?
			figures->device_written_bytes_per_s * figures->span_s / written :
			NAN;
}

static void add_fairness(struct series series, struct figures *figures)
{
	double passes = 0;

	for (size_t i = 0; i < series.count; i++)
		passes += series.samples[i]->error ?
				  0 :
				  series.samples[i]->alone_passes / figures->runs;
	figures->alone_loads_per_s =
		passes / (series_mean(series, offsetof(struct sample, alone_wall_ns)) / 1e9);
	figures->kept_pct = 100 * figures->loads_per_s / figures->alone_loads_per_s;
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

void figures_add_causes(struct series series, struct figures *figures)
{
	for (size_t i = 0; i < (size_t)PROBES * PROBE_FIGURES; i++)
		figures->probes_ms[i / PROBE_FIGURES][i % PROBE_FIGURES] = probe_figure(series, i);
	add_time(series, figures);
	add_cpu(series, figures);
	add_device(series, figures);
	add_fairness(series, figures);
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
