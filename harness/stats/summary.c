#include "harness/stats/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/stats/cells.h"
#include "harness/stats/differences.h"
#include "harness/stats/gaps.h"
#include "harness/stats/metrics.h"
#include "harness/stats/references.h"
#include "lib/util/text.h"

enum origin table_origin(const struct table *table)
{
	return table->runs[0]->origin;
}

const struct plan_record *table_plan(const struct table *table)
{
	return &table->runs[0]->header.plan;
}

const struct workload_record *table_job(const struct table *table)
{
	return &table_plan(table)->job;
}

size_t table_all_rows(const struct table *table)
{
	return table->row_count + table->hidden_rows;
}

bool table_has_several_machines(const struct table *table)
{
	for (size_t i = 0; i < table_all_rows(table); i++)
		if (table->rows[i].host != table->rows[0].host)
			return true;
	return false;
}

const struct row *table_first_row(const struct table *table, size_t system)
{
	const struct row *row = table->rows;

	while (row->system != system)
		row++;
	return row;
}

bool block_is_baseline(const struct block *block)
{
	return text_is(block->load->name, BASELINE_LOAD);
}

uint32_t block_disturbances(const struct block *block, const struct sample *sample)
{
	return sample->error ? 0 : disturbances_of(sample, block->load->bounds_memory);
}

static int by_index(const void *first, const void *second)
{
	const size_t a = *(const size_t *)first;
	const size_t b = *(const size_t *)second;

	return (a > b) - (a < b);
}

void cell_sort_above(struct cell *cell)
{
	if (!cell->above_count)
		return;
	free(cell->above_sorted);
	cell->above_sorted = xcalloc(cell->above_count, sizeof(size_t));
	memcpy(cell->above_sorted, cell->above, cell->above_count * sizeof(size_t));
	qsort(cell->above_sorted, cell->above_count, sizeof(size_t), by_index);
}

bool cell_is_above(const struct cell *cell, size_t row)
{
	return cell->above_count &&
	       bsearch(&row, cell->above_sorted, cell->above_count, sizeof(row), by_index);
}

bool cell_is_hidden(const struct table *table, const struct cell *cell)
{
	return cell && cell >= table->cells + table->cell_count;
}

const struct sample *cell_first_sample(const struct cell *cell)
{
	for (size_t i = 0; i < cell->sample_count; i++)
		if (cell->samples[i]->facts.known)
			return cell->samples[i];
	return cell->samples[0];
}

struct series cell_series(const struct cell *cell)
{
	return (struct series){ cell->samples, cell->sample_count };
}

struct series cell_rounds(const struct cell *cell)
{
	return (struct series){ cell->by_round, cell->sample_count };
}

struct conditions row_conditions(const struct row *row)
{
	return (struct conditions){ row->plan,	 NULL,	      row->machine,
				    row->kernel, row->target, row->facts };
}

struct conditions cell_conditions(const struct table *table, const struct cell *cell)
{
	struct conditions conditions = row_conditions(&table->rows[cell->row]);

	conditions.plan = &cell->run->header.plan;
	conditions.load = &conditions.plan->loads[cell->samples[0]->load];
	return conditions;
}

char *row_schedulers(const struct row *row)
{
	const struct conditions conditions = row_conditions(row);

	return conditions_schedulers(&conditions);
}

const char *row_disk(const struct row *row)
{
	const struct conditions conditions = row_conditions(row);

	return conditions_disk(&conditions);
}

bool row_is_other(const struct row *row)
{
	return row->target->other;
}

/* The things of a table that are numbered in the order in which they are met. */
enum numbered {
	HOSTS,
	SYSTEMS,
	ROWS,
	BLOCKS,
	CELLS,
	NUMBERED
};

struct sorter {
	struct table *table;
	struct map numbers[NUMBERED];
};

/* The number of an equal key; a new key gets the next one. Frees `key`. */
static size_t number_of(struct map *numbers, char *key)
{
	AUTO_FREE char *owned = key;

	if (map_get(numbers, owned, strlen(owned)) == UNKNOWN)
		map_put(numbers, owned, strlen(owned), (int64_t)map_count(numbers));
	return (size_t)map_get(numbers, owned, strlen(owned));
}

static size_t number_by(struct sorter *sorter, enum numbered kind,
			const struct conditions *conditions, uint32_t parts)
{
	return number_of(&sorter->numbers[kind], conditions_key(conditions, parts, IDENTITY_PLACE));
}

/* For each kernel and target, the first sample that was there, or NULL. */
static const struct sample **first_samples(const struct run *run)
{
	const size_t targets = run->header.plan.target_count;
	const struct sample **firsts =
		xcalloc(run->header.kernel_count * targets, sizeof(const struct sample *));

	for (size_t i = run->sample_count; i-- > 0;) {
		const struct sample *sample = &run->samples[i];
		const struct sample **own = &firsts[(size_t)sample->kernel * targets];

		/* One that lost its guest has no facts. */
		if (sample->facts.known || !own[sample->target])
			own[sample->target] = sample;
		if (sample->facts.known || !own[sample->job_target])
			own[sample->job_target] = sample;
	}
	return firsts;
}

static size_t row_for(struct sorter *sorter, const struct run *run, const struct sample *first,
		      size_t target)
{
	struct table *table = sorter->table;
	struct row row = {
		.plan = &run->header.plan,
		.machine = &run->header.machine,
		.kernel = &run->header.kernels[first->kernel],
		.target = &run->header.plan.targets[target],
		.facts = (size_t)first->target == target ? &first->facts : &first->job_facts,
	};
	const struct conditions conditions = row_conditions(&row);
	size_t index;

	if (row.target->loads_only)
		return SIZE_MAX;
	index = number_by(sorter, ROWS, &conditions, PARTS_OF_ROW);
	if (index < table->row_count)
		return index;
	row.host = number_by(sorter, HOSTS, &conditions, PART_MACHINE);
	row.system = number_by(sorter, SYSTEMS, &conditions, PARTS_OF_SYSTEM);
	*ARRAY_PUSH(table->rows, table->row_count) = row;
	return index;
}

static size_t block_for(struct sorter *sorter, const struct plan_record *plan, size_t load)
{
	struct table *table = sorter->table;
	const struct conditions conditions = { .plan = plan, .load = &plan->loads[load] };
	const size_t index = number_by(sorter, BLOCKS, &conditions, PART_LOAD);
	struct block block = {
		.load = conditions.load,
		.job_target = conditions_job_target(&conditions),
		.load_target = conditions_load_target(&conditions),
	};

	block.head_start_ns = block_is_baseline(&block) ? UNKNOWN : plan->settings.head_start_ns;
	if (index == table->block_count)
		*ARRAY_PUSH(table->blocks, table->block_count) = block;
	return index;
}

static struct cell *cell_for(struct sorter *sorter, struct cell cell)
{
	struct table *table = sorter->table;
	const size_t index = number_of(&sorter->numbers[CELLS],
				       xprintf("%zu %zu %zu", cell.block, cell.row, cell.job_row));

	cell.least_tree_bytes = cell.most_tree_bytes = NAN;
	if (index == table->cell_count)
		*ARRAY_PUSH(table->cells, table->cell_count) = cell;
	return &table->cells[index];
}

/* Rows and blocks are entered in the plan's order first, since samples come shuffled. */
static void add_run(struct sorter *sorter, const struct run *run)
{
	const struct plan_record *plan = &run->header.plan;
	const size_t targets = plan->target_count;
	const double tree_bytes = counter_figure(plan->job.tree.bytes);
	AUTO_FREE const struct sample **firsts = first_samples(run);
	AUTO_FREE size_t *rows = xcalloc(run->header.kernel_count * targets, sizeof(*rows));
	AUTO_FREE size_t *blocks = xcalloc(plan->load_count, sizeof(*blocks));

	/* A target that an interrupted run never reached gets no row. */
	for (size_t i = 0; i < run->header.kernel_count * targets; i++)
		rows[i] = firsts[i] ? row_for(sorter, run, firsts[i], i % targets) : SIZE_MAX;
	for (size_t i = 0; i < plan->load_count; i++)
		blocks[i] = block_for(sorter, plan, i);

	for (size_t i = 0; i < run->sample_count; i++) {
		const struct sample *sample = &run->samples[i];
		const size_t *own = &rows[(size_t)sample->kernel * targets];
		const size_t job_row = own[sample->job_target];
		const size_t row = own[sample->target] == SIZE_MAX ? job_row : own[sample->target];
		struct cell *cell = cell_for(
			sorter, (struct cell){ blocks[sample->load], row, job_row, .run = run });

		sorter->table->resumed |= sample->resumed;
		cell->posted = sample->posted;
		if (!sample->error) {
			cell->least_tree_bytes = fmin(cell->least_tree_bytes, tree_bytes);
			cell->most_tree_bytes = fmax(cell->most_tree_bytes, tree_bytes);
		}
		*ARRAY_PUSH(cell->samples, cell->sample_count) = sample;
	}
}

static void sort_samples(struct table *table)
{
	struct sorter sorter = { .table = table };

	for (size_t i = 0; i < table->run_count; i++)
		add_run(&sorter, table->runs[i]);
	for (size_t i = 0; i < NUMBERED; i++)
		map_free(&sorter.numbers[i]);
}

static void sort_runs(struct summary *summary, const struct results *results)
{
	AUTO_MAP struct map numbers = { 0 };

	for (size_t i = 0; i < results->run_count; i++) {
		const struct run *run = &results->runs[i];
		const struct conditions conditions = { .plan = &run->header.plan };
		AUTO_FREE char *job = conditions_key(&conditions, PART_JOB, IDENTITY_PLACE);
		struct table *table;
		size_t index;

		if (!run->sample_count)
			continue;
		index = number_of(&numbers, xprintf("%s %d %zu", job, run->origin,
						    run->origin == ORIGIN_POSTED ? i : 0));
		table = index < summary->table_count ?
				&summary->tables[index] :
				ARRAY_PUSH(summary->tables, summary->table_count);
		*ARRAY_PUSH(table->runs, table->run_count) = run;
	}
}

struct summary summary_of(const struct results *results)
{
	AUTO_STRV struct strv gaps = { 0 };
	struct summary summary = { 0 };

	gaps_find(results, &gaps);
	sort_runs(&summary, results);
	for (size_t i = 0; i < summary.table_count; i++) {
		sort_samples(&summary.tables[i]);
		summary.tables[i].metrics = table_gather_metrics(&summary.tables[i]);
		if (table_origin(&summary.tables[i]) == ORIGIN_RESULTS)
			strv_extend(&summary.tables[i].gaps, &gaps);
		cells_compute(&summary.tables[i]);
		references_take_first(&summary.tables[i]);
	}
	differences_find(&summary);
	return summary;
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->cell_count + table->hidden_cells; i++) {
		free(table->cells[i].samples);
		free(table->cells[i].by_round);
		free(table->cells[i].above);
		free(table->cells[i].above_sorted);
	}
	for (size_t i = 0; i < table_all_rows(table); i++) {
		free(table->rows[i].name);
		free(table->rows[i].target_name);
		free(table->rows[i].relabelled);
	}
	strv_free(&table->gaps);
	free(table->runs);
	free(table->rows);
	free(table->blocks);
	free(table->cells);
	json_decref(table->metrics);
}

void summary_free(struct summary *summary)
{
	for (size_t i = 0; i < summary->table_count; i++)
		table_free(&summary->tables[i]);
	free(summary->tables);
	*summary = (struct summary){ 0 };
}
