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

/* Declares `item`, and steps it through a list of pointers that has `items` and `count`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define for_each(item, list)                                                                    \
	for (__typeof__(*(list).items) item, *item##_at = (list).items;                         \
	     item##_at && item##_at < (list).items + (list).count && (item = *item##_at, true); \
	     item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define LIST_ADD(list, item) (*ARRAY_PUSH((list).items, (list).count) = (item))
/* Frees the array of such a list, which is its first member, and not what the items point to. */
#define AUTO_LIST AUTO_FREE

struct tables {
	struct table **items;
	size_t count;
};

struct blocks {
	struct block **items;
	size_t count;
};

struct rows {
	struct row **items;
	size_t count;
};

struct cells {
	struct cell **items;
	size_t count;
};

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
	size_t index; /* in its table, before a report reorders the rows */
	/* Each variant of the job or of a load has a row. `load` is NULL for any other load. */
	const struct workload_record *job;
	const struct workload_record *load;
	const struct plan_record *plan;
	const struct machine *machine;
	const struct kernel *kernel;
	const struct target_spec *target;
	const struct facts *facts;
	const char *version; /* of contest */
	size_t system; /* rows of one machine and kernel share this number */
	size_t host; /* and rows of one machine this one */
	const char *factors[FACTORS]; /* interned, and equal for rows that are alike in one */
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
	const struct table *table;
	size_t index; /* in that */
	const struct workload_record *load; /* its first variant */
	int64_t head_start_ns; /* as given by --warmup */
	const struct target_spec *job_target; /* NULL unless the job ran elsewhere */
	const struct target_spec *load_target; /* NULL unless the load had a --load-dir */
	/* Where loads come from different runs, each has its own baseline: "io_load, read_load". */
	const char *baseline_for;
	/* It is judged by the job's leading figure; or else by Ratio, or a baseline by Time. */
	size_t measure;
	bool rate_in_bytes; /* MEASURE_LOAD_RATE is in bytes a second, and not in passes */
	const char *rate_unit; /* in which reports give it: "MB/s", "Ops/s" or "Loads/s" */

	/* Set by report_lay_out(). */
	const char *name; /* with its settings only if another has that name too */
	const char *settings; /* in brackets, or NULL */
	struct cells shown; /* its own, and then those of imported tables that match it */
	struct cells own; /* the start of that list */
};

struct cell {
	struct table *table;
	struct block *block;
	struct row *row;
	struct row *job_row; /* of the target that the job ran on */
	struct block *baseline_block; /* NULL if there is none */
	struct cell *baseline; /* of its own runs; may be NULL, or the cell itself */
	struct cell *reference; /* in its block and on its machine; may be NULL, or itself */
	const struct run **runs; /* that are combined in it; at least one */
	size_t run_count;
	const struct sample **samples; /* without the attempts that were retaken */
	size_t sample_count;
	const struct sample **replaced; /* those attempts */
	size_t replaced_count;
	const struct sample **outliers;
	size_t outlier_count;
	/* One for each measure. figures.h works out those that have no interval. */
	struct estimate *figures;
	double rate_scale; /* from MEASURE_LOAD_RATE to its block's rate_unit */
	bool mixes_trees; /* the job's tree had another size in some of its runs */
	bool does_work_once; /* only its command's first sample did any work, so it has no Ratio */

	/* Counts of samples. */
	uint32_t succeeded;
	uint32_t failed;
	uint32_t timed_out; /* those of the failed ones that count as their limit */
	uint32_t retaken; /* attempts that were replaced for a disturbance */
	uint32_t invalid; /* and those replaced for a fault of the guest or the disk */
	uint32_t left_out; /* of runs that have no good baseline, beside runs that do */
	uint32_t disturbed;
	uint32_t disturbances; /* their causes: a set of enum disturbance */
	uint32_t unreached; /* whose load never reached the device */
	uint32_t unchecked; /* where the counters cannot tell that */
	uint32_t warned; /* during which the kernel logged trouble */
	uint32_t crowded; /* beside another run of contest */

	/* Set by a report. */
	const struct posted_row *posted; /* that it was made from, in place of samples; or NULL */
	bool of_kernel; /* its source says that its row is a kernel */
	bool hidden;
	bool in_thread; /* the mail of --reply-to has shown it, so it is no news */
	const char *title; /* the row's name, or a lone row's kernel where the rows are kernels */
	const char *origin; /* such as "0.61 log", if that needs saying; or "" */
	const char *remark; /* that its source gave it; or "" */
	const char *label; /* the title with the origin, for a chart, which has no remarks */
	size_t series; /* numbers the rows that are shown together */
};

struct table {
	const struct run **runs;
	size_t run_count;
	/* Those of the first run. */
	enum origin origin;
	const struct plan_record *plan;
	const struct workload_record *job;
	const char *gaps; /* the summary's, if it is of results files; or NULL */
	const char *goal; /* in place of its runs' own; or NULL */
	bool resumed; /* some run was */
	size_t run_number; /* in a history, the place of its one run in time */
	struct blocks blocks;
	struct rows all_rows;
	struct cells all_cells; /* by block, and then by row or as sorted */
	/* The starts of those two lists. What a report hides lies behind, and may be a divisor. */
	struct rows rows;
	struct cells cells;
	bool kernels_differ; /* set by table_name_rows() */
	bool ordered; /* the user chose the order of the rows */
	bool reference_named; /* otherwise it is the first row */
	struct view *views; /* the job's, and then one for the figures that a command reported */
	size_t view_count;
	struct {
		const struct metric **items;
		size_t count;
	} metrics; /* of all views, in the order of their measures */
	size_t measure_count;
	struct metric *reported; /* the metrics of that last view, which the table owns; or NULL */
	/* The view that is the job's result: it has the leading figure, or a command's. Or NULL. */
	const struct view *main_view;
	struct threshold *thresholds; /* the summary's */

	/* Set by report_lay_out(). The others are set only in a table that is its own host. */
	const struct table *host; /* that shows its cells */
	const char *name; /* of the job, with what sets it apart from that of other tables */
	const char *rows_title; /* "Filesystem", "Kernel" or "Setting" */
	struct blocks shown_blocks;
	struct cells shown; /* those of all these blocks */
	struct cells series; /* the first cell of each */
	bool mixed; /* it shows imported tables too */
};

struct summary {
	struct tables tables;
	const char *gaps; /* what was planned and is missing, interned; or NULL */
	struct threshold *thresholds; /* for Time, Ratio and rate, and for the jobs' own figures */
};

/* baselines.c: also puts the cells in their order, and may add blocks for baselines. */
void baselines_find(struct table *table);
/* cells.c: the figures and counts of each cell, once it has its baseline. */
void cells_compute(struct table *table);
/*
 * references.c: gives each cell a reference in its block. No time is divided by another machine's.
 * `named` has a flag for each row's index, or is NULL for the first row. Of several that are named,
 * such as all rows of one kernel, a cell gets the one that is most like itself.
 */
void references_take(struct table *table, const bool *named);

/* Adds a cell whose figures are all unknown. */
struct cell *table_add_cell(struct table *table, struct block *block, struct row *row);
void table_free(struct table *table);
bool table_has_several_machines(const struct table *table);
/* Keeps the order of equal cells. `compare` gets pointers to two items, and `data`. */
void cells_sort(struct cells cells, int (*compare)(const void *, const void *, void *), void *data);

/* A view of figures that are known by their names alone. The caller frees its metrics. */
struct view view_of_names(const char *title, const struct strv *names);
bool table_has_view(const struct table *table, enum view_shape shape);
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
/* Whether some cell of the list is under a load. */
bool cells_have_load(struct cells cells);

/* A measure in the unit of its column, and its 95% interval. */
double cell_value(const struct cell *cell, size_t measure);
struct interval cell_interval(const struct cell *cell, size_t measure);
/* Whether the job runs on the target of its row. */
bool cell_has_job_there(const struct cell *cell);
/* Returns the conditions of a cell's first sample, or without one those of its row and block. */
struct conditions cell_conditions(const struct cell *cell);
/* The plan of its latest run. */
const struct plan_record *cell_plan(const struct cell *cell);
struct series cell_series(const struct cell *cell);
/* The first sample that did not fail, or NULL. */
const struct sample *cell_first_valid(const struct cell *cell);
bool cell_has_outlier(const struct cell *cell, const struct sample *sample);
