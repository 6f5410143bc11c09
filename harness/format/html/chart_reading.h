/* One figure as a chart shows it: with its interval, and the samples that it was made from. */
#pragma once

#include "harness/format/html/chart_axis.h"
#include "harness/stats/summary.h"

#define MOST_DOTS 40

struct dot {
	double value;
	bool outlier;
};

/* NaN where unknown. */
struct reading {
	size_t series;
	double value;
	double low;
	double high;
	struct dot dots[MOST_DOTS];
	size_t dot_count;
};

/* Of more samples than MOST_DOTS, it keeps evenly spaced ranks from the lowest to the highest. */
void reading_take_dots(struct reading *reading, struct dot *dots, size_t count);

struct reading reading_of_time(const struct cell *cell, size_t series);
struct reading reading_of_ratio(const struct cell *cell, size_t series);
/* Of one of the job's own figures, which have no interval, in multiples of `unit`. */
struct reading reading_of_metric(const struct cell *cell, size_t series, const json_t *metric,
				 double unit);

/*
 * Makes room for the value and the dots, but only for so much of the interval: one from three
 * runs can be wide enough to squeeze all else into a corner.
 */
void reading_extend(const struct reading *reading, bool logarithmic, struct extent *extent);
