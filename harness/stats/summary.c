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

#define MEMORY_STEP_BYTES (INT64_C(256) << 20)

enum origin table_origin(const struct table *table)
{
	return table->runs[0]->origin;
}

const json_t *table_plan(const struct table *table)
{
	return run_plan(table->runs[0]);
}

const json_t *table_job(const struct table *table)
{
	return json_object_get(table_plan(table), "job");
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
	return text_is(get_text(block->load, "name"), BASELINE_LOAD);
}

uint32_t block_disturbances(const struct block *block, const struct sample *sample)
{
	return sample->error ? 0 : disturbances_of(sample, get_flag(block->load, "bounds_memory"));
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
		if (cell->samples[i]->facts)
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

/* Appends the named members of `object` to a key. The names have spaces between them. */
static void key_add(json_t *key, const json_t *object, const char *names)
{
	AUTO_STRV struct strv list = { 0 };

	strv_split(&list, names, " ");
	for (size_t i = 0; i < list.count; i++) {
		json_t *value = json_object_get(object, list.items[i]);

		json_array_append(key, value ? value : json_null());
	}
}

static void key_add_target(json_t *key, const json_t *target)
{
	key_add(key, target, "kind type mount_options mkfs_options path size_bytes copy other");
	key_add(key, target, "tag before after disk_model");
}

/* The number of an equal key in `indexes`; a new key gets the next number. */
static size_t index_of(json_t **indexes, const json_t *key)
{
	AUTO_FREE char *text = must(json_dumps(key, JSON_COMPACT | JSON_SORT_KEYS));

	if (!*indexes)
		*indexes = must(json_object());
	if (!json_object_get(*indexes, text))
		put_counter(*indexes, text, (int64_t)json_object_size(*indexes));
	return (size_t)get_counter(*indexes, text);
}

static struct table *table_for(struct summary *summary, json_t **indexes, const struct run *run)
{
	json_auto_t *key = must(json_array());
	size_t index;

	key_add(key, json_object_get(run_plan(run), "job"), "name params");
	key_add(key, run_plan(run), TABLE_PLAN_KEYS);
	json_array_append_new(key, json_integer(run->origin));
	if (run->origin == ORIGIN_POSTED)
		json_array_append_new(key, json_integer((json_int_t)summary->table_count));
	index = index_of(indexes, key);
	if (index < summary->table_count)
		return &summary->tables[index];
	return ARRAY_PUSH(summary->tables, summary->table_count);
}

/* For each kernel and target, the first sample that was there, or NULL. */
static const struct sample **first_samples(const struct run *run, int64_t kernels, int64_t targets)
{
	const struct sample **firsts =
		xcalloc((size_t)(kernels * targets), sizeof(const struct sample *));

	for (size_t i = run->sample_count; i-- > 0;) {
		const struct sample *sample = &run->samples[i];
		const struct sample **own = &firsts[sample->kernel * targets];

		/* One that lost its guest has no facts. */
		if (sample->facts || !own[sample->target])
			own[sample->target] = sample;
		if (sample->facts || !own[sample->job_target])
			own[sample->job_target] = sample;
	}
	return firsts;
}

char *row_schedulers(const struct row *row)
{
	AUTO_STRV struct strv disks = { 0 };
	const json_t *disk;
	size_t i;

	json_array_foreach(json_object_get(row->facts, "disks"), i, disk)
		strv_addf(&disks, *get_text(disk, "scheduler") ? "%s (%s)" : "%s%s",
			  get_text(disk, "name"), get_text(disk, "scheduler"));
	return strv_join(&disks, ", ");
}

const char *row_mounted_options(const struct row *row)
{
	return text_is(get_text(row->target, "kind"), "directory") ?
		       get_text(row->facts, "mount_options") :
		       "";
}

const char *row_disk(const struct row *row)
{
	if (*get_text(row->target, "disk") || !text_is(get_text(row->target, "kind"), "image"))
		return get_text(row->target, "disk");
	return text_is(get_text(row->kernel, "engine"), "uml") ? "cached" : "host";
}

bool row_is_other(const struct row *row)
{
	return get_flag(row->target, "other");
}

/* A directory's mount options and a disk's scheduler are not in the plan, but change the result. */
static void key_add_facts(json_t *key, const struct row *row)
{
	AUTO_FREE char *schedulers = row_schedulers(row);

	json_array_append_new(key, json_string(schedulers));
	json_array_append_new(key, json_string(row_mounted_options(row)));
	json_array_append_new(key, json_string(row_disk(row)));
	key_add(key, row->facts, "host_cached");
}

static size_t enter_row(struct table *table, struct row row)
{
	json_auto_t *key = must(json_array());
	size_t index;

	key_add(key, row.machine, "host architecture cpu cpus source boot");
	row.host = index_of(&table->host_indexes, key);
	key_add(key, row.kernel, "compiler vm memory_limit_bytes");
	key_add(key, row.kernel,
		"label release build engine acceleration image copy guest_memory_bytes cpus");
	/* The memory that a kernel reports varies a little from boot to boot. */
	if (get_counter(row.kernel, "guest_memory_bytes") == UNKNOWN)
		json_array_append_new(key, json_integer(get_counter(row.kernel, "memory_bytes") /
							MEMORY_STEP_BYTES));
	row.system = index_of(&table->system_indexes, key);
	key_add_target(key, row.target);
	key_add_facts(key, &row);
	index = index_of(&table->row_indexes, key);
	if (index == table->row_count)
		*ARRAY_PUSH(table->rows, table->row_count) = row;
	return index;
}

/* Runs share their like parts, so most rows and blocks are known by the addresses of those. */
static size_t row_for(struct table *table, const struct run *run, const struct sample *first,
		      int64_t target)
{
	const struct row row = {
		.machine = json_object_get(run->header, "machine"),
		.kernel = run_kernel(run, first->kernel),
		.target = run_target(run, target),
		.facts = first->target == target ? first->facts : first->job_facts,
	};
	const json_t *const parts[] = { row.machine, row.kernel, row.target, row.facts };
	const json_t *index = memo_get(table->rows_by_parts, parts, sizeof(parts));

	if (get_flag(row.target, "loads_only"))
		return SIZE_MAX;
	if (!index)
		index = memo_put(&table->rows_by_parts, parts, sizeof(parts),
				 json_integer((json_int_t)enter_row(table, row)));
	return (size_t)json_integer_value(index);
}

static size_t enter_block(struct table *table, struct block block)
{
	json_auto_t *key = must(json_array());
	size_t index;

	key_add(key, block.load, "name params");
	key_add_target(key, block.load_target);
	json_array_append_new(key, json_integer(block.head_start_ns));
	key_add_target(key, block.job_target);
	index = index_of(&table->block_indexes, key);
	if (index == table->block_count)
		*ARRAY_PUSH(table->blocks, table->block_count) = block;
	return index;
}

static size_t known_block(struct table *table, struct block block)
{
	const uint64_t parts[] = { (uintptr_t)block.load, (uintptr_t)block.job_target,
				   (uintptr_t)block.load_target, (uint64_t)block.head_start_ns };
	const json_t *index = memo_get(table->blocks_by_parts, parts, sizeof(parts));

	if (!index)
		index = memo_put(&table->blocks_by_parts, parts, sizeof(parts),
				 json_integer((json_int_t)enter_block(table, block)));
	return (size_t)json_integer_value(index);
}

static size_t block_for(struct table *table, const struct run *run, int64_t load)
{
	struct block block = { .load = run_load(run, load), .head_start_ns = UNKNOWN };
	const json_t *target;

	if (!block_is_baseline(&block))
		block.head_start_ns = get_counter(run_plan(run), "head_start_ns");
	for (int64_t i = 0; (target = run_target(run, i)); i++)
		if (get_flag(block.load, "job_elsewhere") && get_flag(target, "other"))
			block.job_target = target;
	block.load_target = run_target(run, get_counter(block.load, "own_target"));
	return known_block(table, block);
}

static struct cell *cell_for(struct table *table, size_t block, size_t row, size_t job_row)
{
	const size_t key[] = { block, row, job_row };
	const json_t *index = memo_get(table->cell_indexes, key, sizeof(key));

	if (index)
		return &table->cells[json_integer_value(index)];
	memo_put(&table->cell_indexes, key, sizeof(key),
		 json_integer((json_int_t)table->cell_count));
	*ARRAY_PUSH(table->cells, table->cell_count) = (struct cell){ .block = block,
								      .row = row,
								      .job_row = job_row,
								      .least_tree_bytes = NAN,
								      .most_tree_bytes = NAN };
	return &table->cells[table->cell_count - 1];
}

/* Rows and blocks are entered in the plan's order first, since samples come shuffled. */
static void add_run(struct table *table, const struct run *run)
{
	const json_t *job = json_object_get(run_plan(run), "job");
	const double tree_bytes = get_figure(json_object_get(job, "tree"), "bytes");
	AUTO_FREE const struct sample **firsts = NULL;
	AUTO_FREE size_t *rows = NULL;
	AUTO_FREE size_t *blocks = NULL;
	size_t row_count = 0;
	size_t block_count = 0;
	int64_t kernels = 0;
	int64_t targets = 0;

	*ARRAY_PUSH(table->runs, table->run_count) = run;
	while (run_target(run, targets))
		targets++;
	while (run_kernel(run, kernels))
		kernels++;
	firsts = first_samples(run, kernels, targets);
	/* A target that an interrupted run never reached gets no row. */
	for (int64_t i = 0; i < kernels * targets; i++)
		*ARRAY_PUSH(rows, row_count) =
			firsts[i] ? row_for(table, run, firsts[i], i % targets) : SIZE_MAX;
	for (int64_t load = 0; run_load(run, load); load++)
		*ARRAY_PUSH(blocks, block_count) = block_for(table, run, load);

	for (size_t i = 0; rows && blocks && i < run->sample_count; i++) {
		const struct sample *sample = &run->samples[i];
		const size_t *own = &rows[sample->kernel * targets];
		const size_t job_row = own[sample->job_target];
		const size_t row = own[sample->target] == SIZE_MAX ? job_row : own[sample->target];
		struct cell *cell = cell_for(table, blocks[sample->load], row, job_row);

		table->resumed |= sample->resumed;
		cell->posted = sample->posted;
		if (!sample->error) {
			cell->least_tree_bytes = fmin(cell->least_tree_bytes, tree_bytes);
			cell->most_tree_bytes = fmax(cell->most_tree_bytes, tree_bytes);
		}
		*ARRAY_PUSH(cell->samples, cell->sample_count) = sample;
	}
}

struct summary summary_of(const struct results *results)
{
	json_auto_t *indexes = NULL;
	AUTO_STRV struct strv gaps = { 0 };
	struct summary summary = { 0 };

	gaps_find(results, &gaps);
	for (size_t i = 0; i < results->run_count; i++) {
		const struct run *run = &results->runs[i];

		if (run->sample_count)
			add_run(table_for(&summary, &indexes, run), run);
	}
	for (size_t i = 0; i < summary.table_count; i++) {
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
		json_decref(table->rows[i].relabelled);
	}
	strv_free(&table->gaps);
	free(table->runs);
	free(table->rows);
	free(table->blocks);
	free(table->cells);
	json_decref(table->metrics);
	json_decref(table->rows_by_parts);
	json_decref(table->blocks_by_parts);
	json_decref(table->row_indexes);
	json_decref(table->block_indexes);
	json_decref(table->cell_indexes);
	json_decref(table->system_indexes);
	json_decref(table->host_indexes);
}

void summary_free(struct summary *summary)
{
	for (size_t i = 0; i < summary->table_count; i++)
		table_free(&summary->tables[i]);
	free(summary->tables);
	*summary = (struct summary){ 0 };
}
