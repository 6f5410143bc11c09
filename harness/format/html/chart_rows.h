/*
 * A chart of rows along one axis: a name, a strip of SVG, and the figure in digits. The names are
 * HTML, so they wrap, and places in a strip are percentages, so it fits any width with its text
 * and markers at full size.
 */
#pragma once

#include "harness/format/html/chart_reading.h"
#include "harness/format/html/svg.h"

#define NO_SERIES SIZE_MAX

struct chart {
	FILE *out;
	struct axis axis;
	double rule; /* the value that gets a stronger line, such as a Ratio of 1; or NaN */
	const char *unit; /* behind each number of the ruler */
	bool compact; /* it has no ruler, and keeps a row on one line however narrow */
};

/* The texts of a row. Only the name is needed. */
struct chart_label {
	const char *name;
	size_t series; /* whose marker goes in front of it, or NO_SERIES */
	const char *figure;
	const char *detail;
};

void chart_begin(const struct chart *chart);
/* Over a group of rows. */
void chart_heading(const struct chart *chart, const char *title, const char *detail);
void chart_remarks(const struct chart *chart, const struct strv *sentences);
void chart_ruler(const struct chart *chart);
void chart_end(const struct chart *chart);

/* A marker with its interval, and the dots below. */
void chart_point(const struct chart *chart, const struct chart_label *label,
		 const struct reading *reading);
/* The same with a bar from zero, for a linear axis. */
void chart_bar(const struct chart *chart, const struct chart_label *label,
	       const struct reading *reading);
/* A marker for each, one below the other, on a line from its lowest dot to its highest. */
void chart_spreads(const struct chart *chart, const struct chart_label *label,
		   const struct reading *readings, size_t count);
/* FILLS parts end to end. Negative ones go left from zero, and unknown ones are left out. */
void chart_stack(const struct chart *chart, const struct chart_label *label, const double *parts);
void chart_stack_extend(const double *parts, struct extent *extent);
