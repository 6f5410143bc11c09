/* Single lines of a table that someone posted: its column titles, and its rows. */
#pragma once

#include "harness/record/posted_row.h"

enum posted_header {
	HEADER_NONE,
	HEADER_FOREIGN, /* with run counts, but not of a job's time */
	HEADER_WITHOUT_RATIO,
	HEADER_WITHOUT_RUNS,
	HEADER_WHOLE,
};

/* Lines have lost their quoting and indentation. *layout is set for the last two. */
enum posted_header posted_parse_header(const char *line, struct posted_layout *layout);
/* Returns whether the line is a row. */
bool posted_parse_row(const char *line, const struct posted_layout *layout, struct posted_row *row);

enum posted_likeness {
	LIKE_NO_ROW,
	LIKE_FIGURES, /* mostly numbers */
	LIKE_ROW, /* a label and a run count */
	LIKE_BRACKETED_ROW,
};

/* For a line that did not parse: how much it resembles a row. */
enum posted_likeness posted_likeness(const char *line);
/* Whether it is how R, pandas or a spreadsheet writes a missing value. */
bool posted_is_unknown(const char *word);
