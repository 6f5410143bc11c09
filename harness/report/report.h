/* What a report is asked to show, and the cells that it shows, with their names and in order. */
#pragma once

#include "harness/record/results.h"
#include "harness/stats/names.h"
#include "harness/stats/summary.h"

#define JOB_LENGTH_END " s with no load"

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

/* What --columns comes to, in the names of columns.h. All empty: the usual ones. */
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

struct report {
	const struct report_request *request;
	enum medium medium;
	bool brief; /* it is text, mail or Markdown without --details */
	struct summary summary;
	struct column_choice columns;
	struct cells cells; /* all that are not hidden, in the summary's order */
	struct tables tables; /* the summary's, without those that are shown within another */
};

#define AUTO_REPORT __attribute__((cleanup(report_free)))

/* Joins and names the tables, blocks and cells, once the summary is as it is to be shown. */
void report_lay_out(struct report *report);
void report_free(struct report *report);

/* Names a row that stands for a kernel. A lone row goes by its kernel's label. */
const char *cell_kernel_name(const struct cell *cell);

/* How many of the blocks that it shows are no baseline. */
size_t table_load_count(const struct table *table);
/* "compile (scale=1); -j4; cache: remount". */
const char *job_text(const struct table *table);
/* "compile (scale=1); 24 s with no load": its name, its typed settings, and its length. */
const char *job_summary(const struct table *table);
/* " (size=1G)", of the settings that the run's command names; or "". */
const char *typed_settings(const struct run *run, const struct workload_record *workload);

/* posted.c: adds a table for each run of posted rows, in its place among the others. */
void summary_add_posted(struct summary *summary, const struct results *results);
/* A job's own figure, and see series_mean_named(). These take a cell with or without samples. */
struct metric_value cell_metric(const struct cell *cell, const struct metric *metric);
double cell_mean_named(const struct cell *cell, const char *name);
/* Adds the names of the figures that a cell was given in place of samples. */
void cell_given_names(const struct cell *cell, struct strv *names);

/* join.c: fills the report's tables, with each imported one inside the first that it matches. */
void report_join(struct report *report);
/* The variant of the job of `own` that has all the parameters that `imported` gives; or NULL. */
const struct workload_record *table_variant_like(const struct table *own,
						 const struct table *imported);

/*
 * selection.c: hides, renames and sorts.
 * The report has its request and the summary of `results`. The statistics are done by then, so no
 * choice can make a finding.
 */
int selection_apply(struct report *report, const struct results *results, struct error *err);

/* identities.c */
/* To be called once, at the start: the rows of the options lie in a higher layer. */
void identities_use_options(enum privacy (*privacy_of_option)(const char *option));
/*
 * Rewrites the records in place, so a summary made before shows the placeholders, and its cells
 * and figures owe nothing to them. Results that are given together share their placeholders.
 */
void identities_hide(const struct results *const *results, size_t count);
