#include "harness/plan/record.h"

#include <math.h>

#include "lib/util/text.h"

static void put_setup(json_t *object, const struct setup *setup)
{
	json_t *params;

	put_text(object, "name", setup->work->name);
	params = put_object(object, "params");
	for (size_t i = 0; i < setup->work->param_count; i++) {
		const struct param *param = &setup->work->params[i];

		if (!param->unrecorded || !text_is(param->unrecorded, setup->values[i].text))
			put_text(params, param->name, setup->values[i].text);
	}
	if (setup->tree.kind != SOURCE_NONE) {
		json_t *tree = put_object(object, "tree");

		put_counter(tree, "entries", (int64_t)setup->tree.tree_size.entries);
		put_counter(tree, "bytes", (int64_t)setup->tree.tree_size.bytes);
	}
}

static void put_load(json_t *object, const struct plan *plan, const struct plan_load *chosen)
{
	static const char *const uses[] = {
		[DEVICE_UNCHECKED] = NULL,
		[DEVICE_READ] = "read",
		[DEVICE_WRITTEN] = "written",
	};

	put_setup(object, &chosen->setup);
	put_text(object, "device_use", uses[chosen->load->device_use]);
	put_flag(object, "job_elsewhere", chosen->load->job_elsewhere && !chosen->own_target);
	put_flag(object, "has_files", setup_space_need(plan, &chosen->setup).files);
	if (chosen->once)
		put_flag(object, "once", true);
	if (chosen->own_target)
		put_counter(object, "own_target", (int64_t)chosen->own_target);
	put_flag(object, "bounds_memory", chosen->load->needs_memory_bound);
	put_flag(object, "opaque", chosen->load->opaque);
}

json_t *plan_to_json(const struct plan *plan)
{
	json_t *object = must(json_object());
	json_t *array;

	put_setup(put_object(object, "job"), &plan->job_setup);
	put_flag(json_object_get(object, "job"), "works_at_top", plan->job->works_at_top);
	if (plan->job->views)
		plan->job->views(plan->job_setup.values,
				 put_array(json_object_get(object, "job"), "views"));
	array = put_array(object, "loads");
	for (size_t i = 0; i < plan->load_count; i++)
		put_load(append_object(array), plan, &plan->loads[i]);
	array = put_array(object, "targets");
	for (size_t i = 0; i < plan->target_count; i++)
		json_array_append_new(array, target_spec_to_json(&plan->targets[i]));
	put_counter(object, "rounds", plan->rounds);
	put_figure(object, "until", plan_has_goal(plan) ? plan->until : (double)NAN);
	put_text(object, "until_on",
		 !plan_has_goal(plan) ? NULL :
		 plan->until_stretch  ? "stretch" :
					"ratio");
	put_counter(object, "max_time_ns", plan->max_time_ns);
	put_flag(object, "fairness", plan->fairness);
	put_flag(object, "monitors", plan->monitors);
	/* Null, as in files from before there were probes, so that the two count as alike. */
	json_object_set_new(object, "probes", plan->probes ? json_true() : json_null());
	put_counter(object, "seed", plan->seed);
	put_counter(object, "make_jobs", plan->make_jobs);
	put_counter(object, "cpus", plan->cpus ? (int64_t)plan->cpus : UNKNOWN);
	put_text(object, "cache", cache_method_name(plan->cache));
	put_counter(object, "head_start_ns", plan->head_start_ns);
	put_counter(object, "timeout_ns", plan->timeout_ns);
	put_flag(object, "remake", plan->remake);
	if (plan->shard.count)
		put_taken(object, "shard", xprintf("%u/%u", plan->shard.index, plan->shard.count));
	put_texts(object, "notes", &plan->notes);
	return object;
}

json_t *plans_experiments(const struct plans *plans)
{
	json_t *experiments = must(json_object());

	for (size_t i = 0; i < plans->count; i++) {
		const struct plan *plan = &plans->items[i];
		AUTO_FREE char *name = plan->experiment ? text_utf8(plan->experiment) : NULL;
		AUTO_STRV struct strv words = { 0 };

		/* Without "contest run", and without what may differ from one sitting to the next.
		 */
		for (size_t k = 2; k < plan->command.count; k++) {
			if (text_is(plan->command.items[k], "--max-time"))
				k++;
			else if (!text_is(plan->command.items[k], "--wipe"))
				strv_add(&words, plan->command.items[k]);
		}
		if (name)
			put_taken(experiments, name, strv_join_words(&words));
	}
	return experiments;
}
