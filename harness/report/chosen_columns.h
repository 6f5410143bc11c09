/*
 * The columns that a report shows, and sorts by: those with a short name such as "time", any other
 * by its key, and the jobs' own. Every format takes either kind of name.
 */
#pragma once

#include "harness/report/columns.h"

struct chosen_column {
	const char *name;
	const struct column *column; /* NULL for a job's own */
	bool named; /* by its short name, so that it has a title, and an interval both its ends */
};

struct chosen_columns {
	struct chosen_column *items;
	size_t count;
};

/* Adds the keys of the jobs' own columns. */
void columns_own_keys(const struct summary *summary, struct strv *keys);
/* --columns. A name that means nothing fails with those that there are. */
int columns_choose(struct report *report, const struct strv *own_keys, struct error *err);
/* --sort. What is unknown comes last either way. */
int columns_sort(struct report *report, const struct strv *own_keys, struct error *err);

/* `usual` has names with spaces between them. The row's name and the remarks are not among them. */
struct chosen_columns columns_for_people(const struct report *report, const char *usual);
struct chosen_columns columns_for_scripts(const struct report *report);
bool columns_have(const struct chosen_columns *chosen, const char *name);
struct values columns_values(const struct chosen_columns *chosen, const struct cell *cell);
const char *chosen_shown(const struct chosen_column *selected, const struct cell *cell);
