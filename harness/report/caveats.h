/* What a reader must know before trusting a cell: every mark and fallback, for every format. */
#pragma once

#include "harness/stats/names.h"

#define QUICK_LOOK "quick look"
#define INCOMPLETE "incomplete"
#define MODELLED_DISK "modelled disk"
#define NOT_A_DISK "not a disk measurement"

/* Adds the short marks that hold for this cell, such as "quick look". */
void caveats_of_cell(const struct table *table, const struct cell *cell, struct strv *marks);
/* Adds a sentence for each mark in the table, and the runs' own notes. */
void caveats_of_table(const struct table *table, const struct row_names *names,
		      struct strv *sentences);
