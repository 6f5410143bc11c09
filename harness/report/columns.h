/* Every column of every format, one row for each. Scripts rely on the keys and their order. */
#pragma once

#include "harness/report/report.h"

enum column_type {
	COLUMN_FIGURE,
	COLUMN_TEXT,
	COLUMN_COUNT,
};

/* Of a measure's 95% interval. */
enum interval_end {
	END_NONE,
	END_LOW,
	END_HIGH,
};

struct column {
	const char *key; /* in CSV and JSON */
	const char *help; /* NULL if the line of the column before covers it too */
	enum column_type type;
	enum posted_field posted; /* where a posted row has it */

	/* Its value comes from one of these functions, or from a record, or else from a measure. */
	const char *(*text)(const struct line *line);
	double (*count)(const struct line *line);
	bool of_record;
	size_t record;
	size_t offset;
	size_t measure;
	enum interval_end end;

	/* For people. */
	const char *name; /* a short one, for --columns */
	const char *title; /* with a name; NULL: the unit of the load's rate */
	const char *legend;
	const char *part; /* the table of --explain that has it */
	const char *label; /* its title there */
	int digits; /* see figure_shown() */
	int decimals;
	bool interval; /* by its name or label, it stands for itself and the next column */
	bool optional; /* its table is left out where none of its figures is known */
	const char *(*shown)(const struct line *line); /* what is shown in place of it, or NULL */
};

/* The tables of --explain that only a loaded block has. */
#define PART_SECONDS "Seconds"
#define PART_FAIRNESS "Passes/s"
/* It stands once, wherever fs.age is given. */
#define PART_PLACEMENT "Layout"

extern const struct column *const columns;
extern size_t columns_count;

/* NULL if there is none. */
const struct column *column_find(const char *key);
const char *column_text(const struct column *column, const struct line *line);
/* NaN if it is unknown, or text. */
double column_number(const struct column *column, const struct line *line);
/* As a table for people has it. */
const char *column_shown(const struct column *column, const struct line *line);
/* The same for the column of that key. */
const char *line_shown(const struct line *line, const char *key);

/* For any measure that has a column, the job's own included. */
const char *measure_title(const struct line *line, size_t measure);
const char *measure_shown(const struct line *line, size_t measure);
const char *measure_interval_shown(const struct line *line, size_t measure);

/* What CSV and JSON print. */
struct value {
	const char *key;
	enum column_type type;
	char *text; /* also of a figure, as it was posted; or NULL */
	double number;
	bool absent; /* it is a column of another job */
};

struct values {
	struct value *items;
	size_t count;
};

#define AUTO_VALUES __attribute__((cleanup(values_free)))

/* Takes `text`. The key is interned. */
void values_add_text(struct values *values, const char *key, char *text);
void values_add_number(struct values *values, const char *key, enum column_type type,
		       double number);
void values_add_column(struct values *values, const struct column *column, const struct line *line);
/* NULL if there is none. */
const struct value *values_find(const struct values *values, const char *key);
void values_free(struct values *values);

/* The job's own columns: its metrics, the main ones' intervals, each phase's seconds, and its
 * counters. */
struct values line_own_values(const struct line *line);
/* See figure_shown(). It starts with ">" or "<" if the estimate is only a bound. */
const char *bound_shown(const struct estimate *estimate, double value, int digits, int decimals);
/* A metric as a multiple of the reference row's. */
double line_relative_metric(const struct line *line, const struct metric *metric);
