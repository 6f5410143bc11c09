#include "harness/stats/figures.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Caching and truncation swallow part of an honest load's bytes, but not nine tenths. */
#define LEAST_SHARE_ON_DEVICE 0.1

struct series {
	const struct sample **samples;
	size_t count;
};

#define MEAN(series, member) mean_at(series, offsetof(struct sample, member))

/* One unknown makes the mean unknown: a mean of the others would be of different samples. */
static double mean_at(const struct series *series, size_t offset)
{
	double sum = 0;

	for (size_t i = 0; i < series->count; i++) {
		const int64_t value = *(const int64_t *)((const char *)series->samples[i] + offset);

		sum += value == UNKNOWN ? (double)NAN : (double)value;
	}
	return series->count ? sum / (double)series->count : (double)NAN;
}

static double quotient(double dividend, double divisor)
{
	return divisor > 0 ? dividend / divisor : (double)NAN;
}

static void add_spread(const struct series *series, struct figures *figures)
{
	AUTO_FREE double *times = xcalloc(series->count, sizeof(*times));
	const size_t n = series->count;

	for (size_t i = 0; i < n; i++)
		times[i] = (double)series->samples[i]->wall_ns / 1e9;
	figures->time_sd_s = n > 1 ? gsl_stats_sd(times, 1, n) : (double)NAN;
	figures->time_min_s = n ? gsl_stats_min(times, 1, n) : (double)NAN;
	figures->time_max_s = n ? gsl_stats_max(times, 1, n) : (double)NAN;
}

struct figures figures_of(const struct sample *const *samples, size_t count)
{
	AUTO_FREE const struct sample **kept = xcalloc(count, sizeof(const struct sample *));
	struct series valid = { .samples = kept };
	struct figures out = { .ratio = (double)NAN, .stretch = (double)NAN };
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
	out.time_s = MEAN(&valid, wall_ns) / 1e9;
	out.cpu_s = MEAN(&valid, job_cpu.total_ns) / 1e9;
	out.cpu_pct = 100 * quotient(out.cpu_s, out.time_s);
	out.loads = quotient(passes, (double)valid.count);
	load_s = MEAN(&valid, load_wall_ns) / 1e9;
	out.span_s = load_s > 0 ? load_s : out.time_s;
	out.lcpu_pct = 100 * quotient(MEAN(&valid, load_cpu.total_ns) / 1e9, out.span_s);
	out.load_read_bytes_per_s = quotient(MEAN(&valid, load_read_bytes), out.span_s);
	out.load_written_bytes_per_s = quotient(MEAN(&valid, load_written_bytes), out.span_s);
	out.device_read_bytes_per_s = quotient(MEAN(&valid, device_read_bytes), out.span_s);
	out.device_written_bytes_per_s = quotient(MEAN(&valid, device_written_bytes), out.span_s);
	out.head_start_s = MEAN(&valid, head_start_ns) / 1e9;
	out.used_pct = 100 * quotient(MEAN(&valid, used_bytes), MEAN(&valid, capacity_bytes));
	add_spread(&valid, &out);
	return out;
}

struct figures figures_as_posted(const struct posted_row *row)
{
	struct figures out = figures_of(NULL, 0);

	out.runs = row->runs;
	out.time_s = posted_figure(row, POSTED_TIME);
	out.cpu_pct = posted_figure(row, POSTED_CPU);
	out.loads = posted_figure(row, POSTED_LOADS);
	out.lcpu_pct = posted_figure(row, POSTED_LCPU);
	out.ratio = posted_figure(row, POSTED_RATIO);
	return out;
}

void figures_compare(struct figures *loaded, const struct figures *baseline)
{
	loaded->ratio = quotient(loaded->time_s, baseline->time_s);
	loaded->stretch = quotient(quotient(loaded->time_s, loaded->cpu_s),
				   quotient(baseline->time_s, baseline->cpu_s));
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

	if (get_flag(sample->facts, "in_memory"))
		return REACH_NO;
	if (claimed == UNKNOWN || counted == UNKNOWN)
		return REACH_UNKNOWN;
	return own > 0 && own >= LEAST_SHARE_ON_DEVICE * (double)claimed ? REACH_YES : REACH_NO;
}
