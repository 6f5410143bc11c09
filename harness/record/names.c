#include "harness/record/names.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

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

static char *directory_detail(const struct conditions *conditions)
{
	return xstrdup(conditions->target->kind == TARGET_DIRECTORY ? conditions->target->path :
								      "");
}

static char *path_detail(const struct conditions *conditions)
{
	return xstrdup(conditions->target->path);
}

static char *size_detail(const struct conditions *conditions)
{
	const uint64_t bytes = conditions->target->size_bytes;

	return xstrdup(bytes ? size_exact(bytes).text : "");
}

static char *mounted_detail(const struct conditions *conditions)
{
	return xstrdup(conditions_mounted_options(conditions));
}

static char *write_cache_detail(const struct conditions *conditions)
{
	const struct facts *facts = conditions->facts;
	AUTO_STRV struct strv modes = { 0 };

	if (facts && *facts->write_cache)
		strv_add(&modes, facts->write_cache);
	for (size_t i = 0; facts && i < facts->block.disk_count; i++)
		strv_add_once(&modes, facts->block.disks[i].write_cache);
	return strv_join(&modes, " on ");
}

static char *settings_detail(const struct conditions *conditions)
{
	return target_fixed_settings(conditions->target);
}

static char *version_detail(const struct conditions *conditions)
{
	return conditions->version && *conditions->version ? xprintf("v%s", conditions->version) :
							     xstrdup("");
}

static char *hooks_detail(const struct conditions *conditions)
{
	const char *before = conditions->target->before;
	const char *after = conditions->target->after;

	return *before || *after ?
		       xprintf("{%s%s%s}", before, *before && *after ? " ... " : "", after) :
		       xstrdup("");
}

/* A member without a detail of its own still tells rows apart, as KEY=VALUE. */
static void refine_by_members(const struct schema *schema, const void *const *objects,
			      struct strv *names)
{
	for (const struct member *member = schema->members;
	     member < schema->members + schema->count; member++) {
		AUTO_STRV struct strv details = { 0 };

		if (!member->identity || (member->name && member->scope != SCOPE_TARGET))
			continue;
		for (size_t i = 0; i < names->count; i++) {
			AUTO_FREE char *text =
				objects[i] ? member_text(member, objects[i]) : xstrdup("");

			strv_take(&details,
				  *text ? xprintf("%s=%s", member->key, text) : xstrdup(""));
		}
		names_refine(names, &details);
	}
}

void conditions_name_targets(const struct conditions *all, size_t count, struct strv *names)
{
	static char *(*const details_of[])(const struct conditions *) = {
		directory_detail,      path_detail,    size_detail,
		conditions_schedulers, mounted_detail, hooks_detail,
		settings_detail,       version_detail, write_cache_detail,
	};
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
	}
	for (size_t k = 0; k < COUNT_OF(details_of); k++) {
		AUTO_STRV struct strv details = { 0 };

		for (size_t i = 0; i < count; i++)
			strv_take(&details, details_of[k](&all[i]));
		names_refine(names, &details);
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
