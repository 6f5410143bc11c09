/* The output formats. Each prints a report, and sees nothing else. */
#pragma once

#include "harness/report/report.h"

struct format {
	const char *name;
	const char *summary;
	void (*print)(const struct report *report, FILE *out);
	const char *needs_metric; /* the key of one that the job must have, or NULL */
};

#define FORMATS_HELP "text (default), classic, mail, markdown, html, csv,\njson or postmark"
#define IDENTITIES_HELP "show host names, paths and addresses, not placeholders"

extern const struct format formats[];
extern const size_t formats_count;

/* Whether the request suits these results, whose samples may all be void. It hides identities. */
int report_check(const struct report_request *request, const struct results *results,
		 struct error *err);
/* Reads the files, and prints warnings on standard error. */
int report_read(struct results *results, const struct strv *paths, struct error *err);
/* The same, and prints their report on standard output. Returns 1 if a file was left out. */
int report_print(const struct report_request *request, const struct strv *paths, struct error *err);
/*
 * For a request that suited the whole plan. A shard or an interrupted run may lack a row that it
 * names, and then gets a warning and its whole report.
 */
int report_print_foreseen(const struct report_request *request, const struct strv *paths,
			  struct error *err);

/* The tables alone, of a run in progress. Prints nothing if the file cannot be read. */
void report_preview(const char *path, FILE *out);

void report_tables(const struct report *report, FILE *out);
void report_text(const struct report *report, FILE *out);
void report_classic(const struct report *report, FILE *out);
void report_mail(const struct report *report, FILE *out);
void report_markdown(const struct report *report, FILE *out);
void report_csv(const struct report *report, FILE *out);
void report_json(const struct report *report, FILE *out);
void report_html(const struct report *report, FILE *out);
void report_postmark(const struct report *report, FILE *out);
