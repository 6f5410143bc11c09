#include "harness/stats/names.h"

#include <string.h>

#include "harness/record/names.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define DETAILS 7

/* What may set a row's machine and kernel apart, from the most telling on. */
static const char *system_detail(const struct row *row, size_t which)
{
	const struct kernel *kernel = row->kernel;
	const int64_t memory = (int64_t)kernel->guest_memory_bytes ?: kernel->memory.memory_bytes;
	/* A guest's figures mean little without its engine. */
	const char *kind =
		*kernel->image ? text_intern_taken(engine_text(kernel)) : kernel->heading;
	const char *const details[DETAILS] = {
		intern_printf(*kind ? "%s %s" : "%s%s", kernel->label, kind),
		kernel->release,
		intern_printf("%s%s", row->machine->host, row->machine->source),
		intern_printf("%d-cpu", (int)kernel->cpus),
		memory == UNKNOWN ? "" : text_intern(size_about((uint64_t)memory).text),
		kernel->copy > 1 ? intern_printf("#%u", kernel->copy) : "",
		/* Such as another build of the same release. The report's set-up lists them. */
		intern_printf("system%zu", row->system + 1),
	};

	return details[which];
}

static void name_systems(const struct table *table, struct strv *names)
{
	/* Rows of one system must get one name, so its first row speaks for it. */
	AUTO_FREE const struct row **firsts =
		xcalloc(table->all_rows.count, sizeof(const struct row *));

	for_each(row, table->all_rows) {
		const bool labelled = (table->kernels_differ && *row->kernel->image) ||
				      table->origin != ORIGIN_RESULTS;

		firsts[row->system] = firsts[row->system] ?: row;
		strv_add(names, labelled ? system_detail(row, 0) : "");
	}
	for (size_t which = 0; which < DETAILS; which++) {
		AUTO_STRV struct strv details = { 0 };

		for_each(row, table->all_rows)
			strv_add(&details, system_detail(firsts[row->system], which));
		names_refine(names, &details);
	}
}

/* Returns the part of a key after its dot, unless another key ends alike. */
static const char *short_key(const struct strv *keys, const char *key)
{
	const char *end = strchrnul(key, '.');

	for (size_t i = 0; i < keys->count; i++)
		if (!text_is(keys->items[i], key) && text_is(strchrnul(keys->items[i], '.'), end))
			return key;
	return *end ? end + 1 : key;
}

/* "6.1 ext4 scheduler=bfq rate=5M". `without` is a key or NULL. */
static const char *with_varied(const struct row *row, const char *without)
{
	const struct strv *keys = &row->plan->varied_keys;
	AUTO_STRV struct strv pairs = { 0 };

	if (*row->base_name)
		strv_add(&pairs, row->base_name);
	for (size_t i = 0; i < keys->count; i++) {
		const char *value = varied_value(row_varied(row), keys->items[i]);

		if (*value && !(without && text_is(without, keys->items[i])))
			strv_addf(&pairs, "%s=%s", short_key(keys, keys->items[i]), value);
	}
	return intern_join(&pairs, " ");
}

const char *row_name_without(const struct row *row, const char *key)
{
	const char *name = with_varied(row, key);

	return *name ? name : row->target_name;
}

void table_name_rows(struct table *table)
{
	AUTO_FREE struct conditions *conditions =
		xcalloc(table->all_rows.count, sizeof(*conditions));
	AUTO_STRV struct strv systems = { 0 };
	AUTO_STRV struct strv targets = { 0 };
	bool targets_differ = false;

	for (size_t i = 0; i < table->all_rows.count; i++) {
		conditions[i] = row_conditions(table->all_rows.items[i]);
		table->kernels_differ |= table->all_rows.items[i]->system != 0;
	}
	conditions_name_targets(conditions, table->all_rows.count, &targets);
	name_systems(table, &systems);
	for (size_t i = 0; i < targets.count; i++)
		targets_differ |= !text_is(targets.items[i], targets.items[0]);
	for (size_t i = 0; i < targets.count && i < systems.count; i++) {
		struct row *row = table->all_rows.items[i];
		const char *system = systems.items[i];
		const char *target;

		row->target_name = row->given_target_name ?: text_intern(targets.items[i]);
		target = targets_differ || (!*system && !*row_varied(row)) ? row->target_name : "";
		row->base_name =
			intern_printf("%s%s%s", system, *system && *target ? " " : "", target);
		row->name = row->given_name ?: with_varied(row, NULL);
	}
}

/* "size=1G, sync=range": the parameters that --vary did not give. Those of a mix are LOAD.KEY. */
static const char *fixed_params(const struct workload_record *workload)
{
	AUTO_STRV struct strv pairs = { 0 };

	for (size_t i = 0; i < workload->params.names.count; i++) {
		const char *name = workload->params.names.items[i];
		const char *key =
			strchr(name, '.') ? name : intern_printf("%s.%s", workload->name, name);

		if (*workload->params.texts.items[i] && !*varied_value(workload->varied, key))
			strv_addf(&pairs, "%s=%s", name, workload->params.texts.items[i]);
	}
	return intern_join(&pairs, ", ");
}

const char *block_details(const struct block *block)
{
	const char *params = fixed_params(block->load);
	AUTO_STRV struct strv parts = { 0 };

	if (*block->load->as_posted)
		return block->load->as_posted;
	if (*block->baseline_for)
		strv_addf(&parts, "for %s", block->baseline_for);
	if (*params)
		strv_add(&parts, params);
	if (block->head_start_ns != UNKNOWN)
		strv_addf(&parts, "warmup %gs", (double)block->head_start_ns / 1e9);
	if (block->job_target && block->job_target->kind == TARGET_IMAGE)
		strv_add(&parts, "job on other-disk");
	else if (block->job_target)
		strv_addf(&parts, "job in %s", block->job_target->path);
	if (block->load_target)
		strv_addf(&parts, "load in %s", block->load_target->path);
	return intern_join(&parts, "; ");
}

const char *block_title(const struct block *block)
{
	const char *details = block_details(block);

	return intern_printf(*details ? "%s (%s)" : "%s%s", block->load->name, details);
}

const char *block_name_among(const struct block *block, struct blocks blocks)
{
	for_each(other, blocks)
		if (other != block && text_is(other->load->name, block->load->name))
			return block_title(block);
	return block->load->name;
}

const char *table_job_details(const struct table *table)
{
	const struct settings *settings = &table->plan->settings;
	const char *params = fixed_params(table->job);

	if (table->origin != ORIGIN_RESULTS)
		return table->job->as_posted;
	return intern_printf(*params ? "(%s); -j%d; cache: %s%s%s" : "%s-j%d; cache: %s%s%s",
			     params, (int)settings->make_jobs, cache_method_name(settings->cache),
			     settings->probes ? "; with probes" : "",
			     settings_clock_text(settings));
}
