/* Short names for rows and blocks: just what sets each apart from the others in its table. */
#pragma once

#include "harness/stats/table.h"

/*
 * Call it once the identities are as they are to be shown. Hidden rows count too, so that a row
 * keeps its name when those that it is set apart from are hidden.
 */
void table_name_rows(struct table *table);
/* The name that a row shares with those that differ from it only in this key of --vary. */
const char *row_name_without(const struct row *row, const char *key);

/* "io_load (size=1G, sync=range)". */
const char *block_title(const struct block *block);
/* What stands between those brackets. */
const char *block_details(const struct block *block);
/* The load's name; or its title, if another of these blocks has that name too. */
const char *block_name_among(const struct block *block, struct blocks blocks);
/* What follows the job's name: "(tree=full); -j8; cache: remount". "" for a 0.61 log. */
const char *table_job_details(const struct table *table);
