/* Setting each row against another of its block. No time is divided by another machine's. */
#pragma once

#include "harness/stats/summary.h"

/* Gives each cell the first of its block and machine. */
void references_take_first(struct table *table);
/*
 * `named` has a flag for each row. Of several that are named, such as all rows of one kernel, a
 * cell gets that with its own target, or else the first.
 */
void references_take_named(struct table *table, const bool *named);
/* Its Time over that of its named reference; unknown without one. */
struct estimate reference_quotient(const struct table *table, const struct cell *cell);
