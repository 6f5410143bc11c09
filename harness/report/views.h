/* A job's own figures (lib/workload/metric.h): as tables for people, and as further columns. */
#pragma once

#include "harness/report/page.h"
#include "harness/report/report.h"
#include "harness/report/sheet.h"

/* Adds the views of the section's job. Returns whether a figure is marked "~". */
bool views_add_sheets(const struct section *section, struct sheets *sheets);
/*
 * Prints the views of the section's job, if it has any, cutting one that is wider than `width`
 * into several. Returns whether a figure is marked "~".
 */
bool views_print(const struct section *section, size_t width, FILE *out);
#define VIEWS_SENTENCE "~: the standard deviation between runs is over 15% of this figure."
#define VIEWS_LEGEND VIEWS_SENTENCE "\n"

/* An object of numbers: the metrics, each phase's seconds, and the counters. */
json_t *views_columns(const struct line *line);
