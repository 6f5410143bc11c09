/* Any figure of a cell's samples, the job's own included, as an estimate. Pure functions. */
#pragma once

#include "harness/stats/estimate.h"
#include "harness/stats/series.h"
#include "lib/workload/metric.h"

/* The figures of a cell that have an interval. */
enum measure {
	MEASURE_STRETCH,
	MEASURE_PASS_RATE,
	MEASURE_RELATIVE, /* Time over that of a named reference row: see references_take() */
	MEASURE_COUNTERS, /* one for each row of monitor_rows; unknown unless it has a column */
	/* These are tested between rows. */
	MEASURE_TIME = MEASURE_COUNTERS + MONITORS,
	MEASURE_RATIO,
	MEASURE_LOAD_RATE,
	MEASURE_METRICS, /* the first of the job's own */
};

/* NULL unless the measure is a counter. */
const struct monitor_row *measure_counter(size_t measure);

/*
 * Returns a sample's Time, or the Time that it had reached at a timeout. Other failures give NaN.
 */
double sample_time_s(const struct sample *sample);

/* What measuring needs to know of a cell. */
struct cell_samples {
	struct series samples;
	struct series baseline; /* may be empty */
	size_t block;
	bool is_baseline;
	bool swaps; /* its load is meant to cause swapping */
	bool rate_in_bytes;
	const struct metric *leading; /* the job's, or NULL; --until then looks at that */
};

/* Gives an estimate for each cell. `metric` is NULL unless the measure is the job's own. */
void measure_cells(const struct cell_samples *cells, size_t count, size_t measure,
		   const struct metric *metric, struct estimate *estimates);

/* NaN where unknown. */
struct metric_value {
	double value;
	double lowest; /* of the single samples */
	double deviation; /* their standard one */
};

struct metric_value series_metric(struct series series, const struct metric *metric);

/* 1 if more is better, -1 if less is, and 0 for a figure that is neither, such as a count. */
int measure_sign(size_t measure, const struct metric *metric);

/* The rule of --until. It looks at the widths of intervals, and never at findings. */
#define FEWEST_ROUNDS_UNTIL 5
#define MOST_ROUNDS_UNTIL 300

/* The metric that a job is judged by in place of Time, or NULL. */
const struct metric *leading_metric(const struct workload_record *job);
/* The figure that --until otherwise looks at. It is Time only where there is no load. */
enum measure until_measure(const struct settings *settings, bool loaded);
/* Sets a flag for each cell whose interval is still wider than `half_width`, and may yet narrow. */
void cells_needing_rounds(const struct cell_samples *cells, size_t count, enum measure measure,
			  double half_width, bool *needing);
