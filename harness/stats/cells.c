/* From the samples in each cell of a table to its baseline, figures, intervals and counts. */
#include "harness/stats/table.h"

#include <glib.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/stats/names.h"
#include "lib/util/intern.h"

/* An outlier lies this many robust standard deviations from the median, and this share of it. */
#define OUTLIER_DEVIATIONS 4
#define OUTLIER_SHARE 0.25
/* A tree that is built in gains and loses a few files. */
#define SAME_TREE_WITHIN 0.01
/* A first sample did all the work if it took so many times as long as the rest, and so much more.
 */
#define FIRST_LONGER_FACTOR 5
#define FIRST_LONGER_S 0.2

static bool is_divided_by(const struct cell *cell, const struct cell *baseline)
{
	return cell->baseline_block == baseline->block && cell->job_row == baseline->row;
}

static bool has_good_sample(const struct cell *cell, uint64_t run)
{
	for (size_t i = 0; i < cell->sample_count; i++)
		if (cell->samples[i]->session == run &&
		    (!cell->samples[i]->error || cell->samples[i]->timed_out))
			return true;
	return false;
}

/* A run in which the load always failed has no Ratio, and so no use for its baseline. */
static bool uses_run(const struct cell *cell, uint64_t run)
{
	if (cell_first_valid(cell))
		return has_good_sample(cell, run);
	for (size_t i = 0; i < cell->sample_count; i++)
		if (cell->samples[i]->session == run)
			return true;
	return false;
}

/* For each of the baseline's runs, '1' if a cell of that block uses it and otherwise '0'. */
static char *runs_used(const struct table *table, size_t block, const struct cell *baseline)
{
	char *flags = g_strnfill(baseline->run_count, '0');

	for (const struct cell *cell = table->cells; cell < table->cells + table->cell_count;
	     cell++)
		for (size_t i = 0; i < baseline->run_count && cell->block == block; i++)
			if (cell != baseline && is_divided_by(cell, baseline) &&
			    uses_run(cell, baseline->runs[i]->samples[0].session))
				flags[i] = '1';
	return flags;
}

/* The samples of a cell come run by run. */
static struct cell part_of(const struct cell *whole, const char *flags)
{
	struct cell part = { .block = whole->block, .row = whole->row, .job_row = whole->job_row };

	for (size_t i = 0, k = 0; i < whole->run_count; i++) {
		const uint64_t run = whole->runs[i]->samples[0].session;

		if (flags[i] == '1')
			*ARRAY_PUSH(part.runs, part.run_count) = whole->runs[i];
		for (; k < whole->sample_count && whole->samples[k]->session == run; k++)
			if (flags[i] == '1')
				*ARRAY_PUSH(part.samples, part.sample_count) = whole->samples[k];
	}
	return part;
}

/* Gives the cell the runs and samples of `part`, in place of its own. */
static void take_samples(struct cell *cell, const struct cell *part)
{
	free(cell->runs);
	free(cell->samples);
	cell->runs = part->runs;
	cell->run_count = part->run_count;
	cell->samples = part->samples;
	cell->sample_count = part->sample_count;
}

static const char *load_named(const struct table *table, size_t block)
{
	const char *name = table->blocks[block].load->name;

	for (size_t i = 0; i < table->block_count; i++)
		if (i != block && text_is(table->blocks[i].load->name, name))
			return block_title(&table->blocks[block]);
	return name;
}

static size_t block_for_loads(struct table *table, size_t whole, const struct strv *loads)
{
	struct block block = table->blocks[whole];

	block.baseline_for = intern_join(loads, ", ");
	for (size_t i = 0; i < table->block_count; i++)
		if (table->blocks[i].load == block.load &&
		    table->blocks[i].baseline_for == block.baseline_for)
			return i;
	*ARRAY_PUSH(table->blocks, table->block_count) = block;
	return table->block_count - 1;
}

/* Adds the part of a baseline that the blocks with these flags use. `flags` has each block's. */
static void add_part(struct table *table, size_t whole, const struct strv *flags, const char *set)
{
	struct cell part = part_of(&table->cells[whole], set);
	AUTO_STRV struct strv loads = { 0 };

	for (size_t i = 0; i < flags->count; i++)
		if (text_is(flags->items[i], set))
			strv_add_once(&loads, load_named(table, i));
	part.baseline_block = part.block = block_for_loads(table, part.block, &loads);
	for (struct cell *cell = table->cells; cell < table->cells + table->cell_count; cell++)
		if (is_divided_by(cell, &table->cells[whole]) &&
		    text_is(flags->items[cell->block], set))
			cell->baseline_block = part.block;
	*ARRAY_PUSH(table->cells, table->cell_count) = part;
}

/* What no load uses stays where it was, and the first part takes the counts of retakes. */
static void keep_unused(struct table *table, size_t whole, const struct strv *sets)
{
	struct cell *cell = &table->cells[whole];
	AUTO_FREE char *unused = g_strnfill(cell->run_count, '1');
	struct cell rest;

	for (size_t i = 0; i < sets->count; i++)
		for (size_t k = 0; k < cell->run_count; k++)
			if (sets->items[i][k] == '1')
				unused[k] = '0';
	rest = part_of(cell, unused);
	if (!rest.run_count)
		rest = table->cells[--table->cell_count];
	cell->block = cell->baseline_block = rest.block;
	take_samples(cell, &rest);
}

/* Where loads come from different runs, the baseline that is shown with each is the one it uses. */
static void split_baseline(struct table *table, size_t whole)
{
	AUTO_STRV struct strv flags = { 0 };
	AUTO_STRV struct strv sets = { 0 };

	for (size_t i = 0; i < table->block_count; i++) {
		strv_take(&flags, runs_used(table, i, &table->cells[whole]));
		if (strchr(flags.items[i], '1'))
			strv_add_once(&sets, flags.items[i]);
	}
	if (!sets.count || (sets.count == 1 && !strchr(sets.items[0], '0')))
		return;
	for (size_t i = 0; i < sets.count; i++)
		add_part(table, whole, &flags, sets.items[i]);
	keep_unused(table, whole, &sets);
}

/* Moves a block to an earlier place. */
static void move_block(struct table *table, size_t from, size_t to)
{
	const struct block block = table->blocks[from];

	memmove(&table->blocks[to + 1], &table->blocks[to], (from - to) * sizeof(block));
	table->blocks[to] = block;
	for (size_t i = 0; i < table->cell_count; i++) {
		size_t *indexes[] = { &table->cells[i].block, &table->cells[i].baseline_block };

		for (size_t k = 0; k < COUNT_OF(indexes); k++)
			if (*indexes[k] >= to && *indexes[k] <= from)
				*indexes[k] = *indexes[k] == from ? to : *indexes[k] + 1;
	}
}

static void split_baselines(struct table *table)
{
	const size_t cells = table->cell_count;
	const size_t blocks = table->block_count;

	for (size_t i = 0; i < cells; i++)
		if (table->cells[i].run_count > 1 &&
		    block_is_baseline(&table->blocks[table->cells[i].block]))
			split_baseline(table, i);
	/* Each new block goes before the first of its loads. */
	for (size_t block = blocks; block < table->block_count; block++) {
		size_t first = block;

		for (size_t i = 0; i < table->cell_count; i++)
			if (table->cells[i].baseline_block == block)
				first = min_u64(first, table->cells[i].block);
		move_block(table, block, first);
	}
}

static int by_block_and_row(const void *first, const void *second)
{
	const struct cell *a = first;
	const struct cell *b = second;

	if (a->block != b->block)
		return a->block < b->block ? -1 : 1;
	return (a->row > b->row) - (a->row < b->row);
}

static void find_baselines(struct table *table)
{
	split_baselines(table);
	qsort(table->cells, table->cell_count, sizeof(*table->cells), by_block_and_row);
	for (struct cell *cell = table->cells; cell < table->cells + table->cell_count; cell++)
		cell->baseline = bsearch(
			&(struct cell){ .block = cell->baseline_block, .row = cell->job_row },
			table->cells, table->cell_count, sizeof(*cell), by_block_and_row);
}

/* Leaves out the runs without a baseline, or Time and Ratio would be of different samples. */
static void leave_out_undivided(struct cell *cell)
{
	AUTO_FREE char *flags = xcalloc(cell->run_count + 1, 1);
	bool divided = false;
	bool undivided = false;
	struct cell kept;

	for (size_t i = 0; i < cell->run_count; i++) {
		const uint64_t run = cell->runs[i]->samples[0].session;
		const bool good = has_good_sample(cell, run);

		flags[i] = good && !has_good_sample(cell->baseline, run) ? '0' : '1';
		divided = divided || (good && flags[i] == '1');
		undivided = undivided || flags[i] == '0';
	}
	if (!divided || !undivided)
		return;
	kept = part_of(cell, flags);
	cell->left_out = (uint32_t)(cell->sample_count - kept.sample_count);
	take_samples(cell, &kept);
}

/* A run that is slow throughout has no outliers, so each sample is judged among those of its own
 * run. */
static void find_outliers(struct cell *cell, size_t first, size_t end)
{
	AUTO_FREE double *times = xcalloc(2 * (end - first), sizeof(*times));
	size_t count = 0;
	double deviation;
	double median;

	for (size_t i = first; i < end; i++)
		if (!cell->samples[i]->error)
			times[count++] = (double)cell->samples[i]->wall_ns / 1e9;
	if (count < FEWEST_FOR_INTERVAL)
		return;
	median = gsl_stats_median(times, 1, count);
	deviation = gsl_stats_mad(times, 1, count, times + count);
	for (size_t i = first; i < end; i++) {
		const struct sample *sample = cell->samples[i];
		const double distance = fabs((double)sample->wall_ns / 1e9 - median);

		if (!sample->error && distance > OUTLIER_SHARE * median &&
		    distance > OUTLIER_DEVIATIONS * deviation && (!sample->logged || distance > 1))
			*ARRAY_PUSH(cell->outliers, cell->figures.outliers) =
				(struct outlier){ sample };
	}
}

static bool mixes_trees(const struct cell *cell)
{
	double least = NAN;
	double most = NAN;

	for (size_t i = 0; i < cell->run_count && cell->run_count > 1; i++) {
		const double bytes = counter_figure(cell->runs[i]->header.plan.job.tree.bytes);

		if (!uses_run(cell, cell->runs[i]->samples[0].session))
			continue;
		least = fmin(least, bytes);
		most = fmax(most, bytes);
	}
	return most > least * (1 + SAME_TREE_WITHIN);
}

static void count_caveats(const struct table *table, struct cell *cell)
{
	const struct block *block = &table->blocks[cell->block];
	const bool together = cell_has_job_there(table, cell) && !block->load_target;
	const struct figures *job_alone =
		cell->baseline && together ? &cell->baseline->figures : NULL;

	for (size_t i = 0, first = 0; i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];
		const uint32_t set = block_disturbances(block, sample);
		const enum reach reach = load_reach(sample, block->load, job_alone);

		cell->crowded += sample->crowded;
		cell->warned += sample->kernel_log != NULL;
		cell->disturbed += set != 0;
		cell->disturbances |= set;
		cell->unreached += reach == REACH_NO;
		cell->unchecked += reach == REACH_UNKNOWN;
		if (i + 1 == cell->sample_count ||
		    cell->samples[i + 1]->session != sample->session) {
			find_outliers(cell, first, i + 1);
			first = i + 1;
		}
	}
	cell->mixes_trees = mixes_trees(cell);
}

/* Whether the job had not run on that directory or filesystem before. */
static bool is_first_there(const struct run *run, const struct sample *sample)
{
	const struct plan_record *plan = &run->header.plan;
	const struct target_spec *target = &plan->targets[sample->job_target];
	const bool remade =
		plan->settings.remake && target->kind != TARGET_DIRECTORY && !target->other;

	for (const struct sample *next = sample; next > run->samples; next--)
		if (next[-1].job_target == sample->job_target &&
		    next[-1].kernel == sample->kernel &&
		    (!remade || next[-1].round == sample->round))
			return false;
	return true;
}

/*
 * Whether only the first sample did the work, as with a build that nothing cleans. A load may slow
 * a job that much, so each cell is judged alone.
 */
static bool only_first_worked(const struct cell *cell, const struct run *run)
{
	double first_s = NAN;
	double later_s = NAN;

	for (size_t i = 0; i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];

		if (sample->session != run->samples->session)
			continue;
		if (is_first_there(run, sample))
			first_s = fmin(first_s, sample_time_s(sample));
		else
			later_s = fmax(later_s, sample_time_s(sample));
	}
	return first_s > FIRST_LONGER_FACTOR * later_s && first_s > later_s + FIRST_LONGER_S;
}

static void find_work_done_once(struct table *table)
{
	AUTO_FREE bool *rows = xcalloc(table->row_count, sizeof(*rows));
	struct cell *const end = table->cells + table->cell_count;

	for (const struct cell *cell = table->cells; cell < end; cell++)
		for (size_t i = 0; i < cell->run_count; i++)
			rows[cell->job_row] |= only_first_worked(cell, cell->runs[i]);
	for (struct cell *cell = table->cells; cell < end; cell++)
		cell->does_work_once = rows[cell->job_row];
}

/* NaN unless the cell's one load counted operations; 1 for a cell without a good sample. */
static double operations_per_pass(const struct cell *cell)
{
	const struct sample *sample = cell_first_valid(cell);

	if (!sample)
		return 1;
	if (sample->part_count != 1 || sample->parts->operations <= 0 || !(sample->passes > 0))
		return NAN;
	return (double)sample->parts->operations / sample->passes;
}

/* A user's command is known by its passes, if it ends any. */
static bool needs_bytes(const struct cell *cell, const struct workload_record *load)
{
	if (cell->posted)
		return !isnan(posted_own_figure(cell->posted, "load_rate"));
	return (cell->figures.moves_data && !(load->opaque && cell->figures.loads > 0)) ||
	       (load->gives_account && cell->figures.loads == 0);
}

/* All cells of a block get one unit. */
static void choose_rate_unit(struct table *table, size_t index)
{
	struct cell *const end = table->cells + table->cell_count;
	struct block *block = &table->blocks[index];
	bool in_operations = !block->load->opaque && table_origin(table) != ORIGIN_POSTED;

	for (const struct cell *cell = table->cells; cell < end; cell++) {
		if (cell->block != index)
			continue;
		block->rate_in_bytes |= needs_bytes(cell, block->load);
		in_operations &= !isnan(operations_per_pass(cell));
	}
	block->rate_unit = block->rate_in_bytes ? "MB/s" : in_operations ? "Ops/s" : "Loads/s";
	for (struct cell *cell = table->cells; cell < end; cell++)
		if (cell->block == index)
			cell->rate_scale = block->rate_in_bytes ? 1e-6 :
					   in_operations	? operations_per_pass(cell) :
								  1;
}

static void estimate_all(struct table *table)
{
	const size_t count = table->cell_count;
	AUTO_FREE struct measured *measured = xcalloc(count, sizeof(*measured));
	AUTO_FREE struct estimate *estimates = xcalloc(count, sizeof(*estimates));

	for (size_t i = 0; i < count; i++) {
		struct cell *cell = &table->cells[i];
		const struct block *block = &table->blocks[cell->block];

		cell->estimates = xcalloc(table_measures(table), sizeof(*cell->estimates));
		measured[i] = (struct measured){
			.samples = cell_series(cell),
			.baseline = cell->baseline && !cell->does_work_once ?
					    cell_series(cell->baseline) :
					    (struct series){ 0 },
			.block = cell->block,
			.is_baseline = block_is_baseline(block),
			.swaps = block->load->bounds_memory,
			.rate_in_bytes = block->rate_in_bytes,
		};
	}
	for (size_t measure = 0; measure < table_measures(table); measure++) {
		const bool has_column = table_measure_key(table, measure);

		if (has_column)
			measure_cells(measured, count, measure, table_metric(table, measure),
				      estimates);
		for (size_t i = 0; i < count; i++)
			table->cells[i].estimates[measure] =
				has_column ? estimates[i] : estimate_unknown();
	}
}

/* The spread of the samples that finished would be that of the fast ones alone. */
static void take_bound(struct figures *figures, const struct estimate *time)
{
	figures->time_s = time->value;
	figures->loads = figures->loads_per_s * time->value;
	figures->time_sd_s = figures->time_sd_pct = figures->time_median_s = NAN;
	figures->time_max_s = NAN;
}

static void take_placement(struct figures *figures, const struct placement *placed)
{
	figures->extents_per_file = counter_figure(placed->extents) / counter_figure(placed->files);
	figures->following_pct =
		100 * counter_figure(placed->following_blocks) / counter_figure(placed->blocks);
	figures->free_extent_kib =
		counter_figure(placed->free_bytes) / 1024 / counter_figure(placed->free_extents);
}

static void take_value(struct estimate *estimate, double value)
{
	estimate->value = value;
	estimate->log_value = log(value);
}

/* A posted row gives its cell finished figures. They have no rounds, so no test takes them. */
static void take_posted(const struct table *table, struct cell *cell)
{
	const struct posted_row *row = cell->posted;
	const char *interval = row->cells[POSTED_INTERVAL];
	const char *dash = interval ? strchr(interval, '-') : NULL;
	struct figures *figures = &cell->figures;

	figures->runs = row->runs;
	figures->runs_unknown = row->runs_unknown;
	figures->time_s = row->figures[POSTED_TIME];
	figures->time_sd_pct = row->figures[POSTED_SPREAD];
	figures->cpu_pct = row->figures[POSTED_CPU];
	figures->loads = row->figures[POSTED_LOADS];
	figures->lcpu_pct = row->figures[POSTED_LCPU];
	figures->ratio = row->figures[POSTED_RATIO];
	figures->ratio_ci.low = posted_own_figure(row, "ratio_lo");
	figures->ratio_ci.high = posted_own_figure(row, "ratio_hi");
	if (dash && dash > interval && dash[1])
		figures->ratio_ci =
			(struct interval){ strtod(interval, NULL), strtod(dash + 1, NULL) };
	take_value(&cell->estimates[MEASURE_TIME], figures->time_s);
	take_value(&cell->estimates[MEASURE_RATIO], figures->ratio);
	take_value(&cell->estimates[MEASURE_LOAD_RATE], 1e6 * posted_own_figure(row, "load_rate"));
	take_value(&cell->estimates[MEASURE_PASS_RATE], figures->loads / figures->time_s);
	for (size_t i = MEASURE_METRICS; i < table_measures(table); i++)
		take_value(&cell->estimates[i], cell_metric(cell, table_metric(table, i)).value);
}

void cells_compute(struct table *table)
{
	if (!table->cell_count)
		return;
	if (!table->cells[0].posted)
		find_baselines(table);
	for (size_t i = 0; i < table->cell_count; i++) {
		if (table->cells[i].baseline && table->cells[i].run_count > 1)
			leave_out_undivided(&table->cells[i]);
		table->cells[i].figures = figures_of(cell_series(&table->cells[i]));
	}
	if (table_job(table)->works_at_top)
		find_work_done_once(table);
	for (size_t i = 0; i < table->block_count; i++)
		choose_rate_unit(table, i);
	estimate_all(table);
	for (size_t i = 0; i < table->cell_count; i++) {
		struct cell *cell = &table->cells[i];

		cell->figures.ratio = cell->estimates[MEASURE_RATIO].value;
		cell->figures.ratio_ci = estimate_interval(&cell->estimates[MEASURE_RATIO]);
		cell->figures.stretch = cell->estimates[MEASURE_STRETCH].value;
		cell->timed_out = series_timed_out(cell_series(cell));
		if (cell->timed_out)
			take_bound(&cell->figures, &cell->estimates[MEASURE_TIME]);
		count_caveats(table, cell);
		figures_add_causes(cell_series(cell), &cell->figures);
		take_placement(&cell->figures, &table->rows[cell->row].facts->placement);
		if (cell->posted)
			take_posted(table, cell);
	}
}
