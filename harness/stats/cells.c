#include "harness/stats/cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

/* A tree that is built in gains and loses a few files. */
#define SAME_TREE_WITHIN 0.01

static void count_reach(const struct table *table, struct cell *cell)
{
	const bool together = cell->row == cell->job_row && !table->blocks[cell->block].load_target;
	const struct figures *job_alone =
		cell->baseline && together ? &cell->baseline->figures : NULL;
	const enum device_use use = table->blocks[cell->block].load->device_use;

	for (size_t i = 0; use && i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];
		const enum reach reach =
			sample->error ? REACH_YES :
					load_reach(sample, use == DEVICE_WRITTEN, job_alone);

		cell->unreached += reach == REACH_NO;
		cell->unchecked += reach == REACH_UNKNOWN;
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

static void count_disturbances(const struct table *table, struct cell *cell)
{
	for (size_t i = 0; i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];
		const uint32_t set = block_disturbances(&table->blocks[cell->block], sample);

		cell->crowded += sample->crowded;
		cell->warned += sample->kernel_log != NULL;
		cell->disturbed += set != 0;
		cell->disturbances |= set;
	}
}

static void order_rounds(struct cell *cell)
{
	cell->by_round = xcalloc(cell->sample_count, sizeof(const struct sample *));
	memcpy(cell->by_round, cell->samples, cell->sample_count * sizeof(const struct sample *));
	samples_sort_by_round(cell->by_round, cell->sample_count);
}

/*
 * Shards and sections share a baseline's cell, but run at other hours. So those of their baseline
 * samples that were taken for other cells are left out. Both series are ordered by their runs.
 */
static struct series own_baseline(const struct cell *cell, const struct sample **room)
{
	const struct series all = cell_rounds(cell->baseline);
	struct series own = { .samples = room };

	for (size_t i = 0, k = 0; i < all.count; i++) {
		while (k + 1 < cell->sample_count &&
		       cell->by_round[k]->session < all.samples[i]->session)
			k++;
		if (!all.samples[i]->own_baseline ||
		    cell->by_round[k]->session == all.samples[i]->session)
			room[own.count++] = all.samples[i];
	}
	return own.count ? own : all;
}

static void set_against_baseline(struct cell *cell)
{
	struct figures *figures = &cell->figures;
	AUTO_FREE const struct sample **room =
		xcalloc(cell->baseline->sample_count, sizeof(const struct sample *));
	const struct series baseline = own_baseline(cell, room);
	struct interval interval;

	cell->baseline_in_part = baseline.count < cell->baseline->sample_count;
	cell->ratio = estimate_quotient(cell_rounds(cell), baseline, MEASURE_TIME);
	cell->stretch = estimate_quotient(cell_rounds(cell), baseline, MEASURE_STRETCH);
	/* A baseline over itself is exactly 1, however its times were rounded. */
	if (cell == cell->baseline) {
		cell->ratio.error *= 0;
		cell->stretch.error *= 0;
	}
	figures->ratio = cell->ratio.value;
	figures->stretch = cell->stretch.value;
	interval = estimate_interval(&cell->ratio);
	figures->ratio_lo = interval.low;
	figures->ratio_hi = interval.high;
	interval = estimate_interval(&cell->stretch);
	figures->stretch_lo = interval.low;
	figures->stretch_hi = interval.high;
}

void cells_compute(struct table *table)
{
	AUTO_FREE const struct cell **baselines =
		xcalloc(table->row_count, sizeof(const struct cell *));

	if (table->cells && table_origin(table) != ORIGIN_POSTED)
		qsort(table->cells, table->cell_count, sizeof(*table->cells), by_block_and_row);
	for (size_t i = 0; table->cells && i < table->cell_count; i++) {
		struct cell *cell = &table->cells[i];

		cell->figures = cell->posted ? figures_as_posted(cell->posted) :
					       figures_of(cell->samples, cell->sample_count);
		cell->ratio = cell->stretch = estimate_unknown();
		order_rounds(cell);
		count_disturbances(table, cell);
		if (block_is_baseline(&table->blocks[cell->block]) && !cell->posted)
			baselines[cell->row] = cell;
	}
	for (size_t i = 0; table->cells && i < table->cell_count; i++) {
		struct cell *cell = &table->cells[i];

		cell->baseline = baselines[cell->job_row];
		count_reach(table, cell);
		if (cell->baseline)
			set_against_baseline(cell);
		causes_of(cell_series(cell), &cell->figures, cell->causes);
	}
}

bool cell_mixes_trees(const struct table *table, const struct cell *cell)
{
	(void)table;
	return cell->most_tree_bytes > cell->least_tree_bytes * (1 + SAME_TREE_WITHIN);
}
