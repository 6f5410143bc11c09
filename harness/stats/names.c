#include "harness/stats/names.h"

#include <string.h>

#include "harness/record/names.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

enum system_detail {
	LABEL,
	RELEASE,
	HOST,
	CPUS,
	MEMORY,
	COPY,
	NUMBER
};

static char *system_detail(const struct row *row, size_t which)
{
	const char *label = row->kernel->label;
	const uint32_t copy = row->kernel->copy;
	const int64_t given = (int64_t)row->kernel->guest_memory_bytes;
	const int64_t memory = given ? given : row->kernel->memory.memory_bytes;
	AUTO_FREE char *engine = engine_text(row->kernel);

	switch (which) {
	case LABEL:
		/* A guest's figures mean little without its engine. */
		if (*row->kernel->image)
			return xprintf("%s %s", label, engine);
		return xprintf(*row->kernel->heading ? "%s %s" : "%s%s", label,
			       row->kernel->heading);
	case RELEASE:
		return xstrdup(row->kernel->release);
	case HOST:
		return xprintf("%s%s", row->machine->host, row->machine->source);
	case CPUS:
		return xprintf("%d-cpu", (int)row->kernel->cpus);
	case MEMORY:
		return xstrdup(memory == UNKNOWN ? "" : size_about((uint64_t)memory).text);
	case COPY:
		return copy > 1 ? xprintf("#%d", (int)copy) : xstrdup("");
	case NUMBER:
		/* Such as another build of the same release. The report's head lists them. */
		return xprintf("system%zu", row->system + 1);
	default:
		return NULL;
	}
}

static void name_systems(const struct table *table, struct strv *names)
{
	bool several = false;

	for (size_t i = 0; i < table_all_rows(table); i++)
		several = several || table->rows[i].system;
	for (size_t i = 0; i < table_all_rows(table); i++) {
		const struct row *row = &table->rows[i];
		const bool guest = *row->kernel->image;

		strv_take(names, (several && guest) || table_origin(table) != ORIGIN_RESULTS ?
					 system_detail(row, LABEL) :
					 xstrdup(""));
	}
	for (size_t which = 0; table_all_rows(table); which++) {
		AUTO_STRV struct strv details = { 0 };

		for (size_t i = 0; i < table_all_rows(table); i++) {
			/* Rows of one system must get one name, so its first row speaks for it. */
			AUTO_FREE char *text =
				system_detail(table_first_row(table, table->rows[i].system), which);

			if (!text)
				return;
			strv_add(&details, text);
		}
		names_refine(names, &details);
	}
}

/* After the dot, unless another key ends alike. */
static const char *short_key(const struct strv *keys, const char *key)
{
	const char *end = strchrnul(key, '.');

	for (size_t i = 0; i < keys->count; i++)
		if (!text_is(keys->items[i], key) && text_is(strchrnul(keys->items[i], '.'), end))
			return key;
	return *end ? end + 1 : key;
}

/* "6.1 ext4 scheduler=bfq rate=5M". `place` may be empty, and `without` is a key or NULL. */
static char *with_varied(const char *place, const struct row *row, const char *without)
{
	const struct strv *keys = &row->plan->varied_keys;
	AUTO_STRV struct strv pairs = { 0 };
	AUTO_FREE char *joined = NULL;

	for (size_t i = 0; i < keys->count; i++) {
		const char *value = varied_value(row_varied(row), keys->items[i]);

		if (*value && !(without && text_is(without, keys->items[i])))
			strv_addf(&pairs, "%s=%s", short_key(keys, keys->items[i]), value);
	}
	joined = strv_join(&pairs, " ");
	return xprintf("%s%s%s", place, *place && *joined ? " " : "", joined);
}

char *row_name_without(const struct table *table, const struct row_names *names, size_t row,
		       const char *key)
{
	char *name = with_varied(names->places.items[row], &table->rows[row], key);

	if (!*name)
		text_replace(&name, xstrdup(names->targets.items[row]));
	return name;
}

static struct row_names row_names_with_hidden(const struct table *table)
{
	AUTO_FREE struct conditions *targets = xcalloc(table_all_rows(table), sizeof(*targets));
	AUTO_STRV struct strv systems = { 0 };
	struct row_names names = { 0 };
	bool targets_differ = false;

	for (size_t i = 0; i < table_all_rows(table); i++)
		targets[i] = row_conditions(&table->rows[i]);
	conditions_name_targets(targets, table_all_rows(table), &names.targets);
	name_systems(table, &systems);
	for (size_t i = 0; i < names.targets.count; i++) {
		targets_differ |= !text_is(names.targets.items[i], names.targets.items[0]);
		names.kernels_differ |= table->rows[i].system != 0;
	}
	for (size_t i = 0; i < names.targets.count; i++)
		if (table->rows[i].target_name)
			text_replace(&names.targets.items[i], xstrdup(table->rows[i].target_name));
	for (size_t i = 0; i < names.targets.count && i < systems.count; i++) {
		const char *system = systems.items[i];
		const bool by_target =
			targets_differ || (!*system && !*row_varied(&table->rows[i]));
		const char *target = by_target ? names.targets.items[i] : "";

		strv_addf(&names.places, "%s%s%s", system, *system && *target ? " " : "", target);
		strv_take(&names.rows, table->rows[i].name ? xstrdup(table->rows[i].name) :
							     with_varied(names.places.items[i],
									 &table->rows[i], NULL));
	}
	return names;
}

static void keep_first(struct strv *names, size_t count)
{
	while (names->count > count)
		text_replace(&names->items[--names->count], NULL);
}

/* A row keeps its name when those that it is set apart from are hidden. */
struct row_names row_names_of(const struct table *table)
{
	struct row_names names = row_names_with_hidden(table);

	for (size_t i = table->row_count; i < names.rows.count; i++)
		strv_add(&names.hidden, names.rows.items[i]);
	keep_first(&names.targets, table->row_count);
	keep_first(&names.rows, table->row_count);
	return names;
}

const char *row_names_at(const struct row_names *names, size_t row)
{
	return row < names->rows.count ? names->rows.items[row] :
					 names->hidden.items[row - names->rows.count];
}

void row_names_free(struct row_names *names)
{
	strv_free(&names->targets);
	strv_free(&names->rows);
	strv_free(&names->hidden);
	strv_free(&names->places);
}

char *block_details(const struct block *block)
{
	AUTO_FREE char *params = params_text_shared(block->plan, block->load);
	AUTO_STRV struct strv parts = { 0 };

	if (*block->load->as_posted)
		return xstrdup(block->load->as_posted);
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
	return strv_join(&parts, "; ");
}

char *block_title(const struct block *block)
{
	AUTO_FREE char *details = block_details(block);

	return xprintf(*details ? "%s (%s)" : "%s%s", block->load->name, details);
}

char *table_job_details(const struct table *table)
{
	const struct settings *settings = &table_plan(table)->settings;
	AUTO_FREE char *params = params_text_shared(table_plan(table), table_job(table));

	if (table_origin(table) != ORIGIN_RESULTS)
		return xstrdup(table_job(table)->as_posted);
	return xprintf(*params ? "(%s); -j%d; cache: %s%s%s" : "%s-j%d; cache: %s%s%s", params,
		       (int)settings->make_jobs, cache_method_name(settings->cache),
		       settings->probes ? "; with probes" : "", settings_clock_text(settings));
}
