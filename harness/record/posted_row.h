/* A row of a table that someone posted: finished figures, with no samples behind them. */
#pragma once

#include "lib/util/base.h"

enum posted_field {
	POSTED_OTHER, /* a column that is passed over */
	POSTED_TIME,
	POSTED_CPU,
	POSTED_LOADS,
	POSTED_LCPU,
	POSTED_RATIO,
	POSTED_INTERVAL,
	POSTED_SPREAD,
	POSTED_FIELDS,
};

/* A follow-up mail puts it behind a row's name. */
#define NEW_ROW_MARK " (new)"

/* One of the job's own, named as a metric or as a sample's counter. */
struct posted_figure {
	const char *name;
	double value;
};

/* The texts of a posted row are interned. */
struct posted_row {
	size_t load; /* these two are indexes into the header's arrays */
	size_t kernel;
	const char *label;
	const char *heading; /* above its table, such as "SMP"; or "" */
	/* Each of these may be NULL. */
	const char *release;
	const char *fs;
	const char *cache;
	const char *remark;
	struct posted_figure *own;
	size_t own_count;
	uint32_t runs;
	bool runs_unknown;
	const char *cells[POSTED_FIELDS]; /* as a table had them, or NULL */
	double figures[POSTED_FIELDS]; /* NaN for "inf" and "XX", and without the column */
	bool of_filesystem;
	bool bracketed; /* "name [3]", which no other benchmark's table is likely to have */
};
