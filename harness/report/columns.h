/* Every column of every format, one row for each. Scripts rely on the keys and their order. */
#pragma once

#include "harness/report/report.h"

enum column_type {
	COLUMN_FIGURE,
	COLUMN_TEXT,
	COLUMN_COUNT,
};

enum column_source {
	SOURCE_MEASURE,
	SOURCE_LOW, /* the ends of a measure's 95% interval */
	SOURCE_HIGH,
	SOURCE_RECORD,
	SOURCE_PER_SECOND, /* see figure_per_second() */
};

struct column {
	const char *key; /* in CSV and JSON */
	const char *help; /* NULL if the line of the column before covers it too */
	enum column_type type;
	enum posted_field posted; /* where a posted row has it */

	/* Its value comes from one of these functions, or else as `source` says. */
	const char *(*text)(const struct cell *cell);
	double (*count)(const struct cell *cell);
	double (*figure)(const struct cell *cell);
	enum column_source source;
	size_t measure;
	size_t record;
	size_t offset; /* in that record, or in a sample */
	double scale; /* of a sample's counter */

	/* For people. */
	const char *name; /* a short one, for --columns */
	const char *title; /* with a name; NULL: the unit of the load's rate */
	const char *legend;
	const char *brief_legend; /* takes its place in a short report, unless it is NULL */
	const char *part; /* the table of --details that has it */
	const char *label; /* its title there */
	int digits; /* see figure_shown() */
	int decimals;
	bool interval; /* by its name or label, it stands for itself and the next column */
	bool optional; /* its table is left out where none of its figures is known */
	const char *(*shown)(const struct cell *cell); /* what is shown in place of it, or NULL */
};

/* The tables of --details that only a loaded block has. */
#define PART_SECONDS "Seconds"
#define PART_FAIRNESS "Passes/s"
/* The table of the files' layout stands once, wherever fs.age is given. */
#define PART_PLACEMENT "Layout"

extern const struct column *const columns;
extern size_t columns_count;

/* NULL if there is none. */
const struct column *column_find(const char *key);
const char *column_text(const struct column *column, const struct cell *cell);
/* NaN if it is unknown, or text. */
double column_number(const struct column *column, const struct cell *cell);
/* Returns a column's value as a table for people shows it. */
const char *column_shown(const struct column *column, const struct cell *cell);
/* These take the key of a column. */
double cell_number(const struct cell *cell, const char *key);
const char *cell_shown(const struct cell *cell, const char *key);

/* These take any measure that has a column, the job's own included. */
const char *measure_title(const struct cell *cell, size_t measure);
const char *measure_shown(const struct cell *cell, size_t measure);
const char *measure_interval_shown(const struct cell *cell, size_t measure);

/* See figure_shown(). It starts with ">" or "<" if the estimate is only a bound. */
const char *bound_shown(const struct estimate *estimate, double value, int digits, int decimals);
/* A metric as a multiple of the reference row's. */
double cell_relative_metric(const struct cell *cell, const struct metric *metric);

/* What CSV and JSON print: lists of keys with their values. All texts are interned. */
struct value {
	const char *key;
	enum column_type type;
	const char *text; /* also of a figure, as a mail had it; or NULL */
	double number;
	bool absent; /* it is a column of another job */
};

struct values {
	struct value *items;
	size_t count;
};

void values_add_text(struct values *values, const char *key, const char *text);
void values_add_number(struct values *values, const char *key, enum column_type type,
		       double number);
void values_add_column(struct values *values, const struct column *column, const struct cell *cell);
