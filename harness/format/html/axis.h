/* From figures to places along a chart, and round numbers to mark on it. Pure. */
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
struct axis axis_linear(struct extent extent);
/* Equal factors get equal lengths. It holds only what is above zero. */
struct axis axis_logarithmic(struct extent extent);
/* From 0 to 100, and at the nearer end for what lies beyond. NaN if the value has no place. */
double axis_percent(const struct axis *axis, double value);
/* "0.25", "1500", "20k", "3M". */
struct short_text axis_label(double tick);
