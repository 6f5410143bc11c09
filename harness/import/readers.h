/* The readers of posted tables, PostMark's reports and CSV; and what they share. */
#pragma once

#include "harness/record/results.h"
#include "lib/util/textfile.h"

/* posted_runs.c: the posted rows of one file go into a run for each job with its parameters. */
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

/* Returns a row in which every figure is unknown. */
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

/* posted_prose.c: the line without indentation, "> > ", "| ", "Name> ", or a signed mail's "- ". */
const char *prose_unquoted(const char *line);

enum prose_kind {
	PROSE_RULE, /* or empty */
	PROSE_TITLE, /* a load's name, and little else */
	PROSE_HEADING, /* short, or ending in a colon */
	PROSE_COLUMN_TITLES, /* of some other table */
	PROSE_SENTENCE,
};

struct prose {
	enum prose_kind kind;
	const char *load; /* the first that it names, or NULL */
	bool several_loads;
};

struct prose prose_of(const char *line);
/* The load of that name, interned, or NULL. Early releases had others, such as tar_load. */
const char *prose_load_named(const char *text, size_t length);

/* mail.c: each line of `text` has the number in `raw` at which it, or its attachment, starts. */
int mail_unwrap(const struct text_lines *raw, const char *name, struct text_lines *text,
		struct error *err);

/* posted.c: fails if there is no table. Warns of whatever looks like a row and is left out. */
int posted_read(struct results *results, const struct text_lines *lines, const char *name,
		struct error *err);
/* postmark.c and csv.c: these empty the lines that they have read. */
int postmark_take_reports(struct posted_runs *runs, struct text_lines *lines, struct error *err);
int csv_take_rows(struct posted_runs *runs, struct text_lines *lines, struct error *err);
