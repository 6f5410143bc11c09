/* A cell's samples reduced to the numbers of a report. NaN stands for unknown. Pure functions. */
#pragma once

#include "harness/stats/estimate.h"

struct figures {
	uint32_t runs;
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
	/* The ends of the 95% intervals. */
	double time_lo_s;
	double time_hi_s;
	double ratio_lo;
	double ratio_hi;
	double stretch_lo;
	double stretch_hi;
};

/* Void samples are counted as failed and enter nothing else. Ratio and Stretch are left NaN. */
struct figures figures_of(const struct sample *const *samples, size_t count);
/* Of the int64_t at that offset in each sample. One unknown makes the mean unknown. */
double series_mean(struct series series, size_t offset);
bool figures_is_outlier(const struct figures *figures, const struct sample *sample);
struct figures figures_as_posted(const struct posted_row *row);

enum reach {
	REACH_YES,
	REACH_NO,
	REACH_UNKNOWN,
};

/*
 * Whether the device's counters bear out the bytes that the load says it read or wrote, beyond
 * what the job moves by itself. `job_alone` is the baseline on that device, or NULL.
 */
enum reach load_reach(const struct sample *sample, bool writes, const struct figures *job_alone);
