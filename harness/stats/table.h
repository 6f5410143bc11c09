/*
 * Samples sorted into tables (a job with its settings), blocks (a load with its settings), rows
 * (a machine, kernel and target) and their cells. Only samples alike in all of that are averaged.
 */
#pragma once

#include "harness/record/results.h"
#include "harness/stats/disturbance.h"
#include "harness/stats/measures.h"
#include "harness/stats/threshold.h"

/* Goes before the name of a command's figure where a column has that name already. */
#define OWN_PREFIX "job_"

/* What two rows can differ in. */
enum factor {
	FACTOR_SYSTEM, /* the machine or kernel */
	FACTOR_FILESYSTEM,
	FACTOR_MOUNT_OPTIONS,
	FACTOR_MKFS_OPTIONS,
	FACTOR_DISK,
	FACTOR_TAG, /* with the hooks that it stands for */
	FACTOR_SETTINGS, /* such as --remake, and contest's version */
	FACTOR_VARIED, /* one for each --vary, of which the last stands for any further ones */
	FACTORS = FACTOR_VARIED + 4,
};

/* The records are those of the first run that had the row, block or table. */
struct row {
	const struct plan_record *plan;
	const struct machine *machine;
	const struct kernel *kernel;
	const struct target_spec *target;
	const struct facts *facts;
	const char *version; /* of contest */
	/* Each variant of the job or of a load has a row. `load` is NULL for any other load. */
	const struct workload_record *job;
	const struct workload_record *load;
	size_t system; /* rows of one machine and kernel share this number */
	size_t host; /* and rows of one machine this one */
	size_t factors[FACTORS]; /* and rows that are alike in a factor, this one */
	/* Set by table_name_rows(), and interned: just what sets the row apart in its table. */
	const char *target_name;
	const char *name; /* the same, with the kernel, machine and variant where those differ */
	const char *base_name; /* the name without what was varied; empty if that says it all */
	/* Set by --rename; otherwise NULL. */
	const char *given_name;
	const char *given_target_name;
	struct kernel *relabelled; /* the copy that `kernel` points to */
};

struct block {
	const struct plan_record *plan;
	const struct workload_record *load; /* its first variant */
	int64_t head_start_ns; /* as given by --warmup */
	const struct target_spec *job_target; /* NULL unless the job ran elsewhere */
	const struct target_spec *load_target; /* NULL unless the load had a --load-dir */
	/* Where loads come from different runs, each has its own baseline: "io_load, read_load". */
	const char *baseline_for;
	size_t measure; /* see block_measure() */
	bool rate_in_bytes; /* MEASURE_LOAD_RATE is in bytes a second, and not in passes */
	const char *rate_unit; /* in which reports give it: "MB/s", "Ops/s" or "Loads/s" */
};

struct outlier {
	const struct sample *sample;
};

struct cell {
	size_t block;
	size_t row;
	size_t job_row;
	size_t baseline_block; /* SIZE_MAX if there is none */
	const struct run **runs; /* that are combined in it; at least one */
	size_t run_count;
	const struct sample **samples; /* without the attempts that were retaken */
	size_t sample_count;
	const struct sample **replaced; /* those attempts */
	size_t replaced_count;
	/* If set, the cell has no samples, intervals or baseline, and its figures are these. */
	const struct posted_row *posted;
	struct figures figures;
	struct estimate *estimates; /* table_measures() of them */
	double rate_scale; /* from MEASURE_LOAD_RATE to its block's rate_unit */
	const struct cell *baseline; /* of its own runs; may be NULL, or the cell itself */
	const struct cell *reference; /* in its block and on its machine; may be NULL, or itself */
	struct outlier *outliers; /* figures.outliers of them */
	bool in_thread; /* the mail of --reply-to has shown it, so it is no news */
	bool mixes_trees; /* the job's tree had another size in some of its runs */
	bool does_work_once; /* only its command's first sample did any work, so it has no Ratio */
	uint32_t timed_out; /* those of its failed samples that count as their limit */
	uint32_t retaken; /* attempts that were replaced for a disturbance */
	uint32_t invalid; /* and those replaced for a fault of the guest or the disk */
	uint32_t left_out; /* samples of runs that have no good baseline, beside runs that do */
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
	const char *gaps; /* the summary's, if it is of results files; or NULL */
	const char *goal; /* in place of its runs' own; or NULL */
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
	bool kernels_differ; /* set by table_name_rows() */
	bool ordered; /* the user chose the order of the rows */
	bool reference_named; /* otherwise it is the first row */
	struct view *views; /* the job's, and then one for the figures that a command reported */
	size_t view_count;
	struct metric *reported; /* the metrics of that last view, which the table owns; or NULL */
	/* The view that is the job's result: it has the leading figure, or a command's. Or NULL. */
	const struct view *main_view;
	struct threshold *thresholds; /* the summary's */
};

struct summary {
	struct table *tables;
	size_t table_count;
	const char *gaps; /* what was planned and is missing, interned; or NULL */
	struct threshold *thresholds; /* for Time, Ratio and rate, and for the jobs' own figures */
};

/* One cell, with what is needed to say anything about it. */
struct line {
	const struct table *table;
	const struct cell *cell;
	const struct row *row;
	const struct block *block;
	/* These are set only on a report's page. */
	const char *title; /* the row's name, or a lone row's kernel where the rows are kernels */
	const char *origin; /* "posted" or "0.61 log", if that needs saying; or "" */
	size_t series; /* numbers the page's rows */
};

struct line line_of(const struct table *table, const struct cell *cell);
/* A measure in the unit of its column, and its 95% interval. */
double line_value(const struct line *line, size_t measure);
struct interval line_interval(const struct line *line, size_t measure);

/* cells.c: also puts the cells in their order, and may add blocks for baselines. */
void cells_compute(struct table *table);
void table_free(struct table *table);
enum origin table_origin(const struct table *table);
const struct plan_record *table_plan(const struct table *table);
const struct workload_record *table_job(const struct table *table);
/* The number of rows, with the hidden ones. */
size_t table_all_rows(const struct table *table);
bool table_has_several_machines(const struct table *table);
/* The first row of that machine and kernel. */
const struct row *table_first_row(const struct table *table, size_t system);

/* A view of figures that are known by their names alone. The caller frees its metrics. */
struct view view_of_names(const char *title, const struct strv *names);
bool table_has_view(const struct table *table, enum view_shape shape);
size_t table_measures(const struct table *table);
/* These two are NULL for a measure that is none of the job's own. */
const struct view *table_view_of(const struct table *table, size_t measure);
const struct metric *table_metric(const struct table *table, size_t measure);
size_t table_measure_of(const struct table *table, const struct metric *metric);
/* The name of its column; NULL for a counter that has none. */
const char *table_measure_key(const struct table *table, size_t measure);
/* The measure with that column's name or short name, in any case; SIZE_MAX if there is none. */
size_t table_measure_named(const struct table *table, const char *name);
/* "time_s, ratio, ...", for a message; interned. */
const char *table_measure_names(const struct table *table);
/* The job's leading figure, a command's first, or the job's first if it is a rate; or SIZE_MAX. */
size_t table_main_measure(const struct table *table);
/* See measure_sign(). */
int measure_direction(const struct table *table, size_t measure);

struct conditions row_conditions(const struct row *row);
/* See conditions_varied(). */
const char *row_varied(const struct row *row);
/* Whether the row is only where the job runs during io_other, and so no filesystem to compare. */
bool row_is_other(const struct row *row);
/* The factors in which they differ, as a set of bits. */
uint32_t rows_differ_in(const struct row *a, const struct row *b);

bool block_is_baseline(const struct block *block);
/* What a block is judged by: the job's leading figure; or else Ratio, and Time for a baseline. */
size_t block_measure(const struct block *block);
uint32_t block_disturbances(const struct block *block, const struct sample *sample);

/* Whether the job runs on the target of its row. */
bool cell_has_job_there(const struct table *table, const struct cell *cell);
/* The line's cell must have samples. */
struct conditions line_conditions(const struct line *line);
/* A NULL cell is not hidden. */
bool cell_is_hidden(const struct table *table, const struct cell *cell);
struct series cell_series(const struct cell *cell);
/* The first sample that reached its target, and so has its facts; or else the first, or NULL. */
const struct sample *cell_first_sample(const struct cell *cell);
/* The first sample that did not fail, or NULL. */
const struct sample *cell_first_valid(const struct cell *cell);
/* Whether the cell's runs differ in Time or Ratio beyond their own noise. */
bool cell_runs_disagree(const struct cell *cell);
/* Whether the cell's last run had --until, and its interval is wider than that. */
bool cell_misses_until(const struct table *table, const struct cell *cell);
struct metric_value cell_metric(const struct cell *cell, const struct metric *metric);
/* Whether the metric has a mark, and a sample of the cell has earned it. */
bool cell_earns_mark(const struct cell *cell, const struct metric *metric);
/* See series_mean_named(). */
double metric_mean_of(const char *name, const struct cell *cell);
