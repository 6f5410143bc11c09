/*
 * Samples sorted into tables (a job with its settings), blocks (a load with its settings), rows
 * (a machine, kernel and target) and their cells. Only samples alike in all of that are averaged.
 */
#pragma once

#include "harness/record/results.h"
#include "harness/stats/causes.h"
#include "harness/stats/disturbance.h"

/* The records are those of the first run that had the row, block or table. */
struct row {
	const struct plan_record *plan;
	const struct machine *machine;
	const struct kernel *kernel;
	const struct target_spec *target;
	const struct facts *facts;
	size_t system; /* rows of one machine and kernel share this number */
	size_t host; /* and rows of one machine this one */
	/* Set by renaming, and owned. NULL: the usual name. */
	char *name;
	char *target_name;
	struct kernel *relabelled; /* the copy that `kernel` points to */
};

struct block {
	const struct workload_record *load;
	int64_t head_start_ns; /* as given by --warmup */
	const struct target_spec *job_target; /* NULL unless the job ran elsewhere */
	const struct target_spec *load_target; /* NULL unless the load had a --load-dir */
};

struct cell {
	size_t block;
	size_t row;
	size_t job_row;
	const struct run *run; /* of its first sample */
	const struct sample **samples;
	const struct sample **by_round; /* the same, as estimates need them */
	size_t sample_count;
	const struct posted_row *posted; /* NULL unless its one sample is such a row */
	double least_tree_bytes; /* of the job's tree, in the runs of its good samples; or NaN */
	double most_tree_bytes;
	struct figures figures;
	const struct cell *baseline; /* may be NULL, or the cell itself */
	const struct cell *reference; /* in its block and on its machine; may be NULL, or itself */
	struct estimate ratio;
	struct estimate stretch;
	double causes[CAUSES];
	bool baseline_in_part; /* its Ratio is against only those of its own runs */
	bool tested; /* against some other row of its block */
	size_t *above; /* the rows that it is known to lie above */
	size_t above_count;
	size_t *above_sorted; /* the same, for searching */
	uint32_t disturbed; /* samples */
	uint32_t disturbances; /* a set of enum disturbance */
	uint32_t unreached; /* samples whose load never reached the device */
	uint32_t warned; /* samples during which the kernel logged trouble */
	uint32_t crowded; /* samples beside another run of contest */
	uint32_t unchecked; /* samples where the counters cannot tell */
};

struct table {
	const struct run **runs;
	size_t run_count;
	struct strv gaps; /* of all the results */
	bool resumed; /* some run was */
	struct row *rows;
	size_t row_count;
	struct block *blocks;
	size_t block_count;
	struct cell *cells; /* by block, then by row or as sorted; posted ones as they came */
	size_t cell_count;
	/* What a report leaves out lies behind the others, since those may be divided by it. */
	size_t hidden_rows;
	size_t hidden_cells;
	bool ordered; /* the user chose the order of the rows */
	bool reference_named; /* otherwise it is the first row */
	json_t *metrics; /* of all the job's views, in one array */
};

struct summary {
	struct table *tables;
	size_t table_count;
};

#define AUTO_SUMMARY __attribute__((cleanup(summary_free)))

/* The summary points into `results`, which must outlive it. */
struct summary summary_of(const struct results *results);
void summary_free(struct summary *summary);
void table_free(struct table *table);

enum origin table_origin(const struct table *table);
const struct plan_record *table_plan(const struct table *table);
const struct workload_record *table_job(const struct table *table);
/* With the hidden ones. */
size_t table_all_rows(const struct table *table);
bool table_has_several_machines(const struct table *table);
/* The first row of that machine and kernel. */
const struct row *table_first_row(const struct table *table, size_t system);
/* Without a load. */
struct conditions row_conditions(const struct row *row);
struct conditions cell_conditions(const struct table *table, const struct cell *cell);
/* See conditions_schedulers() and conditions_disk(). */
char *row_schedulers(const struct row *row);
const char *row_disk(const struct row *row);
/* Whether it is only where the job runs during io_other, and so no filesystem to compare. */
bool row_is_other(const struct row *row);
bool block_is_baseline(const struct block *block);
/* False for NULL. */
bool cell_is_hidden(const struct table *table, const struct cell *cell);
/* The first that reached its target, and so has its facts; or else the first. */
const struct sample *cell_first_sample(const struct cell *cell);
struct series cell_series(const struct cell *cell);
struct series cell_rounds(const struct cell *cell);
uint32_t block_disturbances(const struct block *block, const struct sample *sample);
/* Called after each change of `above`. */
void cell_sort_above(struct cell *cell);
/* Whether it is known to lie above that row of its block. */
bool cell_is_above(const struct cell *cell, size_t row);
