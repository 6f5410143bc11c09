/* The options that shape a report, which "contest run" and "contest report" share. */
#pragma once

#include "harness/cli/options.h"
#include "harness/report/report.h"

#define REPORT_AT(base, member) ((base) + offsetof(struct report_request, member))

/* Rows for a struct report_request that lies at the offset `base`. */
/* clang-format off */
#define REPORT_OPTION_ROWS(base) \
	{ "format", 0, OPTION_TEXT, REPORT_AT(base, format), "F", FORMATS_HELP }, \
	{ "reference", 0, OPTION_TEXT, REPORT_AT(base, reference), "NAME", \
	  "the row of fileops's ratios (default: the first)" }, \
	{ "explain", 0, OPTION_FLAG, REPORT_AT(base, explain), NULL, \
	  "add where the time went to the text report" }
/* clang-format on */
