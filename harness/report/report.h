/*
 * What a report is asked to show, and the cells that it shows, with their names and in order. Here
 * the tables of the statistics are joined with posted ones: each page is a table with those that
 * match it, and becomes a chapter of the document; each group is a block, and becomes a section.
 */
#pragma once

#include "harness/record/results.h"
#include "harness/stats/names.h"
#include "harness/stats/summary.h"

/* What the options ask of a report. */
struct report_request {
	const char *format; /* NULL for the default */
	const char *reference; /* the row that the others are set against; NULL: the first */
	bool details; /* the long form of text, mail and Markdown */
	bool identities; /* host names, paths and addresses are shown as they were recorded */
	/* As they were typed; doc/reports.md has their forms. */
	struct strv rows;
	struct strv loads;
	struct strv renames;
	const char *columns;
	const char *sort;
	const char *goal; /* NULL: the one that the run recorded */
	const char *reply_to; /* the file of a mail, whose rows are among the results; or NULL */
};

/* What --columns comes to, in the names of fields.h. All empty: the usual ones. */
struct column_choice {
	struct strv listed; /* in place of the usual ones */
	struct strv added;
	struct strv removed;
};

enum medium {
	MEDIUM_TERMINAL,
	MEDIUM_POST, /* mail and Markdown */
	MEDIUM_PAGE, /* HTML: charts, and every detail behind a fold */
};

/* For where the rows are taken as kernels: a lone row goes by its kernel's label. */
const char *line_kernel_name(const struct line *line);
bool line_has_outlier(const struct line *line, const struct sample *sample);
/* How many of its samples something else on the machine disturbed. */
uint32_t line_disturbed(const struct line *line);
/* "MB/s", "Ops/s" or "Loads/s". */
const char *line_rate_unit(const struct line *line);

/* The lines under one load, table by table. */
struct group {
	const struct block *block;
	const char *name; /* with its settings only if another has that name too */
	const char *settings; /* in brackets, or NULL */
	struct line *lines;
	size_t line_count;
};

/* How many lines from that one on are of its table. */
size_t group_span(const struct group *group, size_t first);

/* A table of results, and those of logs and mails that match it. Nothing is averaged across. */
struct page {
	const struct table *table; /* the first */
	const char *name; /* of the job, with what sets it apart from that of other pages */
	const char *rows_title; /* "Filesystem", "Kernel" or "Setting" */
	struct group *groups;
	size_t group_count;
	struct line **lines; /* those of all its groups */
	size_t line_count;
	const struct line **series; /* the first line of each */
	size_t series_count;
	bool mixed; /* it has several tables */
};

/* Of its groups, those that are no baseline. */
size_t page_load_count(const struct page *page);

struct report {
	const struct report_request *request;
	enum medium medium;
	bool brief; /* it is text, mail or Markdown without --details */
	struct summary summary;
	struct column_choice columns;
	struct line *lines; /* all, in the summary's order */
	size_t line_count;
	struct page *pages;
	size_t page_count;
};

#define AUTO_REPORT __attribute__((cleanup(report_free)))

/* Makes the lines and pages, once the summary is as it is to be shown. */
void report_lay_out(struct report *report);
void report_free(struct report *report);
void column_choice_free(struct column_choice *choice);
/* Whether it has every table and remark: with --details, and as a page. */
bool report_is_detailed(const struct report *report);
/* The title with the origin, for a chart, which has no remarks. It is interned. */
const char *page_label(const struct page *page, const struct line *line);
/* "compile (scale=1); -j4; cache: remount". */
const char *job_text(const struct table *table);
/* "compile (scale=1); 24 s with no load": its name, the settings that were typed, and its length.
 */
const char *job_summary(const struct table *table);
/* " (size=1G)", of the settings that the run's command names; or "". */
const char *typed_settings(const struct run *run, const struct workload_record *workload);

/* choice.c */
/*
 * The report has its request and the summary of `results`. The statistics are done by then, so no
 * choice can make a finding.
 */
int choice_apply(struct report *report, const struct results *results, struct error *err);

/* identities.c */
/* Gives it the rows of the options, which lie in a higher layer. To be called once, at the start.
 */
void identities_use_options(enum privacy (*privacy_of_option)(const char *option));
/*
 * Rewrites the records in place, so a summary made before shows the placeholders, and its cells
 * and figures owe nothing to them. Results that are given together share their placeholders.
 */
void identities_hide(const struct results *const *results, size_t count);
