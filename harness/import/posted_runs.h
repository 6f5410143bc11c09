/* The runs that the posted rows of one file go into: one for each job with its parameters. */
#pragma once

#include "harness/record/results.h"

struct posted_runs {
	struct results *results;
	const char *name; /* of the file */
	struct map indexes; /* of the runs that still take rows, by job and parameters */
	size_t rows;
};

/* What a row was measured on. Parameters are "number=500, size=1-2"; the last of a name holds. */
struct posted_work {
	const char *job;
	const char *job_params; /* NULL if only its details are known */
	const char *job_details; /* the rest of the line that names the job in a report */
	const char *load;
	const char *load_params; /* the same two for the load */
	const char *load_details;
};

/* With every figure unknown. */
struct posted_row posted_blank_row(void);
void posted_add_figure(struct posted_row *row, const char *name, double value);

/* One table of a shipped job's own figures, as its default parameters give it; or none. */
struct view posted_view_of(const char *name, size_t index);

/* Takes the row, and returns the run that it went into; or NULL beyond the limits. */
struct run *posted_runs_add(struct posted_runs *runs, const struct posted_work *work,
			    struct posted_row row, struct error *err);
/*
 * Names the rows so far; later ones go into new runs. Without `with_headings`, the rows' headings
 * are part of their names only in a run whose labels do not tell them apart.
 */
void posted_runs_end(struct posted_runs *runs, bool with_headings);
