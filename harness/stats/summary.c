#include "harness/stats/summary.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "harness/stats/differences.h"
#include "lib/util/text.h"

/* A command may give its figures other names in each sample. */
#define MOST_REPORTED_NAMES 128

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
	bool planned; /* a row needs no sample */
	struct map numbers[NUMBERED];
};

/* The number of an equal key; a new key gets the next one. Frees `key`. */
static size_t number_of(struct map *numbers, char *key)
{
	AUTO_FREE char *owned = key;

	return map_number(numbers, owned, strlen(owned));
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

		if (sample->retaken)
			continue;
		/* One that lost its guest has no facts. */
		if (sample->facts.known || !own[sample->target])
			own[sample->target] = sample;
		if (sample->facts.known || !own[sample->job_target])
			own[sample->job_target] = sample;
	}
	return firsts;
}

static void find_factors(struct row *row)
{
	const struct target_spec *target = row->target;
	const struct strv *keys = &row->plan->varied_keys;
	AUTO_FREE char *settings = target_fixed_settings(target);
	const char **factors = row->factors;

	factors[FACTOR_SYSTEM] = intern_printf("%zu", row->system);
	factors[FACTOR_FILESYSTEM] =
		intern_printf("%s %u %d", target->type, target->copy, target->other);
	factors[FACTOR_MOUNT_OPTIONS] = text_intern(target->mount_options);
	factors[FACTOR_MKFS_OPTIONS] = text_intern(target->mkfs_options);
	factors[FACTOR_DISK] = text_intern(target->disk);
	factors[FACTOR_TAG] =
		intern_printf("%s\n%s\n%s", target->tag, target->before, target->after);
	factors[FACTOR_SETTINGS] =
		intern_printf("%s\n%s %d", settings, row->version, row->plan->settings.remake);
	for (size_t i = 0; i < keys->count; i++) {
		const char **factor = &factors[min_u64(FACTOR_VARIED + i, FACTORS - 1)];

		*factor = intern_printf("%s,%s=%s", *factor ?: "", keys->items[i],
					varied_value(row_varied(row), keys->items[i]));
	}
}

/* Where in its run a row is. Rows come in this order. */
struct row_key {
	size_t kernel;
	size_t target;
	size_t job;
	size_t load; /* 0 unless --vary gave the load anything */
};

static int by_row_key(const void *first, const void *second)
{
	const struct row_key *a = first;
	const struct row_key *b = second;

	return ORDER(a->kernel, b->kernel)	   ?:
		       ORDER(a->target, b->target) ?:
		       ORDER(a->job, b->job)	   ?:
						     ORDER(a->load, b->load);
}

/* With --load-dir, the row is that of the job's target. */
static struct row_key row_key_of(const struct plan_record *plan, const struct sample *sample,
				 bool of_job)
{
	const bool jobs_target = of_job || plan->targets[sample->target].loads_only;

	return (struct row_key){
		(size_t)sample->kernel, (size_t)(jobs_target ? sample->job_target : sample->target),
		(size_t)sample->job,
		!of_job && *plan->loads[sample->load].varied ? (size_t)sample->load : 0
	};
}

static size_t row_for(struct sorter *sorter, const struct run *run, const struct row_key *where,
		      const struct facts *facts)
{
	const struct plan_record *plan = &run->header.plan;
	struct table *table = sorter->table;
	struct row row = {
		.plan = plan,
		.machine = &run->header.machine,
		.kernel = &run->header.kernels[where->kernel],
		.target = &plan->targets[where->target],
		.facts = facts,
		.version = run->header.version,
		.job = plan_record_job(plan, where->job),
		.load = where->load ? &plan->loads[where->load] : NULL,
	};
	const struct conditions conditions = row_conditions(&row);
	AUTO_FREE char *key = conditions_key(&conditions, PARTS_OF_ROW | PART_JOB, IDENTITY_PLACE);
	const size_t index =
		number_of(&sorter->numbers[ROWS], xprintf("%s\n%s", key, row_varied(&row)));

	if (index < table->rows.count)
		return index;
	row.host = number_by(sorter, HOSTS, &conditions, PART_MACHINE);
	row.system = number_by(sorter, SYSTEMS, &conditions, PARTS_OF_SYSTEM);
	find_factors(&row);
	row.index = index;
	LIST_ADD(table->all_rows, g_memdup2(&row, sizeof(row)));
	table->rows = table->all_rows;
	return index;
}

static struct row_key *row_keys_of(const struct sorter *sorter, const struct run *run,
				   size_t *count)
{
	const struct plan_record *plan = &run->header.plan;
	const size_t jobs = 1 + plan->more_job_count;
	const size_t all =
		sorter->planned ? run->header.kernel_count * plan->target_count * jobs : 0;
	struct row_key *keys = NULL;

	for (size_t i = 0; i < all; i++)
		for (size_t load = 0; load < plan->load_count; load++)
			if ((!load || *plan->loads[load].varied) &&
			    !plan->targets[i / jobs % plan->target_count].loads_only)
				*ARRAY_PUSH(keys, *count) =
					(struct row_key){ i / jobs / plan->target_count,
							  i / jobs % plan->target_count, i % jobs,
							  load };
	/* A sample has a row of its own, and that of its job. */
	for (size_t i = 0; i < 2 * run->sample_count; i++)
		if (!run->samples[i / 2].retaken)
			*ARRAY_PUSH(keys, *count) = row_key_of(plan, &run->samples[i / 2], i % 2);
	return keys;
}

/* The rows' indexes, by their keys. Samples come shuffled, but rows keep the plan's order. */
static struct map rows_for(struct sorter *sorter, const struct run *run)
{
	AUTO_FREE const struct sample **firsts = first_samples(run);
	size_t count = 0;
	AUTO_FREE struct row_key *keys = row_keys_of(sorter, run, &count);
	struct map rows = { 0 };
	static struct facts unknown;

	unknown = facts_from_json(NULL);
	if (count)
		qsort(keys, count, sizeof(*keys), by_row_key);
	for (size_t i = 0; i < count; i++) {
		const struct row_key *where = &keys[i];
		const struct sample *first =
			firsts[where->kernel * run->header.plan.target_count + where->target];
		const struct facts *facts = !first ? &unknown :
					    (size_t)first->target == where->target ?
						     &first->facts :
						     &first->job_facts;

		if (!i || by_row_key(where - 1, where))
			map_put(&rows, where, sizeof(*where),
				(int64_t)row_for(sorter, run, where, facts));
	}
	return rows;
}

/* The variants of a load share a block. */
static const struct workload_record *first_variant(const struct plan_record *plan, size_t load)
{
	size_t first = *plan->loads[load].varied ? 0 : load;

	while (!text_is(plan->loads[first].name, plan->loads[load].name))
		first++;
	return &plan->loads[first];
}

/*
 * The key of a job or load without the parameters that were varied, since those name its rows. So
 * runs that each vary another priority or limit share one block.
 */
static char *key_without_varied(struct conditions conditions, enum identity_part part)
{
	struct workload_record fixed = part == PART_JOB ? conditions.plan->job : *conditions.load;
	const struct pairs all = fixed.params;
	AUTO_PAIRS struct pairs params = { 0 };

	for (size_t i = 0; i < all.names.count; i++)
		if (!strstr(fixed.varied, intern_printf(".%s=", all.names.items[i])))
			pairs_add(&params, all.names.items[i], all.texts.items[i]);
	fixed.params = params;
	*(part == PART_JOB ? &conditions.job : &conditions.load) = &fixed;
	return conditions_key(&conditions, part, IDENTITY_PLACE);
}

static struct block *block_for(struct sorter *sorter, const struct plan_record *plan, size_t load)
{
	struct table *table = sorter->table;
	const struct conditions conditions = { .plan = plan, .load = first_variant(plan, load) };
	const size_t index =
		number_of(&sorter->numbers[BLOCKS], key_without_varied(conditions, PART_LOAD));
	struct block block = {
		.table = table,
		.index = index,
		.load = conditions.load,
		.job_target = conditions_job_target(&conditions),
		.load_target = conditions_load_target(&conditions),
		.baseline_for = "",
	};

	block.measure = block_is_baseline(&block) ? MEASURE_TIME : MEASURE_RATIO;
	if (leading_metric(table->job))
		block.measure = table_measure_of(table, leading_metric(table->job));
	block.head_start_ns = block_is_baseline(&block) ? UNKNOWN : plan->settings.head_start_ns;
	if (index == table->blocks.count)
		LIST_ADD(table->blocks, g_memdup2(&block, sizeof(block)));
	return table->blocks.items[index];
}

/* The load that this one is divided by, or SIZE_MAX. 0.61 logs may lack one. */
static size_t baseline_of(const struct plan_record *plan, size_t load)
{
	if (load_is_baseline(&plan->loads[load]))
		return load;
	for (size_t i = plan->loads[load].baseline; i < plan->load_count; i++)
		if (load_is_baseline(&plan->loads[i]))
			return i;
	return SIZE_MAX;
}

/* An attempt that was retaken is only counted, in a cell that another one has made. */
static void add_sample(struct sorter *sorter, const struct run *run, const struct sample *sample,
		       const struct map *rows, struct block **blocks)
{
	struct table *table = sorter->table;
	const struct plan_record *plan = &run->header.plan;
	const struct row_key own = row_key_of(plan, sample, false);
	const struct row_key of_job = row_key_of(plan, sample, true);
	const size_t baseline = baseline_of(plan, (size_t)sample->load);
	const int64_t key[] = { (int64_t)blocks[sample->load]->index,
				map_get(rows, &own, sizeof(own)),
				map_get(rows, &of_job, sizeof(of_job)) };
	size_t index;
	struct cell *cell;

	table->resumed |= sample->resumed;
	if (sample->retaken && map_get(&sorter->numbers[CELLS], key, sizeof(key)) == UNKNOWN)
		return;
	index = map_number(&sorter->numbers[CELLS], key, sizeof(key));
	if (index == table->cells.count)
		table_add_cell(table, blocks[sample->load], table->rows.items[key[1]]);
	cell = table->cells.items[index];
	cell->job_row = table->rows.items[key[2]];
	if (sample->retaken) {
		*(sample->disturbed ? &cell->retaken : &cell->invalid) += 1;
		cell->warned += sample->kernel_log != NULL;
		*ARRAY_PUSH(cell->replaced, cell->replaced_count) = sample;
		return;
	}
	if (baseline != SIZE_MAX)
		cell->baseline_block = blocks[baseline];
	if (!cell->run_count || cell->runs[cell->run_count - 1] != run)
		*ARRAY_PUSH(cell->runs, cell->run_count) = run;
	*ARRAY_PUSH(cell->samples, cell->sample_count) = sample;
}

static void add_run(struct sorter *sorter, const struct run *run)
{
	const struct plan_record *plan = &run->header.plan;
	AUTO_MAP struct map rows = rows_for(sorter, run);
	AUTO_FREE struct block **blocks = xcalloc(plan->load_count, sizeof(struct block *));

	for (size_t i = 0; i < plan->load_count; i++)
		blocks[i] = block_for(sorter, plan, i);
	for (int retaken = 0; retaken <= 1 && !sorter->planned; retaken++)
		for (size_t i = 0; i < run->sample_count; i++)
			if (run->samples[i].retaken == retaken)
				add_sample(sorter, run, &run->samples[i], &rows, blocks);
}

static void add_reported_names(const struct run *run, struct strv *names)
{
	for (size_t i = 0; i < run->sample_count; i++) {
		const struct job_figures *own = &run->samples[i].job_figures;

		for (size_t k = 0; k < own->reported_count && names->count < MOST_REPORTED_NAMES;
		     k++)
			strv_add_once(names, own->reported[k].name);
	}
}

static void add_views(struct table *table)
{
	const struct workload_record *job = table->job;
	AUTO_STRV struct strv reported = { 0 };

	for (size_t i = 0; i < job->view_count; i++)
		*ARRAY_PUSH(table->views, table->view_count) = job->views[i];
	for (size_t i = 0; i < table->run_count; i++)
		add_reported_names(table->runs[i], &reported);
	if (reported.count) {
		*ARRAY_PUSH(table->views, table->view_count) = view_of_names("Figures", &reported);
		table->main_view = &table->views[job->view_count];
		table->reported = table->main_view->metrics;
	}
	for (size_t i = 0; i < table->view_count; i++)
		for (size_t k = 0; k < table->views[i].metric_count; k++)
			LIST_ADD(table->metrics, &table->views[i].metrics[k]);
	table->measure_count = MEASURE_METRICS + table->metrics.count;
	if (leading_metric(job) && !reported.count)
		table->main_view =
			table_view_of(table, table_measure_of(table, leading_metric(job)));
}

static void fill_table(struct table *table, bool planned)
{
	struct sorter sorter = { .table = table, .planned = planned };

	table->origin = table->runs[0]->origin;
	table->plan = &table->runs[0]->header.plan;
	table->job = &table->plan->job;
	add_views(table);
	for (size_t i = 0; i < table->run_count; i++)
		add_run(&sorter, table->runs[i]);
	for (size_t i = 0; i < NUMBERED; i++)
		map_free(&sorter.numbers[i]);
}

static struct summary sort_runs(const struct results *results, bool planned)
{
	AUTO_MAP struct map numbers = { 0 };
	struct summary summary = { 0 };

	for (size_t i = 0; i < results->run_count; i++) {
		const struct run *run = &results->runs[i];
		const struct conditions conditions = { .plan = &run->header.plan };
		AUTO_FREE char *job = key_without_varied(conditions, PART_JOB);
		struct table *table;
		size_t index;

		if (!planned && !run_samples_taken(run))
			continue;
		index = number_of(&numbers, xprintf("%s %d", job, run->origin));
		table = index < summary.tables.count ?
				summary.tables.items[index] :
				LIST_ADD(summary.tables, xcalloc(1, sizeof(*table)));
		*ARRAY_PUSH(table->runs, table->run_count) = run;
	}
	for_each(table, summary.tables)
		fill_table(table, planned);
	return summary;
}

struct summary summary_planned(const struct results *results)
{
	return sort_runs(results, true);
}

struct summary summary_of(const struct results *results)
{
	AUTO_STRV struct strv gaps = { 0 };
	struct summary summary = sort_runs(results, false);

	results_gaps(results, &gaps);
	summary.gaps = gaps.count ? intern_join(&gaps, "; ") : NULL;
	for_each(table, summary.tables) {
		if (table->origin == ORIGIN_RESULTS)
			table->gaps = summary.gaps;
		baselines_find(table);
		cells_compute(table);
		references_take(table, NULL);
	}
	differences_set_thresholds(&summary);
	return summary;
}

void summary_free(struct summary *summary)
{
	for_each(table, summary->tables)
		table_free(table);
	free(summary->tables.items);
	free(summary->thresholds);
	*summary = (struct summary){ 0 };
}
