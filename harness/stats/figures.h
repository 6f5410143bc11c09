/* A cell's samples reduced to the numbers of a report. NaN stands for unknown. Pure functions. */
#pragma once

#include "harness/store/sample.h"

struct figures {
	uint32_t runs;
	uint32_t failed;
	double time_s;
	double time_sd_s;
	double time_min_s;
	double time_max_s;
	double span_s; /* that the load's and the device's figures cover */
	double cpu_s;
	double cpu_pct;
	double loads;
	double lcpu_pct;
	double load_read_bytes_per_s;
	double load_written_bytes_per_s;
	double device_read_bytes_per_s;
	double device_written_bytes_per_s;
	double head_start_s;
	double used_pct;
	double ratio;
	double stretch;
};

/* Void samples are counted as failed and enter nothing else. Ratio and Stretch are left NaN. */
struct figures figures_of(const struct sample *const *samples, size_t count);
struct figures figures_as_posted(const struct posted_row *row);
void figures_compare(struct figures *loaded, const struct figures *baseline);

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
