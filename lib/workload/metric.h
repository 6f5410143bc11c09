/*
 * How a job wants its phases and counters shown. This goes into the results header, so that a
 * report needs no knowledge of the job.
 */
#pragma once

#include "lib/util/schema.h"

enum statistic {
	STATISTIC_MEAN, /* of a quotient: the one mean over the other */
	STATISTIC_MEDIAN,
	STATISTIC_MAXIMUM,
};

/* scale x of / per, where each is a counter, a phase's measure, or "wall_ns" for all phases. */
struct metric {
	const char *key; /* in CSV and JSON */
	const char *title;
	const char *of;
	const char *per; /* may be NULL */
	double scale;
	enum statistic statistic;
	int decimals; /* that tables show; with 0, as many as three digits take */
	bool whole; /* tables show none */
	bool leads; /* a report judges the job by it, and not by Time */
	double most; /* a larger value is shown as this; 0 for no limit */
	const char *exceeded_if; /* where this counter is above 0, the figure is a lower bound */
	/* A cell with a sample below `least` gets this mark. */
	double least;
	const char *mark;
	const char *explanation;
};

enum view_shape {
	VIEW_ROW_PER_TARGET,
	VIEW_COLUMN_PER_TARGET,
	VIEW_AGAINST_REFERENCE, /* a column per target, each figure with its ratio */
};

/* One table of a job's own figures. */
struct view {
	const char *title;
	enum view_shape shape;
	struct metric *metrics;
	size_t metric_count;
};

struct views {
	struct view *items;
	size_t count;
};

extern const struct schema view_schema;

void view_add(struct views *views, const char *title, enum view_shape shape,
	      const struct metric *metrics, size_t count);
/* Adds to the last view. The texts are interned, so they need not last. */
void view_add_metric(struct views *views, struct metric metric);
/* The same for a measure of one phase: the phase's name goes before the metric's key and `of`. */
void view_add_of_phase(struct views *views, const char *phase, struct metric metric);
