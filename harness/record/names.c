#include "harness/record/names.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

#define DETAILS 9

void names_refine(struct strv *names, const struct strv *details)
{
	/* For each name, its detail; or NULL once it has had two. */
	g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);

	for (size_t i = 0; i < details->count; i++) {
		const bool met = g_hash_table_contains(shared, names->items[i]);
		const char *earlier = g_hash_table_lookup(shared, names->items[i]);
		const bool same = !met || (earlier && text_is(earlier, details->items[i]));

		g_hash_table_insert(shared, xstrdup(names->items[i]),
				    same ? details->items[i] : NULL);
	}
	for (size_t i = 0; i < details->count; i++) {
		const char *name = names->items[i];

		if (!g_hash_table_lookup(shared, name) && *details->items[i])
			text_replace(&names->items[i],
				     xprintf("%s%s%s", name, *name ? " " : "", details->items[i]));
	}
}

static char *plain_name(const struct target_spec *target)
{
	const char *mount = target->mount_options;
	const char *mkfs = target->mkfs_options;
	AUTO_FREE char *copy = target->copy > 1 ? xprintf("#%u", target->copy) : xstrdup("");

	if (target->other)
		return xstrdup(target->kind == TARGET_IMAGE ? "other-disk" : "other-dir");
	return xprintf("%s%s%s%s%s%s%s%s%s", target->type, *mount ? ":" : "", mount,
		       *mkfs ? "(" : "", mkfs, *mkfs ? ")" : "", copy, *target->tag ? " " : "",
		       target->tag);
}

/* "vda (mq-deadline)": the disks under the target. */
static const char *schedulers(const struct facts *facts)
{
	AUTO_STRV struct strv disks = { 0 };

	for (size_t i = 0; facts && i < facts->block.disk_count; i++) {
		const struct disk_facts *disk = &facts->block.disks[i];

		strv_addf(&disks, *disk->scheduler ? "%s (%s)" : "%s%s", disk->name,
			  disk->scheduler);
	}
	return intern_join(&disks, ", ");
}

static const char *write_caches(const struct facts *facts)
{
	AUTO_STRV struct strv modes = { 0 };

	if (facts && *facts->write_cache)
		strv_add(&modes, facts->write_cache);
	for (size_t i = 0; facts && i < facts->block.disk_count; i++)
		strv_add_once(&modes, facts->block.disks[i].write_cache);
	return intern_join(&modes, " on ");
}

/* Adds a detail to each of the lists, from the most telling on. */
static void add_details(const struct conditions *conditions, struct strv *lists)
{
	const struct target_spec *target = conditions->target;
	const char *version = conditions->version ?: "";
	const char *between = *target->before && *target->after ? " ... " : "";
	const char *const details[DETAILS] = {
		target->kind == TARGET_DIRECTORY ? target->path : "",
		target->path,
		target->size_bytes ? text_intern(size_exact(target->size_bytes).text) : "",
		schedulers(conditions->facts),
		conditions_mounted_options(conditions),
		*target->before || *target->after ?
			intern_printf("{%s%s%s}", target->before, between, target->after) :
			"",
		text_intern_taken(target_fixed_settings(target)),
		*version ? intern_printf("v%s", version) : "",
		write_caches(conditions->facts),
	};

	for (size_t i = 0; i < DETAILS; i++)
		strv_add(&lists[i], details[i]);
}

/* A member without a detail of its own still tells rows apart, as KEY=VALUE. */
static void refine_by_members(const struct schema *schema, const void *const *objects,
			      struct strv *names)
{
	for (const struct field *member = schema->members; member < schema->members + schema->count;
	     member++) {
		AUTO_STRV struct strv details = { 0 };

		if (!member->identity || (member->name && member->scope != SCOPE_TARGET))
			continue;
		for (size_t i = 0; i < names->count; i++) {
			AUTO_FREE char *text =
				objects[i] ? field_text(member, objects[i]) : xstrdup("");

			strv_take(&details,
				  *text ? xprintf("%s=%s", member->key, text) : xstrdup(""));
		}
		names_refine(names, &details);
	}
}

void conditions_name_targets(const struct conditions *all, size_t count, struct strv *names)
{
	struct strv details[DETAILS] = { 0 };
	AUTO_FREE const void **settings = xcalloc(count, sizeof(void *));
	AUTO_FREE const void **facts = xcalloc(count, sizeof(void *));
	AUTO_STRV struct strv disks = { 0 };

	for (size_t i = 0; i < count && disks.count < 2; i++)
		if (*all[i].target->disk)
			strv_add_once(&disks, all[i].target->disk);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *name = plain_name(all[i].target);
		const char *disk = all[i].target->other ? "" : all[i].target->disk;

		/* What was varied tells targets apart too, so it leads each name until the end. */
		strv_addf(names, disks.count > 1 && *disk ? "%s%s %s" : "%s%s%.0s",
			  all[i].target->varied, name, disk);
		if (all[i].plan && all[i].target->kind != TARGET_DIRECTORY)
			settings[i] = &all[i].plan->settings;
		facts[i] = all[i].facts;
		add_details(&all[i], details);
	}
	for (size_t i = 0; i < DETAILS; i++) {
		names_refine(names, &details[i]);
		strv_free(&details[i]);
	}
	refine_by_members(&settings_schema, settings, names);
	refine_by_members(&facts_schema, facts, names);
	for (size_t i = 0; i < names->count; i++)
		text_replace(&names->items[i],
			     xstrdup(names->items[i] + strlen(all[i].target->varied)));
}

const char *params_text(const struct workload_record *workload)
{
	return text_intern_taken(pairs_join(&workload->params));
}

/* ptrace is its engine's only way to run, so it needs no mention. */
char *engine_text(const struct kernel *kernel)
{
	const bool chosen = *kernel->acceleration && !text_is(kernel->acceleration, "ptrace");

	return xprintf(chosen ? "%s/%s" : "%s%.0s", kernel->engine, kernel->acceleration);
}
