/*
 * How large a record and a report may be. Tables compare every row with every other and pad each
 * to the widest, so without these a small file could keep a report busy for hours.
 */
#pragma once

#include "harness/record/results.h"

/* The limit on any text that names a row or a column. */
#define LONGEST_NAME_BYTES 8192

int bounds_check_header(json_t *header, struct error *err);
int bounds_check_facts(const json_t *record, struct error *err);
/* These two add to the count of rows and cells in the whole report, and fail past a limit. */
int bounds_count_sample(struct results *results, struct run *run, const struct sample *sample,
			struct error *err);
/* `row` and `load` are any texts that are equal for equal rows and loads. */
int bounds_count_cell(struct results *results, const char *row, const char *load,
		      struct error *err);
