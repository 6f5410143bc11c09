/* Single lines of a table that someone posted: its column titles, and its rows. */
#pragma once

#include "harness/record/posted_row.h"

#define MOST_TITLES 24

struct posted_titles {
	const char *corner; /* the first word, above the rows' names; interned */
	enum posted_field fields[MOST_TITLES]; /* of the columns after the run count */
	const char *names[MOST_TITLES]; /* the same columns' titles, interned */
	size_t count;
	bool without_runs; /* as contest 0.37 and 0.41 printed it */
};

enum posted_header {
	HEADER_NONE,
	HEADER_FOREIGN, /* with run counts, but not of a job's time */
	HEADER_WITHOUT_RATIO,
	HEADER_WITHOUT_RUNS,
	HEADER_WHOLE,
};

/* Lines have lost their quoting and indentation. *layout is set for the last three. */
enum posted_header posted_parse_header(const char *line, struct posted_titles *layout);
/* Returns whether the line is a row. `figures` gets a number or NaN for each of the titles. */
bool posted_parse_row(const char *line, const struct posted_titles *layout, struct posted_row *row,
		      double *figures);

enum posted_likeness {
	LIKE_NO_ROW,
	LIKE_FIGURES, /* mostly numbers */
	LIKE_ROW, /* a label and a run count */
	LIKE_BRACKETED_ROW,
};

/* Says how much a line that did not parse resembles a row. */
enum posted_likeness posted_likeness(const char *line);
/* Whether it is how R, pandas or a spreadsheet writes a missing value. */
bool posted_is_unknown(const char *word);
