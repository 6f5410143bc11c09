/* A cell's samples reduced to the numbers of a report. NaN stands for unknown. Pure functions. */
#pragma once

#include "harness/record/posted_row.h"
#include "harness/record/sample.h"

struct series {
	const struct sample *const *samples; /* void ones are passed over */
	size_t count;
};

struct figures {
	uint32_t runs;
	bool runs_unknown; /* the earliest posted tables do not say */
	bool moves_data; /* the load's bytes measure its work */
	uint32_t failed;
	double time_s;
	double time_sd_s;
	double time_median_s;
	double time_mad_s; /* the median distance from that median */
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
	double stretch;
	double load_rate; /* in bytes or passes a second, as its block says */
	/* The ends of the 95% intervals. */
	double time_lo_s;
	double time_hi_s;
	double ratio_lo;
	double ratio_hi;
	double stretch_lo;
	double stretch_hi;
	double loads_per_s_lo;
	double loads_per_s_hi;
	double load_rate_lo;
	double load_rate_hi;
};

/* Void samples are counted as failed and enter nothing else. Ratio and what follows are left 0. */
struct figures figures_of(struct series series);
/* Of the int64_t at that offset in each sample. One unknown makes the mean unknown. */
double series_mean(struct series series, size_t offset);
/* NaN if the row has none of that name. */
double posted_own_figure(const struct posted_row *row, const char *name);
void figures_take_posted(struct figures *figures, const struct posted_row *row);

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
