/* What CSV and JSON print: lists of keys with their values. All texts are interned. */
#pragma once

#include "harness/report/columns.h"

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
/* NULL if there is none. */
const struct value *values_find(const struct values *values, const char *key);

/* The job's own columns: its metrics and their intervals, its phases' seconds, and its counters. */
struct values cell_own_values(const struct cell *cell);
