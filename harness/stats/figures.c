#include "harness/stats/figures.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

/* A load that moves less than this is not meant to load a disk. Its calls count pipes too. */
#define LEAST_STORED_BYTES_PER_S MIB
#define LEAST_CALL_BYTES_PER_S (16 * MIB)
#define STORED_SHARE_OF_CALLS 0.1

/* LCPU% stands as one figure if its bounds differ by at most one point, or this share of it. */
#define LCPU_DOUBT_SHARE 0.25

#define THREADS_NAMED 4
#define LEAST_NAMED_PCT 0.05

#define MEAN(series, member) series_mean(series, offsetof(struct sample, member))

/* The mean of the int64_t at that offset in each sample. One unknown makes the mean unknown. */
static double series_mean(struct series series, size_t offset)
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
	figures->time_median_s = n ? gsl_stats_median(times, 1, n) : (double)NAN;
	figures->time_sd_pct = 100 * figures->time_sd_s / figures->time_s;
}

/*
 * Without an exact clock, User-Mode Linux charges each tick to whoever runs at its end. A throttled
 * writer is woken by a tick and sleeps again before the next, so much of its time shows only in the
 * host's count.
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
	out->lcpu_pct_hi = isnan(unclaimed_ns) || valid.samples[0]->cpu_exact || out->loads == 0 ?
				   (double)NAN :
				   fmax(unclaimed_ns * per_span, out->lcpu_pct_lo);
	if (out->lcpu_pct_hi - out->lcpu_pct_lo > fmax(1, LCPU_DOUBT_SHARE * out->lcpu_pct_lo))
		out->lcpu_pct = NAN;
}

struct figures figures_of(struct series series)
{
	AUTO_FREE const struct sample **kept = xcalloc(series.count, sizeof(const struct sample *));
	struct series valid = { .samples = kept };
	struct figures out = { 0 };
	double passes = 0;
	double load_s;

	for (size_t i = 0; i < series.count; i++) {
		if (series.samples[i]->error)
			continue;
		kept[valid.count++] = series.samples[i];
		passes += series.samples[i]->passes;
	}
	out.runs = (uint32_t)valid.count;
	out.failed = (uint32_t)(series.count - valid.count);
	out.time_s = MEAN(valid, wall_ns) / 1e9;
	out.cpu_s = MEAN(valid, job_cpu.total_ns) / 1e9;
	out.cpu_pct = 100 * quotient(out.cpu_s, out.time_s);
	out.loads = quotient(passes, (double)valid.count);
	load_s = MEAN(valid, load_wall_ns) / 1e9;
	out.span_s = load_s > 0 ? load_s : out.time_s;
	out.loads_per_s = out.loads / out.span_s;
	/* The load went on between a job's phases too, and Loads is to go with Time. */
	if (valid.count && kept[0]->job_figures.phase_count)
		out.loads = out.loads_per_s * out.time_s;
	add_load_cpu(valid, &out);
	out.load_read_bytes_per_s = quotient(MEAN(valid, load_read_bytes), out.span_s);
	out.load_written_bytes_per_s = quotient(MEAN(valid, load_written_bytes), out.span_s);
	/* Bytes that the kernel counted for a load say less than its passes, if it makes any. */
	out.moves_data = (out.load_read_bytes_per_s + out.load_written_bytes_per_s > 0 ||
			  MEAN(valid, drained_bytes) > 0) &&
			 !(MEAN(valid, load_read_call_bytes) >= 0 && out.loads > 0);
	out.device_read_bytes_per_s = quotient(MEAN(valid, device_read_bytes), out.span_s);
	out.device_written_bytes_per_s = quotient(MEAN(valid, device_written_bytes), out.span_s);
	out.head_start_s = MEAN(valid, head_start_ns) / 1e9;
	out.used_pct = 100 * quotient(MEAN(valid, used_bytes), MEAN(valid, capacity_bytes));
	add_spread(&valid, &out);
	return out;
}

static void add_time(struct series series, struct figures *figures)
{
	const double per_span = 100 / (figures->span_s * 1e9);

	figures->extra_s = figures->time_s - figures->time_s / figures->ratio;
	figures->waiting_s = figures->time_s - figures->time_s / figures->stretch;
	figures->cpu_growth_s = round((figures->extra_s - figures->waiting_s) * 1e9) / 1e9 + 0.0;
	figures->cpu_stall_pct = MEAN(series, monitors[MONITOR_CPU_STALL]) * per_span;
	figures->io_stall_pct = MEAN(series, monitors[MONITOR_IO_STALL]) * per_span;
	figures->memory_stall_pct = MEAN(series, monitors[MONITOR_MEMORY_STALL]) * per_span;
}

static void add_cpu(struct series series, struct figures *figures)
{
	const double per_span = 100 / (figures->span_s * 1e9);
	double threads;
	double rest;

	figures->kernel_threads_pct = MEAN(series, monitors[MONITOR_KERNEL_THREADS]) * per_span;
	figures->other_processes_pct = MEAN(series, monitors[MONITOR_OTHER_PROCESSES]) * per_span;
	figures->idle_pct = MEAN(series, monitors[MONITOR_IDLE]) * per_span;
	figures->steal_pct = MEAN(series, monitors[MONITOR_STEAL]) * per_span;
	rest = 100 * MEAN(series, monitors[MONITOR_CPUS]) - figures->idle_pct -
	       fmax(figures->steal_pct, 0) - MEAN(series, monitors[MONITOR_JOB_CPU]) * per_span -
	       figures->lcpu_pct_lo;
	threads = fmax(figures->kernel_threads_pct, 0) + fmax(figures->other_processes_pct, 0);
	/* Idle time comes in ticks, so the rest can fall below the threads that were seen in it. */
	figures->neither_cpu_pct = isnan(rest) ? NAN : fmax(rest, threads);
}

static bool probes_write(struct series series)
{
	for (size_t i = 0; i < series.count; i++)
		if (series.samples[i]->monitors[MONITOR_PROBES + PROBE_FSYNC * PROBE_FIGURES] !=
		    UNKNOWN)
			return true;
	return false;
}

static void add_device(struct series series, struct figures *figures)
{
	const double counted = figures->load_written_bytes_per_s * figures->span_s;
	const bool job_elsewhere = series.count && series.samples[0]->job_facts.known;
	const double written =
		(isnan(counted) ? MEAN(series, monitors[MONITOR_LOAD_DIRTIED]) : counted) +
		(job_elsewhere ? 0 : MEAN(series, monitors[MONITOR_JOB_DIRTIED]));

	figures->device_read_mib_per_s = figures->device_read_bytes_per_s / MIB;
	figures->device_written_mib_per_s = figures->device_written_bytes_per_s / MIB;
	figures->device_busy_pct =
		MEAN(series, monitors[MONITOR_DEVICE_BUSY]) / 1e7 / figures->span_s;
	figures->device_latency_ms = MEAN(series, monitors[MONITOR_DEVICE_WAIT]) / 1e6 /
				     MEAN(series, monitors[MONITOR_DEVICE_REQUESTS]);
	figures->device_flushes_per_s =
		MEAN(series, monitors[MONITOR_DEVICE_FLUSHES]) / figures->span_s;
	/* What the fsync probe makes the device write cannot be told from the rest. */
	figures->write_amplification = !probes_write(series) ? figures->device_written_bytes_per_s *
								       figures->span_s / written :
							       NAN;
}

static void add_fairness(struct series series, struct figures *figures)
{
	double passes = 0;

	for (size_t i = 0; i < series.count; i++)
		passes += series.samples[i]->error ?
				  0 :
				  series.samples[i]->alone_passes / figures->runs;
	figures->alone_loads_per_s = passes / (MEAN(series, alone_wall_ns) / 1e9);
	figures->kept_pct = 100 * figures->loads_per_s / figures->alone_loads_per_s;
}

void figures_add_causes(struct series series, struct figures *figures)
{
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

double posted_own_figure(const struct posted_row *row, const char *name)
{
	for (size_t i = 0; i < row->own_count; i++)
		if (text_names(row->own[i].name, name))
			return row->own[i].value;
	return NAN;
}

double load_bytes_moved(const struct sample *sample, bool writes)
{
	const int64_t claimed = writes ? sample->load_written_bytes : sample->load_read_bytes;
	const int64_t counted = writes ? sample->device_written_bytes : sample->device_read_bytes;

	if (claimed == UNKNOWN || counted == UNKNOWN)
		return counter_figure(claimed);
	return fmin((double)claimed + (writes ? fmax((double)sample->drained_bytes, 0) : 0),
		    (double)counted);
}

/* What the device moved in one direction, beyond what the job moves alone. */
static double moved_for_load(const struct sample *sample, bool writes,
			     const struct figures *job_alone)
{
	const double counted =
		counter_figure(writes ? sample->device_written_bytes : sample->device_read_bytes);

	if (!job_alone)
		return counted;
	/* fmax() turns an unknown into 0. */
	return counted -
	       fmax(0, job_alone->span_s * (writes ? job_alone->device_written_bytes_per_s :
						     job_alone->device_read_bytes_per_s));
}

static enum reach reach_of(const struct sample *sample, double claimed, double moved)
{
	if (sample->facts.in_memory)
		return REACH_NO;
	if (isnan(claimed) || isnan(moved))
		return REACH_UNKNOWN;
	return moved > 0 && moved >= LEAST_SHARE_ON_DEVICE * claimed ? REACH_YES : REACH_NO;
}

/* For a load such as a user's command, which may read or write, and for which the kernel counts. */
static enum reach uncounted_reach(const struct sample *sample, const struct figures *job_alone)
{
	const double span_s = (double)sample_span_ns(sample) / 1e9;
	const double stored = (double)sample->load_read_bytes + (double)sample->load_written_bytes;
	const double calls =
		(double)max_i64(sample->load_read_call_bytes, sample->load_write_call_bytes);
	const double read = moved_for_load(sample, false, job_alone);
	const double written = moved_for_load(sample, true, job_alone);
	const double moved = isnan(read + written) ? (double)NAN : fmax(read, 0) + fmax(written, 0);

	if (stored >= LEAST_STORED_BYTES_PER_S * span_s)
		return reach_of(sample, stored, moved);
	if (calls >= LEAST_CALL_BYTES_PER_S * span_s)
		return reach_of(sample, STORED_SHARE_OF_CALLS * calls, moved);
	return REACH_YES;
}

enum reach load_reach(const struct sample *sample, const struct workload_record *load,
		      const struct figures *job_alone)
{
	const bool writes = load->device_use == DEVICE_WRITTEN;

	if (sample->error)
		return REACH_YES;
	if (load->gives_account && sample->passes == 0)
		return REACH_NO;
	if (load->device_use == DEVICE_UNCHECKED)
		return sample->load_read_call_bytes == UNKNOWN || load->bounds_memory ?
			       REACH_YES :
			       uncounted_reach(sample, job_alone);
	/* A tar load's writes leave in bursts, between which its reads keep the device busy. */
	if (writes && !load->part_count && sample->load_read_bytes > 0 &&
	    reach_of(sample, (double)sample->load_read_bytes,
		     moved_for_load(sample, false, job_alone)) == REACH_YES)
		return REACH_YES;
	return reach_of(
		sample,
		counter_figure(writes ? sample->load_written_bytes : sample->load_read_bytes),
		moved_for_load(sample, writes, job_alone));
}
