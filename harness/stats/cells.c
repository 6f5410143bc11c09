/* Works out each cell's figures, intervals and counts from its samples. */
#include "harness/stats/table.h"

#include <gsl/gsl_statistics_double.h>

#include "harness/stats/reach.h"

/* An outlier lies this many robust standard deviations from the median, and this share of it. */
#define OUTLIER_DEVIATIONS 4
#define OUTLIER_SHARE 0.25

/* A first sample did all the work if it took this factor and this much longer than the rest. */
#define FIRST_LONGER_FACTOR 5
#define FIRST_LONGER_S 0.2

/* A sample is judged among those of its own run: one that is slow throughout has no outliers. */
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
			*ARRAY_PUSH(cell->outliers, cell->outlier_count) = sample;
	}
}

static void count_samples(struct cell *cell)
{
	const struct workload_record *load = cell->block->load;
	const bool together =
		cell->baseline && cell_has_job_there(cell) && !cell->block->load_target;
	const struct series alone = together ? cell_series(cell->baseline) : (struct series){ 0 };
	const struct device_bytes job_alone = { SERIES_MEAN(alone, device_read_bytes),
						SERIES_MEAN(alone, device_written_bytes) };

	for (size_t i = 0, first = 0; i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];
		const uint32_t set = disturbances_of(sample, load->bounds_memory);
		const enum reach reach = load_reach(sample, load, job_alone);

		*(sample->error ? &cell->failed : &cell->succeeded) += 1;
		cell->timed_out += sample->timed_out;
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
	AUTO_FREE bool *rows = xcalloc(table->rows.count, sizeof(*rows));

	for_each(cell, table->cells)
		for (size_t i = 0; i < cell->run_count; i++)
			rows[cell->job_row->index] |= only_first_worked(cell, cell->runs[i]);
	for_each(cell, table->cells)
		cell->does_work_once = rows[cell->job_row->index];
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

/* All cells of a block get one unit. */
static void choose_rate_unit(const struct table *table, struct block *block)
{
	bool in_operations = !block->load->opaque;

	for_each(cell, table->cells) {
		if (cell->block != block)
			continue;
		block->rate_in_bytes |= load_is_rated_in_bytes(cell_series(cell), block->load);
		in_operations &= !isnan(operations_per_pass(cell));
	}
	block->rate_unit = block->rate_in_bytes ? "MB/s" : in_operations ? "Ops/s" : "Loads/s";
	for_each(cell, table->cells)
		if (cell->block == block && (block->rate_in_bytes || in_operations))
			cell->rate_scale = block->rate_in_bytes ? 1e-6 : operations_per_pass(cell);
}

static void estimate_all(struct table *table)
{
	const size_t count = table->cells.count;
	AUTO_FREE struct cell_samples *measured = xcalloc(count, sizeof(*measured));
	AUTO_FREE struct estimate *estimates = xcalloc(count, sizeof(*estimates));

	for (size_t i = 0; i < count; i++) {
		const struct cell *cell = table->cells.items[i];
		const struct block *block = cell->block;

		measured[i] = (struct cell_samples){
			.samples = cell_series(cell),
			.baseline = cell->baseline && !cell->does_work_once ?
					    cell_series(cell->baseline) :
					    (struct series){ 0 },
			.block = block->index,
			.is_baseline = block_is_baseline(block),
			.swaps = block->load->bounds_memory,
			.rate_in_bytes = block->rate_in_bytes,
		};
	}
	for (size_t measure = 0; measure < table->measure_count; measure++) {
		if (!table_measure_key(table, measure))
			continue;
		measure_cells(measured, count, measure, table_metric(table, measure), estimates);
		for (size_t i = 0; i < count; i++)
			table->cells.items[i]->figures[measure] = estimates[i];
	}
}

void cells_compute(struct table *table)
{
	for_each(cell, table->cells)
		count_samples(cell);
	if (table->job->works_at_top)
		find_work_done_once(table);
	for_each(block, table->blocks)
		choose_rate_unit(table, block);
	estimate_all(table);
}
