/* The options that shape a report, which "contest run" and "contest report" share. */
#pragma once

#include "harness/cli/options.h"
#include "harness/format/formats.h"

#define REPORT_AT(base, member) ((base) + offsetof(struct report_request, member))

/* Rows for a struct report_request that lies at the offset `base`. */
/* clang-format off */
#define REPORT_OPTION_ROWS(base) \
	{ "format", 0, FIELD_TEXT, REPORT_AT(base, format), "F", .help = FORMATS_HELP }, \
	{ "rows", 0, FIELD_TEXTS, REPORT_AT(base, rows), "LIST", \
	  "show these rows, in this order: names, labels or\n" \
	  "patterns such as 'ext*'; -NAME hides one", .privacy = PRIVACY_ROW_NAMES }, \
	{ "show-loads", 0, FIELD_TEXTS, REPORT_AT(base, loads), "LIST", \
	  "the same for loads; hiding no_load keeps the ratios", .privacy = PRIVACY_ROW_NAMES }, \
	{ "columns", 0, FIELD_TEXT, REPORT_AT(base, columns), "LIST", \
	  .help = "such as time,ratio,ci or any of the CSV's;\n" \
	  "+NAME adds to the usual ones and -NAME drops one" }, \
	{ "sort", 0, FIELD_TEXT, REPORT_AT(base, sort), "[-]COLUMN", \
	  .help = "each load's rows by it; with -, the largest first" }, \
	{ "rename", 0, FIELD_TEXTS, REPORT_AT(base, renames), "OLD=NEW", \
	  "a label, a filesystem or a row; repeatable", .privacy = PRIVACY_ROW_NAMES }, \
	{ "reference", 0, FIELD_TEXT, REPORT_AT(base, reference), "NAME", \
	  "set each row's Time, and fileops's steps, against it", .privacy = PRIVACY_ROW_NAMES }, \
	{ "details", 0, FIELD_FLAG, REPORT_AT(base, details), NULL, \
	  .help = "every table and note, the whole set-up, where the\n" \
	  "time went, and what the job waited for" }, \
	{ "explain", 0, FIELD_FLAG, REPORT_AT(base, details), NULL, \
	  .help = "the same as --details" }, \
	{ "identities", 0, FIELD_FLAG, REPORT_AT(base, identities), NULL, .help = IDENTITIES_HELP }
/* clang-format on */
