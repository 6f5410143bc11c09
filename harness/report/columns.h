/* Every column of every format, in one table. Scripts rely on the keys and their order. */
#pragma once

#include "harness/stats/names.h"

/* One cell, with what is needed to say anything about it. */
struct line {
	const struct table *table;
	const struct row_names *names;
	const struct cell *cell;
};

/* The name of its row. */
const char *line_name(const struct line *line);

enum column_type {
	COLUMN_TEXT,
	COLUMN_COUNT,
	COLUMN_FIGURE,
};

struct column {
	const char *key; /* in CSV and JSON */
	enum column_type type;
	enum posted_field posted; /* where a posted row has it */
	char *(*text)(const struct line *line);
	double (*number)(const struct line *line); /* NULL: the member of struct cell below */
	size_t offset;
};

extern const struct column columns[];
extern const size_t columns_count;

/* NULL if there is none. */
const struct column *column_find(const char *key);
/* NaN if unknown. */
double column_number(const struct column *column, const struct line *line);
/* In plain decimals, with at least `digits` significant ones and at least `decimals`. */
char *figure_text(double value, int digits, int decimals);
#define UNKNOWN_SHOWN "n/a"
/* The same for people: UNKNOWN_SHOWN for NaN, and with `digits` 0 just that many decimals. */
char *figure_shown(double value, int digits, int decimals);
/* "1.20-1.31", or UNKNOWN_SHOWN. */
char *interval_shown(double low, double high);
/* The same for Time, with as many decimals as that needs. */
char *time_interval_shown(const struct figures *figures);
