/* The parts of a report's document, in the order of outline.c. An empty part adds nothing. */
#pragma once

#include "harness/report/document.h"
#include "harness/report/report.h"
#include "harness/stats/waits.h"

/* findings.c: adds to the sentences that there are, up to three. */
void add_findings(const struct report *report, struct strv *sentences);

/* failures.c */
/* Reports the failures of filesystems, as the first finding and the first chapter. */
void add_filesystem_failures(const struct report *report, struct document *document);

/* Adds why samples failed. `brief` leaves out those that were taken again. */
void add_failed_samples(struct cells cells, bool brief, struct section *section);
/* Quotes the first line of a few of the kernel's warnings beneath the entry. */
void quote_kernel_warnings(struct cells cells, struct entry *entry);

/* goal.c */
/* Puts the goal of "contest report --goal" in place of the runs' own. With NULL, checks those. */
int goal_apply(struct summary *summary, const char *text, struct error *err);
/*
 * Adds the answers as whole sentences, and the names of their tables to `jobs`. The default goal
 * has an answer only if a remedy was varied.
 */
void add_goal_findings(const struct report *report, struct strv *sentences, struct strv *jobs);
/* Adds to a load's main table how each row meets a goal that was given. */
void add_goal_columns(const struct block *block, struct text_table *table, struct strv *legend);
/* Adds the commands that apply the best setting under one load. */
void add_goal(const struct block *block, struct section *section);

/* remedies.c */
/* Whether --vary gave the cell's row such a setting. */
bool cell_varies_remedy(const struct cell *cell);
/* Adds a command for each such setting of a cell with samples, or nothing if it has none. */
void add_remedy_commands(const struct cell *cell, struct section *section);

/* letters.c: a last column that shows which rows differ, unless they cannot be tested. */
void add_letters(const struct block *block, struct text_table *out);

/* tables.c. Each adds what its columns mean to the legend. */
void add_main_table(const struct report *report, const struct block *block,
		    struct section *section);
/* The interval of a measure of the block's own table. */
void add_interval_column(const struct block *block, size_t measure, const char *title,
			 struct text_table *out);
void add_matrix(const struct table *table, struct section *section);
void add_placement(const struct block *block, struct section *section);
void add_monitor_tables(const struct report *report, const struct block *block,
			struct section *section);

/* views.c: the job's own figures (lib/workload/metric.h). */
void add_views(const struct report *report, const struct block *block, struct section *section);
const char *metric_shown(const struct cell *cell, const struct metric *metric);

/* load_parts.c: each load of a mix, caps, and a load's own latencies. */
void add_load_parts(const struct block *block, struct section *section);
bool cell_misses_cap(const struct cell *cell);

/* variants.c: figures against the values of --vary. */
void add_variants(const struct report *report, const struct block *block, struct section *section);

/* waits.c: where the job waited, and what cannot be known of that. */
void add_waits(const struct block *block, struct section *section);
void add_wait_limits(const struct report *report, struct entries *notes);
/* "waiting for the journal (wait_transaction_locked)". */
const char *wait_text(const struct wait_share *wait);

/* charts.c */
void add_charts(const struct table *table, struct chapter *chapter);
/* These add the measure with its interval; the second with its samples too. */
struct reading *add_measure(struct chart_row *row, const struct cell *cell, size_t measure);
void add_reading(struct chart_row *row, const struct cell *cell, size_t measure);

/* setup.c: where the samples were taken. */
/* "Linux 6.1.0 (UML, 1 CPU, 241M) on a model of ...; 5 rounds."; NULL without samples. */
const char *setup_summary(struct cells cells);
void add_setup(const struct report *report, struct section *section);

/* "results.jsonl, started 2026-03-01 12:00, contest 0.4.0". */
const char *run_text(const struct run *run, bool identities);

/* commands.c: without what a reader should not repeat, such as --out and --wipe. */
void add_commands(const struct summary *summary, bool brief, struct section *section);
void add_command_to_round(const struct run *run, const struct sample *sample,
			  struct section *section);

/* outline.c */
struct document document_of_report(const struct report *report);
