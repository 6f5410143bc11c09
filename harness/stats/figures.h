/* A cell's samples reduced to the numbers of a report. NaN stands for unknown. Pure functions. */
#pragma once

#include "harness/record/posted_row.h"
#include "harness/record/sample.h"
#include "harness/stats/estimate.h"

struct series {
	const struct sample *const *samples; /* failed ones are passed over */
	size_t count;
};

struct figures {
	uint32_t runs;
	bool runs_unknown; /* the earliest posted tables do not say */
	bool moves_data; /* the load's bytes measure its work */
	uint32_t failed;
	double time_s;
	double time_sd_s;
	double time_sd_pct;
	double time_median_s;
	uint32_t outliers;
	double time_min_s;
	double time_max_s;
	double span_s; /* that the load's and the device's figures cover */
	double cpu_s;
	double cpu_pct;
	double loads;
	double loads_per_s;
	double lcpu_pct; /* unknown if these bounds lie far apart */
	double lcpu_pct_lo; /* as the kernel counted it */
	double lcpu_pct_hi; /* with what only a guest's host saw; NaN without that count */
	double load_read_bytes_per_s;
	double load_written_bytes_per_s;
	double device_read_bytes_per_s;
	double device_written_bytes_per_s;
	double head_start_s;
	double used_pct;
	double ratio;
	struct interval ratio_ci; /* 95% */
	double stretch;

	/* Why the Time is what it is. In percentages of CPU time, 100 is one CPU. */
	double extra_s;
	double cpu_growth_s;
	double waiting_s;
	double cpu_stall_pct;
	double io_stall_pct;
	double memory_stall_pct;
	double neither_cpu_pct; /* of neither job nor load */
	double kernel_threads_pct;
	double other_processes_pct;
	double idle_pct;
	double steal_pct;
	double device_read_mib_per_s;
	double device_written_mib_per_s;
	double device_busy_pct;
	double device_latency_ms;
	double device_flushes_per_s;
	double write_amplification;
	double alone_loads_per_s;
	double kept_pct;

	/* With fs.age, how the job's files lie. */
	double extents_per_file;
	double following_pct;
	double free_extent_kib;
};

/* Failed samples are counted, and enter nothing else. Ratio and what follows are left 0. */
struct figures figures_of(struct series series);
/* Adds why the Time is what it is. The figures must have their Ratio and Stretch by then. */
void figures_add_causes(struct series series, struct figures *figures);
/* "jbd2/loop0-8 3.1, kswapd0 0.4": the busiest threads of neither job nor load, with their CPU%. */
char *causes_top_threads(struct series series);
/* NaN if the row has none of that name. */
double posted_own_figure(const struct posted_row *row, const char *name);

/*
 * The load's bytes in one direction, for its rate: with those that had waited in the cache, and no
 * more than its device counted. Without a device's count, they are the load's own.
 */
double load_bytes_moved(const struct sample *sample, bool writes);

enum reach {
	REACH_YES,
	REACH_NO,
	REACH_UNKNOWN,
};

/*
 * Whether the device's counters bear out the bytes that the load says it read or wrote, beyond
 * what the job moves by itself. `job_alone` is the baseline on that device, or NULL.
 */
enum reach load_reach(const struct sample *sample, const struct workload_record *load,
		      const struct figures *job_alone);
