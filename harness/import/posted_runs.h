/* The runs that the posted rows of one file go into: one for each job with its parameters. */
#pragma once

#include "harness/record/results.h"

#define MOST_POSTED_ROWS 5000

struct posted_runs {
	struct results *results;
	const char *name; /* of the file */
	struct map indexes;
	size_t rows;
};

/* Adds the pairs of "number=500, size=1-2". A value may have commas. */
void posted_parse_params(const char *text, struct pairs *params);
/* With every figure unknown. */
struct posted_row posted_blank_row(void);
void posted_add_figure(struct posted_row *row, const char *name, double value);

/* Adds such a row to its run, and returns the run; or NULL beyond the limits. Takes the row. */
struct run *posted_runs_add(struct posted_runs *runs, const char *job, const struct pairs *params,
			    struct posted_row row, struct error *err);
void posted_runs_end(struct posted_runs *runs);
/* Gives each row its kernel. Returns whether a label came twice under one load and heading. */
bool posted_number_kernels(struct run *run, bool by_heading);
