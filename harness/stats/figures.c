#include "harness/stats/figures.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Caching and truncation swallow part of an honest load's bytes, but not nine tenths. */
#define LEAST_SHARE_ON_DEVICE 0.1

/* An outlier lies this many robust standard deviations from the median, and this share of it. */
#define OUTLIER_DEVIATIONS 4
#define OUTLIER_SHARE 0.25
#define DEVIATION_PER_MAD 1.4826

/* LCPU% stands as one figure if its bounds differ by at most one point, or this share of it. */
#define LCPU_DOUBT_SHARE 0.25

#define MEAN(series, member) series_mean(series, offsetof(struct sample, member))

double series_mean(struct series series, size_t offset)
{
	double sum = 0;
	size_t count = 0;

	for (size_t i = 0; i < series.count; i++) {
		const int64_t value = *(const int64_t *)((const char *)series.samples[i] + offset);

		if (series.samples[i]->error)
			continue;
		sum += value == UNKNOWN ? (double)NAN : (double)value;
		count++;
	}
	return count ? sum / (double)count : (double)NAN;
}

bool figures_is_outlier(const struct figures *figures, const struct sample *sample)
{
	const double distance = fabs((double)sample->wall_ns / 1e9 - figures->time_median_s);

	return !sample->error && figures->runs >= FEWEST_FOR_INTERVAL &&
	       distance > OUTLIER_SHARE * figures->time_median_s &&
	       distance > OUTLIER_DEVIATIONS * DEVIATION_PER_MAD * figures->time_mad_s &&
	       (!sample->logged || distance > 1);
}

static double quotient(double dividend, double divisor)
{
	return divisor > 0 ? dividend / divisor : (double)NAN;
}

static void add_spread(const struct series *series, struct figures *figures)
{
	AUTO_FREE double *times = xcalloc(series->count, sizeof(*times));
	AUTO_FREE double *spare = xcalloc(series->count, sizeof(*spare));
	const size_t n = series->count;

	for (size_t i = 0; i < n; i++)
		times[i] = (double)series->samples[i]->wall_ns / 1e9;
	figures->time_sd_s = n > 1 ? gsl_stats_sd(times, 1, n) : (double)NAN;
	figures->time_min_s = n ? gsl_stats_min(times, 1, n) : (double)NAN;
	figures->time_max_s = n ? gsl_stats_max(times, 1, n) : (double)NAN;
	figures->time_median_s = n ? gsl_stats_median(times, 1, n) : (double)NAN;
	figures->time_mad_s = n ? gsl_stats_mad0(times, 1, n, spare) : (double)NAN;
	for (size_t i = 0; i < n; i++)
		figures->outliers += figures_is_outlier(figures, series->samples[i]);
}

/*
 * User-Mode Linux charges each tick to whoever runs at its end. A throttled writer is woken by a
 * tick and sleeps again before the next, so much of its time shows only in the host's count.
 */
static void add_load_cpu(struct series valid, struct figures *out)
{
	const double per_span = quotient(100, out->span_s * 1e9);
	const double job_ns =
		fmax(MEAN(valid, monitors[MONITOR_JOB_CPU]), MEAN(valid, job_cpu.total_ns));
	const double unclaimed_ns = MEAN(valid, guest_cpu_ns) - job_ns -
				    fmax(MEAN(valid, monitors[MONITOR_KERNEL_THREADS]), 0);

	out->lcpu_pct = out->lcpu_pct_lo =
		100 * quotient(MEAN(valid, load_cpu.total_ns) / 1e9, out->span_s);
	out->lcpu_pct_hi = isnan(unclaimed_ns) || out->loads == 0 ?
				   (double)NAN :
				   fmax(unclaimed_ns * per_span, out->lcpu_pct_lo);
	if (out->lcpu_pct_hi - out->lcpu_pct_lo > fmax(1, LCPU_DOUBT_SHARE * out->lcpu_pct_lo))
		out->lcpu_pct = NAN;
}

struct figures figures_of(const struct sample *const *samples, size_t count)
{
	AUTO_FREE const struct sample **kept = xcalloc(count, sizeof(const struct sample *));
	struct series valid = { .samples = kept };
	struct figures out = { .ratio = NAN,
			       .ratio_lo = NAN,
			       .ratio_hi = NAN,
			       .stretch = NAN,
			       .stretch_lo = NAN,
			       .stretch_hi = NAN };
	struct estimate time;
	struct interval interval;
	double passes = 0;
	double load_s;

	for (size_t i = 0; i < count; i++) {
		if (samples[i]->error)
			continue;
		kept[valid.count++] = samples[i];
		passes += samples[i]->passes;
	}
	out.runs = (uint32_t)valid.count;
	out.failed = (uint32_t)(count - valid.count);
	out.time_s = MEAN(valid, wall_ns) / 1e9;
	out.cpu_s = MEAN(valid, job_cpu.total_ns) / 1e9;
	out.cpu_pct = 100 * quotient(out.cpu_s, out.time_s);
	out.loads = quotient(passes, (double)valid.count);
	load_s = MEAN(valid, load_wall_ns) / 1e9;
	out.span_s = load_s > 0 ? load_s : out.time_s;
	out.loads_per_s = out.loads / out.span_s;
	/* The load went on between a job's phases too, and Loads is to go with Time. */
	if (valid.count && kept[0]->phases)
		out.loads = out.loads_per_s * out.time_s;
	add_load_cpu(valid, &out);
	out.load_read_bytes_per_s = quotient(MEAN(valid, load_read_bytes), out.span_s);
	out.load_written_bytes_per_s = quotient(MEAN(valid, load_written_bytes), out.span_s);
	out.device_read_bytes_per_s = quotient(MEAN(valid, device_read_bytes), out.span_s);
	out.device_written_bytes_per_s = quotient(MEAN(valid, device_written_bytes), out.span_s);
	out.head_start_s = MEAN(valid, head_start_ns) / 1e9;
	out.used_pct = 100 * quotient(MEAN(valid, used_bytes), MEAN(valid, capacity_bytes));
	add_spread(&valid, &out);
	time = estimate_of(valid, MEASURE_TIME);
	interval = estimate_interval(&time);
	out.time_lo_s = interval.low;
	out.time_hi_s = interval.high;
	return out;
}

struct figures figures_as_posted(const struct posted_row *row)
{
	struct figures out = figures_of(NULL, 0);
	const char *interval = row->cells[POSTED_INTERVAL];
	const char *dash = interval ? strchr(interval, '-') : NULL;

	out.runs = row->runs;
	out.time_s = posted_figure(row, POSTED_TIME);
	out.cpu_pct = posted_figure(row, POSTED_CPU);
	out.loads = posted_figure(row, POSTED_LOADS);
	out.lcpu_pct = posted_figure(row, POSTED_LCPU);
	out.ratio = posted_figure(row, POSTED_RATIO);
	if (dash && dash > interval && dash[1]) {
		out.ratio_lo = strtod(interval, NULL);
		out.ratio_hi = strtod(dash + 1, NULL);
	}
	return out;
}

static double bytes_moved(const struct figures *figures, bool writes)
{
	if (!figures)
		return 0;
	/* fmax() turns an unknown into 0. */
	return fmax(0, figures->span_s * (writes ? figures->device_written_bytes_per_s :
						   figures->device_read_bytes_per_s));
}

enum reach load_reach(const struct sample *sample, bool writes, const struct figures *job_alone)
{
	const int64_t claimed = writes ? sample->load_written_bytes : sample->load_read_bytes;
	const int64_t counted = writes ? sample->device_written_bytes : sample->device_read_bytes;
	const double own = (double)counted - bytes_moved(job_alone, writes);

	if (sample->facts.in_memory)
		return REACH_NO;
	if (claimed == UNKNOWN || counted == UNKNOWN)
		return REACH_UNKNOWN;
	return own > 0 && own >= LEAST_SHARE_ON_DEVICE * (double)claimed ? REACH_YES : REACH_NO;
}
