#include "harness/plan/resume.h"

#include "harness/plan/record.h"
#include "lib/util/jsondiff.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

static const json_t *workload_named(const json_t *record, const char *name)
{
	const json_t *workload = json_object_get(record, "job");

	for (size_t i = 0; workload && !text_is(get_text(workload, "name"), name); i++)
		workload = json_array_get(json_object_get(record, "loads"), i);
	return workload;
}

static bool is_open(const struct param *param, const struct param_value *value)
{
	if (param->type == PARAM_SIZE &&
	    (text_is(value->text, SIZE_RAM) || text_is(value->text, SIZE_RAM_OR_LESS)))
		return true;
	return param->type != PARAM_TREE && text_is(param->preset, PARAM_AUTO) &&
	       param_is_auto(value);
}

static int restore(struct setup *setup, const json_t *params, struct error *err)
{
	/* The size of a real tree is counted again, so that a change in it shows. */
	const bool counted = *get_text(params, "tree") == '/';

	for (size_t i = 0; i < setup->work->param_count; i++) {
		const struct param *param = &setup->work->params[i];
		const char *text = get_text(params, param->name);

		if (*text && is_open(param, &setup->values[i]) &&
		    !(counted && param->type == PARAM_SIZE) &&
		    param_restore(param, text, &setup->values[i], err))
			return fail_within(err, "the file's %s.%s", setup->work->name, param->name);
	}
	return 0;
}

int resume_restore_settings(struct plan *plan, const json_t *record, struct error *err)
{
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		struct setup *setup = plan_setup(plan, i);

		if (restore(setup,
			    json_object_get(workload_named(record, setup->work->name), "params"),
			    err))
			return -1;
	}
	return 0;
}

void resume_restore_sizes(struct plan *plan, const json_t *record)
{
	for (size_t i = 0; i < plan->target_count; i++) {
		struct target_spec *spec = &plan->targets[i];
		const int64_t bytes = get_counter(
			json_array_get(json_object_get(record, "targets"), i), "size_bytes");

		if (spec->kind != TARGET_DIRECTORY && !spec->size_bytes && bytes != UNKNOWN)
			spec->size_bytes = (uint64_t)bytes;
	}
}

static char *names_in(const json_t *list, const char *key)
{
	AUTO_STRV struct strv names = { 0 };
	const json_t *item;
	size_t i;

	json_array_foreach(list, i, item)
		strv_add(&names, get_text(item, key));
	return strv_join(&names, ", ");
}

static void portray_workload(json_t *portrait, json_t *workload)
{
	const char *name = get_text(workload, "name");
	json_t *parts = put_object(portrait, name);

	json_object_update(parts, json_object_get(workload, "params"));
	json_object_set(parts, "contents", json_object_get(workload, "tree"));
	json_object_set(parts, "directory", json_object_get(workload, "own_target"));
}

static void portray_target(json_t *portrait, json_t *target, size_t index)
{
	const int64_t bytes = get_counter(target, "size_bytes");
	AUTO_FREE char *name = xprintf("target %zu", index + 1);

	put_text(target, "size", bytes == UNKNOWN ? NULL : size_exact((uint64_t)bytes).text);
	json_object_del(target, "size_bytes");
	json_object_set(portrait, name, target);
}

/* Adds the job, the loads and the targets by name, and returns the rest of the record. */
static json_t *portray(const json_t *record, json_t *named)
{
	json_t *rest = must(json_deep_copy(record));
	json_t *item;
	size_t i;

	portray_workload(named, json_object_get(rest, "job"));
	json_array_foreach(json_object_get(rest, "loads"), i, item)
		portray_workload(named, item);
	json_array_foreach(json_object_get(rest, "targets"), i, item)
		portray_target(named, item, i);
	put_text(rest, "job", get_text(json_object_get(record, "job"), "name"));
	put_taken(rest, "loads", names_in(json_object_get(record, "loads"), "name"));
	put_taken(rest, "targets", names_in(json_object_get(record, "targets"), "type"));
	return rest;
}

void resume_differences(const struct plan *plan, const json_t *record, struct strv *lines)
{
	json_auto_t *current = plan_to_json(plan);
	json_auto_t *old_named = must(json_object());
	json_auto_t *new_named = must(json_object());
	json_auto_t *old_rest = portray(record, old_named);
	json_auto_t *new_rest = portray(current, new_named);
	const char *name;
	json_t *parts;

	/* A reduced tree is not known yet: see resume_check_tree(). */
	if (setup_reduction(&plan->job_setup)) {
		json_object_del(json_object_get(old_named, plan->job->work.name), "contents");
		json_object_del(json_object_get(new_named, plan->job->work.name), "contents");
	}
	/* A budget of time is for one sitting, and changes no sample. */
	jsondiff_add("", old_rest, new_rest, "notes max_time_ns", lines);
	json_object_foreach(old_named, name, parts)
		if (json_object_get(new_named, name))
			jsondiff_add(name, parts, json_object_get(new_named, name), "", lines);
}

int resume_check_tree(const struct plan *plan, const json_t *record, struct error *err)
{
	json_auto_t *current = plan_to_json(plan);
	const char *name = plan->job->work.name;
	AUTO_STRV struct strv lines = { 0 };
	AUTO_FREE char *changes = NULL;

	if (!setup_reduction(&plan->job_setup))
		return 0;
	jsondiff_add("", json_object_get(workload_named(record, name), "tree"),
		     json_object_get(workload_named(current, name), "tree"), "", &lines);
	if (!lines.count)
		return 0;
	changes = strv_join(&lines, "; ");
	return fail(err, "cannot resume: the files that the %s job reads have changed (%s)", name,
		    changes);
}
