/* Gives each cell the baseline of its own runs, and leaves out the runs that have none. */
#include "harness/stats/table.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "harness/stats/names.h"
#include "lib/util/text.h"

/* A tree that is built in gains and loses a few files. */
#define SAME_TREE_WITHIN 0.01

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
static char *runs_used(const struct block *block, const struct cell *baseline)
{
	char *flags = g_strnfill(baseline->run_count, '0');

	for_each(cell, baseline->table->cells)
		for (size_t i = 0; i < baseline->run_count && cell->block == block; i++)
			if (cell != baseline && is_divided_by(cell, baseline) &&
			    uses_run(cell, baseline->runs[i]->samples[0].session))
				flags[i] = '1';
	return flags;
}

/* Gives `part`, which may be `whole`, just the flagged runs of `whole`. Samples come run by run. */
static void take_runs(struct cell *part, const struct cell *whole, const char *flags)
{
	const struct cell all = *whole;

	part->run_count = part->sample_count = 0;
	if (part != whole) {
		part->runs = g_memdup2(all.runs, all.run_count * sizeof(const struct run *));
		part->samples =
			g_memdup2(all.samples, all.sample_count * sizeof(const struct sample *));
	}
	for (size_t i = 0, k = 0; i < all.run_count; i++) {
		const uint64_t run = all.runs[i]->samples[0].session;

		if (flags[i] == '1')
			part->runs[part->run_count++] = all.runs[i];
		for (; k < all.sample_count && all.samples[k]->session == run; k++)
			if (flags[i] == '1')
				part->samples[part->sample_count++] = all.samples[k];
	}
}

/* The baseline's block for the loads whose flags are `set`. `flags` has those of each block. */
static struct block *block_for(const struct cell *baseline, const struct strv *flags,
			       const char *set)
{
	struct table *table = baseline->table;
	struct block block = *baseline->block;
	AUTO_STRV struct strv loads = { 0 };

	for (size_t i = 0; i < flags->count; i++)
		if (text_is(flags->items[i], set))
			strv_add_once(&loads,
				      block_name_among(table->blocks.items[i], table->blocks));
	block.baseline_for = intern_join(&loads, ", ");
	block.index = table->blocks.count;
	for_each(other, table->blocks)
		if (other->load == block.load && other->baseline_for == block.baseline_for)
			return other;
	return LIST_ADD(table->blocks, g_memdup2(&block, sizeof(block)));
}

/*
 * Where loads come from different runs, the baseline that is shown with each is the one it uses.
 * What no load uses stays in `whole`, which otherwise becomes the last part, with its retakes.
 */
static void split_baseline(struct cell *whole)
{
	struct table *table = whole->table;
	AUTO_FREE char *unused = g_strnfill(whole->run_count, '1');
	AUTO_STRV struct strv flags = { 0 };
	AUTO_STRV struct strv sets = { 0 };

	for_each(block, table->blocks) {
		char *used = runs_used(block, whole);

		strv_take(&flags, used);
		for (const char *flag = used; (flag = strchr(flag, '1')); flag++)
			unused[flag - used] = '0';
		if (strchr(used, '1'))
			strv_add_once(&sets, used);
	}
	if (!sets.count || (sets.count == 1 && !strchr(sets.items[0], '0')))
		return;
	for (size_t i = 0; i < sets.count; i++) {
		struct block *block = block_for(whole, &flags, sets.items[i]);
		struct cell *part = whole;

		for_each(cell, table->cells)
			if (is_divided_by(cell, whole) &&
			    text_is(flags.items[cell->block->index], sets.items[i]))
				cell->baseline_block = block;
		if (i + 1 < sets.count || strchr(unused, '1'))
			part = table_add_cell(table, block, whole->row);
		part->job_row = whole->job_row;
		part->block = part->baseline_block = block;
		take_runs(part, whole, sets.items[i]);
	}
	if (strchr(unused, '1'))
		take_runs(whole, whole, unused);
}

/* Moves a new block for baselines before the first of its loads. */
static void move_block(struct table *table, struct block *block)
{
	struct block **blocks = table->blocks.items;
	size_t first = block->index;

	for_each(cell, table->cells)
		if (cell->baseline_block == block)
			first = min_u64(first, cell->block->index);
	for (; block->index > first; block->index--) {
		blocks[block->index] = blocks[block->index - 1];
		blocks[block->index]->index++;
	}
	blocks[first] = block;
}

static int by_block_and_row(const void *first, const void *second)
{
	const struct cell *a = *(const struct cell *const *)first;
	const struct cell *b = *(const struct cell *const *)second;

	return ORDER(a->block->index, b->block->index) ?: ORDER(a->row->index, b->row->index);
}

static struct cell *baseline_of(const struct cell *cell)
{
	const struct cells cells = cell->table->cells;
	const struct cell *key =
		&(struct cell){ .block = cell->baseline_block, .row = cell->job_row };
	struct cell **found = key->block ? bsearch(&key, cells.items, cells.count,
						   sizeof(struct cell *), by_block_and_row) :
					   NULL;

	return found ? *found : NULL;
}

/* Leaves out the runs without a baseline, or Time and Ratio would be of different samples. */
static void leave_out_undivided(struct cell *cell)
{
	AUTO_FREE char *flags = xcalloc(cell->run_count + 1, 1);
	bool divided = false;
	bool undivided = false;
	const size_t all = cell->sample_count;

	for (size_t i = 0; i < cell->run_count; i++) {
		const uint64_t run = cell->runs[i]->samples[0].session;
		const bool good = has_good_sample(cell, run);

		flags[i] = good && !has_good_sample(cell->baseline, run) ? '0' : '1';
		divided = divided || (good && flags[i] == '1');
		undivided = undivided || flags[i] == '0';
	}
	if (!divided || !undivided)
		return;
	take_runs(cell, cell, flags);
	cell->left_out = (uint32_t)(all - cell->sample_count);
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

void baselines_find(struct table *table)
{
	const size_t cells = table->cells.count;
	const size_t blocks = table->blocks.count;

	for (size_t i = 0; i < cells; i++)
		if (table->cells.items[i]->run_count > 1 &&
		    block_is_baseline(table->cells.items[i]->block))
			split_baseline(table->cells.items[i]);
	for (size_t i = blocks; i < table->blocks.count; i++)
		move_block(table, table->blocks.items[i]);
	qsort(table->cells.items, table->cells.count, sizeof(struct cell *), by_block_and_row);
	for_each(cell, table->cells) {
		cell->baseline = baseline_of(cell);
		if (cell->baseline && cell->run_count > 1)
			leave_out_undivided(cell);
		cell->mixes_trees = mixes_trees(cell);
	}
}
