/* The output formats. Those for people draw a document; the others print cells. */
#pragma once

#include <stdio.h>

#include "harness/report/document.h"
#include "harness/report/report.h"
#include "harness/stats/comparison.h"
#include "harness/stats/history.h"

struct format {
	const char *name;
	const char *summary;
	/* Either this, which serves every command... */
	void (*draw)(const struct document *document, FILE *out);
	enum medium medium;
	/* ...or these. Without the last two, "compare" and "history" lack the format. */
	void (*print)(const struct report *report, FILE *out);
	void (*print_changes)(const struct comparison *comparison, FILE *out);
	void (*print_history)(const struct history *history, FILE *out);
	bool fixed_columns; /* others have laid it down */
	bool reads_timelines;
	const char *needs_metric; /* the key of one that the job must have, or NULL */
};

#define FORMATS_HELP \
	"text (default), mail, markdown, html, csv, json, or\nanother of \"contest list\""
#define IDENTITIES_HELP "show host names, paths and addresses, not placeholders"

extern const struct format *const formats[];
extern const size_t formats_count;

/* Prints a line on standard error. */
void format_warn(const char *text);
/* NULL names the default. */
const struct format *format_for_comparison(const char *name, struct error *err);
void format_print_comparison(const struct format *format, const struct comparison *comparison,
			     FILE *out);

/* Whether the request suits the results that runs with these headers will have. */
int report_check(const struct report_request *request, const struct results *planned,
		 struct error *err);
/* Reads the files, and prints warnings on standard error. */
int report_read(struct results *results, const struct strv *paths, struct error *err);
/* Unless the request says otherwise, this hides the identities in `results`. */
int report_write(const struct report_request *request, const struct results *results, FILE *out,
		 struct error *err);
/* Both, on standard output. Returns 1 if a file was left out. */
int report_print(const struct report_request *request, const struct strv *paths, struct error *err);
/*
 * Prints the report for a request that suited the whole plan. A shard or an interrupted run may
 * lack a row that it names, and then gets a warning and its whole report.
 */
int report_print_planned(const struct report_request *request, const struct strv *paths,
			 struct error *err);
/* The short report of a run in progress. Prints nothing if the file cannot be read. */
void report_preview(const char *path, FILE *out);
