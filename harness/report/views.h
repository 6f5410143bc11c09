/* A job's own figures (lib/metric.h): as tables for people, and as further columns. */
#pragma once

#include "harness/report/page.h"
#include "harness/report/report.h"

/*
 * Prints the views of the section's job, if it has any, cutting one that is wider than `width`
 * into several. Returns whether a figure is marked "~".
 */
bool views_print(const struct report *report, const struct section *section, size_t width,
		 FILE *out);
#define VIEWS_LEGEND "~: the standard deviation between runs is over 15% of this figure.\n"

/* One figure as its view's table has it. */
char *views_entry(const struct report *report, const json_t *view, const struct line *line,
		  const json_t *metric);
/* Under the same load: the named row, or else the first. NULL if the named one has none there. */
const struct cell *views_reference(const struct report *report, const struct line *line);

/* An object of numbers: the metrics, each phase's seconds, and the counters. */
json_t *views_columns(const struct report *report, const struct line *line);
