/* Short names for rows and blocks: just what sets each apart from the others in its table. */
#pragma once

#include "harness/stats/table.h"

struct row_names {
	struct strv targets;
	struct strv rows; /* the same, after the kernel or machine where those differ */
	bool kernels_differ;
	struct strv hidden;
	struct strv places; /* the rows' names without what was varied; empty if that says it all */
};

#define AUTO_ROW_NAMES __attribute__((cleanup(row_names_free)))

struct row_names row_names_of(const struct table *table);
/* Also for a hidden row. */
const char *row_names_at(const struct row_names *names, size_t row);
/* The name that a row shares with those that differ from it only in this key of --vary. */
char *row_name_without(const struct table *table, const struct row_names *names, size_t row,
		       const char *key);
void row_names_free(struct row_names *names);

/* "io_load (size=1G, sync=range)". */
char *block_title(const struct block *block);
/* What stands between those brackets. */
char *block_details(const struct block *block);
/* What follows the job's name: "(tree=full); -j8; cache: remount". "" for a 0.61 log. */
char *table_job_details(const struct table *table);
