/* The parts of a report's document, in the order of outline.c. An empty part adds nothing. */
#pragma once

#include "harness/report/document.h"
#include "harness/report/report.h"
#include "harness/stats/waits.h"

/* findings.c: adds to the sentences that there are, up to three. */
void add_findings(const struct report *report, struct strv *sentences);

/* failures.c */
/* The first finding, and the first chapter. */
void add_filesystem_failures(const struct report *report, struct document *document);

/* Adds why samples failed. `brief` leaves out those that were taken again. */
void add_failed_samples(struct cells cells, bool brief, struct section *section);
/* Quotes the first line of a few of the kernel's warnings beneath the entry. */
void quote_kernel_warnings(struct cells cells, struct entry *entry);

/* letters.c: a text for each cell, or none at all where they cannot be tested. */
struct strv block_letters(const struct block *block);

/* tables.c. Each adds what its columns mean to the legend. */
void add_main_table(const struct report *report, const struct table *table,
		    const struct block *block, struct section *section, struct strv *legend);
void add_matrix(const struct table *table, struct section *section);
void add_placement(const struct block *block, struct section *section, struct strv *legend);
void add_monitor_tables(const struct report *report, const struct block *block,
			struct section *section, struct strv *legend);

/* views.c: the job's own figures (lib/workload/metric.h). */
void add_views(const struct report *report, const struct table *table, const struct block *block,
	       struct section *section, struct strv *legend);
const char *metric_shown(const struct cell *cell, const struct metric *metric);

/* load_parts.c: each load of a mix, caps, and a load's own latencies. */
void add_load_parts(const struct block *block, struct section *section, struct strv *legend);
bool cell_misses_cap(const struct cell *cell);

/* variants.c: figures against the values of --vary. */
void add_variants(const struct report *report, const struct block *block, struct section *section);

/* waits.c: where the job waited, and what cannot be known of that. */
void add_waits(const struct block *block, struct section *section, struct strv *legend);
void add_wait_limits(const struct report *report, struct entries *notes);
/* "waiting for the journal (wait_transaction_locked)". */
const char *wait_text(const struct wait_share *wait);

/* charts.c */
void add_heat_map(const struct table *table, struct section *section);
void add_ratios(const struct table *table, struct section *section);
void add_tradeoffs(const struct table *table, struct section *section);
/* With the measure's interval and samples, in multiples of `unit`. */
void add_reading(struct chart_row *row, const struct cell *cell, size_t measure, double unit);
void add_breakdowns(const struct table *table, struct section *section);

/* setup.c: where the samples were taken, and how to take them again. */
/* "Linux 6.1.0 (UML, 1 CPU, 241M) on a model of ...; 5 rounds."; "" without samples. */
const char *setup_summary(struct cells cells);
void add_setup(const struct report *report, struct section *section);
void add_commands(const struct summary *summary, bool brief, struct section *section);
/* A run's command without what a reader should not repeat, such as --out and --wipe. */
struct strv repeating_words(const struct strv *command);
/* "results.jsonl, started 2026-03-01 12:00, contest 0.4.0". */
const char *run_text(const struct run *run, bool identities);

/* outline.c */
struct document document_of_report(const struct report *report);
