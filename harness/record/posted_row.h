/* Single lines of a table that someone posted: its column titles, and its rows. */
#pragma once

#include "lib/util/strv.h"

#define POSTED_MOST_COLUMNS 24

enum posted_field {
	POSTED_OTHER, /* a column that is passed over */
	POSTED_TIME,
	POSTED_CPU,
	POSTED_LOADS,
	POSTED_LCPU,
	POSTED_RATIO,
	POSTED_INTERVAL,
	POSTED_SPREAD,
	POSTED_FIELDS,
};

/* The columns after the run count. */
struct posted_layout {
	enum posted_field fields[POSTED_MOST_COLUMNS];
	size_t count;
	bool of_filesystems; /* rather than of kernels */
};

struct posted_row {
	char *label;
	uint32_t runs;
	char *cells[POSTED_FIELDS]; /* as posted; NULL without such a column */
	bool of_filesystem;
	bool bracketed; /* "name [3]", which no other benchmark's table is likely to have */
};

/* Time, CPU%, Loads, LCPU% and Ratio, for rows whose titles were cut away. */
extern const struct posted_layout posted_usual_layout;

enum posted_header {
	HEADER_NONE,
	HEADER_FOREIGN, /* with run counts, but not of a job's time */
	HEADER_WITHOUT_RATIO,
	HEADER_WITHOUT_RUNS,
	HEADER_WHOLE,
};

/* Lines have lost their quoting and indentation. *layout is set for the last two. */
enum posted_header posted_parse_header(const char *line, struct posted_layout *layout);
/* Returns the allocated row, or NULL if the line is none. */
struct posted_row *posted_parse_row(const char *line, const struct posted_layout *layout);
void posted_row_free(struct posted_row *row);

enum posted_likeness {
	LIKE_NO_ROW,
	LIKE_FIGURES, /* mostly numbers */
	LIKE_ROW, /* a label and a run count */
	LIKE_BRACKETED_ROW,
};

/* For a line that did not parse: how much it resembles a row. */
enum posted_likeness posted_likeness(const char *line);
/* NaN for "inf", "XX" and their like, and for a column that the table lacks. */
double posted_figure(const struct posted_row *row, enum posted_field field);
