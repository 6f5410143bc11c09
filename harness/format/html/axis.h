/* A chart's axis: where each figure lies on it, and round numbers to mark. Pure. */
#pragma once

#include "harness/report/document.h"
#include "lib/util/units.h"

#define MOST_TICKS 8

struct axis {
	double low;
	double high;
	bool logarithmic;
	double ticks[MOST_TICKS];
	size_t tick_count;
};

/* Holds zero, so that lengths compare. */
struct axis axis_linear(struct range range);
/* Equal factors get equal lengths. It holds only what is above zero. */
struct axis axis_logarithmic(struct range range);
/* A value's position from 0 to 100, or the nearer end if it lies beyond; NaN if it has none. */
double axis_percent(const struct axis *axis, double value);
/* "0.25", "1500", "20k", "3M". */
struct short_text axis_label(double tick);
