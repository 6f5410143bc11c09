/* Readings against a second figure, each with its name beside it. */
#pragma once

#include <stdio.h>

#include "harness/format/html/chart_reading.h"

/* The most that a name beside a marker may have. */
#define SCATTER_NAME_BYTES 14

struct scatter_point {
	struct reading y;
	double x;
	struct short_text name;
};

/* Every x and y must have a place on its axis. The titles are trusted. */
void scatter_print(FILE *out, const struct scatter_point *points, size_t count,
		   const struct axis *x_axis, const char *x_title, const struct axis *y_axis,
		   const char *y_title);
