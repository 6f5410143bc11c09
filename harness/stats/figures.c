#include "harness/stats/figures.h"

#include <gsl/gsl_statistics_double.h>

#include "lib/util/text.h"

/* LCPU% stands as one figure if its bounds differ by at most one point, or this share of it. */
#define LCPU_DOUBT_SHARE 0.25

#define THREADS_NAMED 4
#define LEAST_NAMED_PCT 0.05

#define MEAN(member) SERIES_MEAN(cell_series(cell), member)
#define CPU_PCT(member) (figure_per_second(cell, offsetof(struct sample, member)) / 1e7)

static double quotient(double dividend, double divisor)
{
	return divisor > 0 ? dividend / divisor : (double)NAN;
}

double figure_per_second(const struct cell *cell, size_t offset)
{
	const double load_ns = MEAN(load_wall_ns);

	return quotient(series_mean(cell_series(cell), offset, false),
			(load_ns > 0 ? load_ns : MEAN(wall_ns)) / 1e9);
}

enum time_statistic {
	TIME_SD,
	TIME_MIN,
	TIME_MAX,
	TIME_MEDIAN,
};

/* Where samples timed out, the rest are the fast ones alone, and only their least Time holds. */
static double of_times(const struct cell *cell, enum time_statistic which)
{
	AUTO_FREE double *times = xcalloc(cell->sample_count, sizeof(*times));
	size_t count = 0;

	for (size_t i = 0; i < cell->sample_count; i++)
		if (!cell->samples[i]->error)
			times[count++] = (double)cell->samples[i]->wall_ns / 1e9;
	if (count < (which == TIME_SD ? 2U : 1U) || (cell->timed_out && which != TIME_MIN))
		return NAN;
	if (which == TIME_MEDIAN)
		return gsl_stats_median(times, 1, count);
	return (which == TIME_SD  ? gsl_stats_sd :
		which == TIME_MIN ? gsl_stats_min :
				    gsl_stats_max)(times, 1, count);
}

double figure_time_sd_s(const struct cell *cell)
{
	return of_times(cell, TIME_SD);
}

double figure_time_sd_pct(const struct cell *cell)
{
	return 100 * figure_time_sd_s(cell) / cell_value(cell, MEASURE_TIME);
}

double figure_time_min_s(const struct cell *cell)
{
	return of_times(cell, TIME_MIN);
}

double figure_time_max_s(const struct cell *cell)
{
	return of_times(cell, TIME_MAX);
}

double figure_time_median_s(const struct cell *cell)
{
	return of_times(cell, TIME_MEDIAN);
}

double figure_cpu_pct(const struct cell *cell)
{
	return 100 * quotient(MEAN(job_cpu.total_ns), MEAN(wall_ns));
}

/* Loads goes with Time, which may be a bound, or leave out the pauses between a job's phases. */
double figure_loads(const struct cell *cell)
{
	if (cell->timed_out || (cell->succeeded && cell_first_valid(cell)->job_figures.phase_count))
		return cell_value(cell, MEASURE_PASS_RATE) * cell_value(cell, MEASURE_TIME);
	return MEAN(passes);
}

double figure_lcpu_pct(const struct cell *cell)
{
	const double low = figure_lcpu_pct_lo(cell);

	return figure_lcpu_pct_hi(cell) - low > fmax(1, LCPU_DOUBT_SHARE * low) ? NAN : low;
}

double figure_lcpu_pct_lo(const struct cell *cell)
{
	return CPU_PCT(load_cpu.total_ns);
}

/*
 * Without an exact clock, User-Mode Linux charges each tick to whoever runs at its end. A throttled
 * writer is woken by a tick and sleeps again before the next, so much of its time shows only in the
 * host's count.
 */
double figure_lcpu_pct_hi(const struct cell *cell)
{
	const double unclaimed =
		CPU_PCT(guest_cpu_ns) -
		fmax(CPU_PCT(monitors[MONITOR_JOB_CPU]), CPU_PCT(job_cpu.total_ns)) -
		fmax(CPU_PCT(monitors[MONITOR_KERNEL_THREADS]), 0);

	if (isnan(unclaimed) || cell_first_valid(cell)->cpu_exact || MEAN(passes) == 0)
		return NAN;
	return fmax(unclaimed, figure_lcpu_pct_lo(cell));
}

double figure_head_start_s(const struct cell *cell)
{
	return MEAN(head_start_ns) / 1e9;
}

double figure_used_pct(const struct cell *cell)
{
	return 100 * quotient(MEAN(used_bytes), MEAN(capacity_bytes));
}

double figure_extra_s(const struct cell *cell)
{
	if (!cell->baseline)
		return NAN;
	return cell_value(cell, MEASURE_TIME) * (1 - 1 / cell_value(cell, MEASURE_RATIO));
}

double figure_waiting_s(const struct cell *cell)
{
	return cell_value(cell, MEASURE_TIME) * (1 - 1 / cell_value(cell, MEASURE_STRETCH));
}

double figure_cpu_growth_s(const struct cell *cell)
{
	return round((figure_extra_s(cell) - figure_waiting_s(cell)) * 1e9) / 1e9 + 0.0;
}

double figure_neither_cpu_pct(const struct cell *cell)
{
	const double rest = 100 * MEAN(monitors[MONITOR_CPUS]) - CPU_PCT(monitors[MONITOR_IDLE]) -
			    fmax(CPU_PCT(monitors[MONITOR_STEAL]), 0) -
			    CPU_PCT(monitors[MONITOR_JOB_CPU]) - figure_lcpu_pct_lo(cell);
	const double threads = fmax(CPU_PCT(monitors[MONITOR_KERNEL_THREADS]), 0) +
			       fmax(CPU_PCT(monitors[MONITOR_OTHER_PROCESSES]), 0);

	/* Idle time comes in ticks, so the rest can fall below the threads that were seen in it. */
	return isnan(rest) ? NAN : fmax(rest, threads);
}

double figure_device_latency_ms(const struct cell *cell)
{
	return MEAN(monitors[MONITOR_DEVICE_WAIT]) / 1e6 / MEAN(monitors[MONITOR_DEVICE_REQUESTS]);
}

double figure_write_amplification(const struct cell *cell)
{
	const bool job_elsewhere = cell->sample_count && cell->samples[0]->job_facts.known;
	const double counted = MEAN(load_written_bytes);
	const double written = (isnan(counted) ? MEAN(monitors[MONITOR_LOAD_DIRTIED]) : counted) +
			       (job_elsewhere ? 0 : MEAN(monitors[MONITOR_JOB_DIRTIED]));

	/* What the fsync probe makes the device write cannot be told from the rest. */
	for (size_t i = 0; i < cell->sample_count; i++)
		if (cell->samples[i]->monitors[MONITOR_PROBES + PROBE_FSYNC * PROBE_FIGURES] !=
		    UNKNOWN)
			return NAN;
	return MEAN(device_written_bytes) / written;
}

double figure_alone_loads_per_s(const struct cell *cell)
{
	return MEAN(alone_passes) / (MEAN(alone_wall_ns) / 1e9);
}

double figure_kept_pct(const struct cell *cell)
{
	return 100 * cell_value(cell, MEASURE_PASS_RATE) / figure_alone_loads_per_s(cell);
}

#define PLACED(member) counter_figure(cell->row->facts->placement.member)

double figure_extents_per_file(const struct cell *cell)
{
	return PLACED(extents) / PLACED(files);
}

double figure_following_pct(const struct cell *cell)
{
	return 100 * PLACED(following_blocks) / PLACED(blocks);
}

double figure_free_extent_kib(const struct cell *cell)
{
	return PLACED(free_bytes) / 1024 / PLACED(free_extents);
}

const char *figure_top_threads(const struct cell *cell)
{
	AUTO_NAMED_TIMES struct named_times all = { 0 };
	AUTO_STRV struct strv named = { 0 };
	double span_ns = 0;

	for (size_t i = 0; i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];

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
	return intern_join(&named, ", ");
}
