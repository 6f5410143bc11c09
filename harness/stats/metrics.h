/* A job's own figures for one cell, as the metrics in its header define them
 * (lib/workload/metric.h). */
#pragma once

#include "harness/stats/summary.h"
#include "lib/workload/metric.h"

/* NaN where unknown. */
struct metric_value {
	double value;
	double lowest; /* of the single samples */
	double deviation; /* their standard one */
};

/* The array of the job's views, or NULL. */
const json_t *table_views(const struct table *table);
bool view_has_shape(const json_t *view, enum view_shape shape);
bool table_has_view(const struct table *table, enum view_shape shape);
/* A new array of the metrics of all those views. */
json_t *table_gather_metrics(const struct table *table);
struct metric_value metric_value_of(const json_t *metric, const struct cell *cell);
/* Whether the metric has a mark, and a sample of the cell has earned it. */
bool metric_marks(const json_t *metric, const struct cell *cell);
/* The mean of a counter, or of a phase's measure such as "cold.wall_ns". */
double metric_mean_of(const char *name, const struct cell *cell);
/* The cell's first sample that is not void, or NULL. */
const struct sample *cell_first_valid(const struct cell *cell);
