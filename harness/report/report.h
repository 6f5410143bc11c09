/* What a report is asked to show, and the summary of results files that it shows. */
#pragma once

#include <stdio.h>

#include "harness/stats/summary.h"

/* What the options ask of a report. */
struct report_request {
	const char *format; /* NULL for the default */
	const char *reference; /* the row that the others are set against; NULL: the first */
	bool explain;
	bool identities; /* host names, paths and addresses are shown as they were recorded */
	/* As they were typed; doc/reports.md has their forms. */
	struct strv rows;
	struct strv loads;
	struct strv renames;
	const char *columns;
	const char *sort;
};

/* What --columns comes to, in the names of fields.h. All empty: the format's usual ones. */
struct column_choice {
	struct strv listed; /* in place of the usual ones */
	struct strv added;
	struct strv removed;
};

struct report {
	const struct summary *summary;
	const char *reference;
	bool explain;
	struct column_choice columns;
};
