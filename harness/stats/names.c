#include "harness/stats/names.h"

#include "lib/util/text.h"
#include "lib/util/units.h"

typedef char *detail_of(const json_t *thing);

/* Wherever two things have one name but differ in this detail, both get it added. */
static void refine(struct strv *names, const json_t *things, detail_of *detail)
{
	AUTO_STRV struct strv details = { 0 };
	AUTO_STRV struct strv before = { 0 };

	strv_extend(&before, names);
	for (size_t i = 0; i < before.count; i++)
		strv_take(&details, detail(json_array_get(things, i)));
	for (size_t i = 0; i < before.count; i++) {
		const char *name = before.items[i];
		bool needed = false;

		for (size_t k = 0; k < before.count && !needed; k++)
			needed = text_is(name, before.items[k]) &&
				 !text_is(details.items[i], details.items[k]);
		if (needed && *details.items[i])
			text_replace(&names->items[i],
				     xprintf("%s%s%s", name, *name ? " " : "", details.items[i]));
	}
}

static char *target_name(const json_t *target)
{
	const char *mount = get_text(target, "mount_options");
	const char *mkfs = get_text(target, "mkfs_options");
	const int64_t copy = get_counter(target, "copy");
	AUTO_FREE char *suffix = copy > 1 ? xprintf("#%d", (int)copy) : xstrdup("");

	if (*get_text(target, "tag"))
		text_replace(&suffix, xprintf("%s %s", suffix, get_text(target, "tag")));
	if (get_flag(target, "other"))
		return xstrdup(text_is(get_text(target, "kind"), "image") ? "other-disk" :
									    "other-dir");
	return xprintf("%s%s%s%s%s%s%s", get_text(target, "type"), *mount ? ":" : "", mount,
		       *mkfs ? "(" : "", mkfs, *mkfs ? ")" : "", suffix);
}

static char *path_detail(const json_t *target)
{
	return xstrdup(get_text(target, "path"));
}

static char *directory_detail(const json_t *target)
{
	return text_is(get_text(target, "kind"), "directory") ? path_detail(target) : xstrdup("");
}

static char *size_detail(const json_t *target)
{
	const int64_t bytes = get_counter(target, "size_bytes");

	return xstrdup(bytes == UNKNOWN ? "" : size_exact((uint64_t)bytes).text);
}

static char *disks_detail(const json_t *target)
{
	return xstrdup(get_text(target, "on"));
}

static char *mounted_detail(const json_t *target)
{
	return xstrdup(get_text(target, "mounted"));
}

static char *hooks_detail(const json_t *target)
{
	const char *before = get_text(target, "before");
	const char *after = get_text(target, "after");

	return *before || *after ?
		       xprintf("{%s%s%s}", before, *before && *after ? " ... " : "", after) :
		       xstrdup("");
}

static char *disk_detail(const json_t *target)
{
	return xstrdup(get_flag(target, "other") ? "" : get_text(target, "disk"));
}

void names_of_targets(const json_t *targets, struct strv *names)
{
	AUTO_STRV struct strv disks = { 0 };
	const json_t *target;
	size_t i;

	json_array_foreach(targets, i, target)
		if (*get_text(target, "disk"))
			strv_add_once(&disks, get_text(target, "disk"));
	json_array_foreach(targets, i, target) {
		AUTO_FREE char *name = target_name(target);
		AUTO_FREE char *disk = disk_detail(target);

		strv_addf(names, disks.count > 1 && *disk ? "%s %s" : "%s%.0s", name, disk);
	}
	refine(names, targets, directory_detail);
	refine(names, targets, path_detail);
	refine(names, targets, size_detail);
	refine(names, targets, disks_detail);
	refine(names, targets, mounted_detail);
	refine(names, targets, hooks_detail);
}

static char *only_text(const json_t *thing)
{
	return xstrdup(json_string_value(thing));
}

char *engine_text(const json_t *kernel)
{
	const char *engine = get_text(kernel, "engine");

	return text_is(engine, "qemu") ? xprintf("qemu/%s", get_text(kernel, "acceleration")) :
					 xstrdup(engine);
}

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
	const char *label = get_text(row->kernel, "label");
	const int64_t copy = get_counter(row->kernel, "copy");
	const int64_t given = get_counter(row->kernel, "guest_memory_bytes");
	const int64_t memory = given == UNKNOWN ? get_counter(row->kernel, "memory_bytes") : given;
	AUTO_FREE char *engine = engine_text(row->kernel);

	switch (which) {
	case LABEL:
		/* A guest's figures mean little without its engine. */
		return *get_text(row->kernel, "image") ? xprintf("%s %s", label, engine) :
							 xstrdup(label);
	case RELEASE:
		return xstrdup(get_text(row->kernel, "release"));
	case HOST:
		return xprintf("%s%s", get_text(row->machine, "host"),
			       get_text(row->machine, "source"));
	case CPUS:
		return xprintf("%d-cpu", (int)get_counter(row->kernel, "cpus"));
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
		const bool guest = *get_text(row->kernel, "image");

		strv_take(names, (several && guest) || table_origin(table) != ORIGIN_RESULTS ?
					 system_detail(row, LABEL) :
					 xstrdup(""));
	}
	for (size_t which = 0; table_all_rows(table); which++) {
		json_auto_t *details = must(json_array());

		for (size_t i = 0; i < table_all_rows(table); i++) {
			/* Rows of one system must get one name, so its first row speaks for it. */
			AUTO_FREE char *text =
				system_detail(table_first_row(table, table->rows[i].system), which);

			if (!text)
				return;
			json_array_append_new(details, json_string(text));
		}
		refine(names, details, only_text);
	}
}

static struct row_names row_names_with_hidden(const struct table *table)
{
	json_auto_t *targets = must(json_array());
	AUTO_STRV struct strv systems = { 0 };
	struct row_names names = { 0 };
	bool targets_differ = false;

	for (size_t i = 0; i < table_all_rows(table); i++) {
		json_t *target = json_deep_copy(table->rows[i].target);

		put_text(target, "disk", row_disk(&table->rows[i]));
		put_taken(target, "on", row_schedulers(&table->rows[i]));
		put_text(target, "mounted", row_mounted_options(&table->rows[i]));
		json_array_append_new(targets, target);
	}
	names_of_targets(targets, &names.targets);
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
		const char *target = targets_differ || !*system ? names.targets.items[i] : "";

		if (table->rows[i].name)
			strv_add(&names.rows, table->rows[i].name);
		else
			strv_addf(&names.rows, "%s%s%s", system, *system && *target ? " " : "",
				  target);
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
}

char *params_text(const json_t *workload)
{
	AUTO_STRV struct strv pairs = { 0 };
	const char *key;
	json_t *value;

	json_object_foreach(json_object_get(workload, "params"), key, value)
		if (json_string_length(value))
			strv_addf(&pairs, "%s=%s", key, json_string_value(value));
	return strv_join(&pairs, ", ");
}

char *block_title(const struct block *block)
{
	AUTO_FREE char *params = params_text(block->load);
	AUTO_FREE char *details = NULL;
	AUTO_STRV struct strv parts = { 0 };

	if (*params)
		strv_add(&parts, params);
	if (block->head_start_ns != UNKNOWN)
		strv_addf(&parts, "warmup %gs", (double)block->head_start_ns / 1e9);
	if (block->job_target && text_is(get_text(block->job_target, "kind"), "image"))
		strv_add(&parts, "job on other-disk");
	else if (block->job_target)
		strv_addf(&parts, "job in %s", get_text(block->job_target, "path"));
	if (block->load_target)
		strv_addf(&parts, "load in %s", get_text(block->load_target, "path"));
	details = strv_join(&parts, "; ");
	return xprintf(*details ? "%s (%s)" : "%s%s", get_text(block->load, "name"), details);
}
