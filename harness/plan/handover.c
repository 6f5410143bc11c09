#include "harness/plan/handover.h"

#include "harness/plan/disks.h"
#include "harness/plan/record.h"
#include "harness/plan/workloads.h"
#include "kernels/jobs.h"
#include "lib/util/text.h"
#include "loads/loads.h"

static json_t *element(const json_t *object, const char *key, size_t index)
{
	return json_array_get(json_object_get(object, key), index);
}

static void add_source(json_t *workload, const struct source *source)
{
	json_t *tree = json_object_get(workload, "tree");

	put_counter(tree, "kind", source->kind);
	put_text(tree, "path", source->path);
	put_counter(tree, "disk_bytes", (int64_t)source->tree_size.disk_bytes);
}

json_t *handover_write(const struct plan *plan, size_t guest, const struct strv *devices)
{
	json_t *message = plan_to_json(plan);
	json_t *cells = put_array(message, "cells");

	for (size_t i = 0; i < plan->cell_count; i++) {
		json_t *cell = append_object(cells);

		put_counter(cell, "load", (int64_t)plan->cells[i].load);
		put_counter(cell, "target", (int64_t)plan->cells[i].target);
		put_counter(cell, "job_target", (int64_t)plan->cells[i].job_target);
		put_counter(cell, "row_target", (int64_t)plan->cells[i].row_target);
	}
	put_text(message, "label", plan->guests[guest].label);
	add_source(json_object_get(message, "job"), &plan->job_setup.tree);
	for (size_t i = 0; i < plan->load_count; i++)
		add_source(element(message, "loads", i), &plan->loads[i].setup.tree);
	for (size_t i = 0; i < plan->target_count; i++) {
		const size_t disk = disks_index_of(plan, i);

		if (disk != SIZE_MAX)
			put_text(element(message, "targets", i), "device", devices->items[disk]);
	}
	return message;
}

static int read_setup(struct setup *setup, const struct workload *work, const json_t *object,
		      struct error *err)
{
	const json_t *params = json_object_get(object, "params");
	const json_t *tree = json_object_get(object, "tree");

	setup->work = work;
	for (size_t i = 0; i < work->param_count; i++) {
		const struct param *param = &work->params[i];
		const char *text = get_text(params, param->name);

		if (param_restore(param, !*text && param->unrecorded ? param->unrecorded : text,
				  &setup->values[i], err))
			return fail_within(err, "%s.%s", work->name, param->name);
	}
	if (tree)
		setup->tree = (struct source){
			.kind = (enum source_kind)get_counter(tree, "kind"),
			.path = get_text(tree, "path"),
			.tree_size.entries = (uint64_t)get_counter(tree, "entries"),
			.tree_size.bytes = (uint64_t)get_counter(tree, "bytes"),
			.tree_size.disk_bytes = (uint64_t)get_counter(tree, "disk_bytes"),
		};
	return work->check ? work->check(setup->values, err) : 0;
}

static int read_workloads(struct plan *plan, const json_t *message, struct error *err)
{
	const json_t *object = json_object_get(message, "job");

	plan->job = job_find(get_text(object, "name"));
	if (!plan->job)
		return fail(err, "the plan names an unknown job");
	if (read_setup(&plan->job_setup, &plan->job->work, object, err))
		return -1;
	while ((object = element(message, "loads", plan->load_count))) {
		struct plan_load *chosen = ARRAY_PUSH(plan->loads, plan->load_count);

		chosen->load = load_find(get_text(object, "name"));
		if (!chosen->load)
			return fail(err, "the plan names an unknown load");
		if (read_setup(&chosen->setup, &chosen->load->work, object, err))
			return -1;
	}
	return 0;
}

static struct target_spec read_target(const json_t *object)
{
	const char *device = get_text(object, "device");

	/* Image or device, a guest sees a disk. */
	return (struct target_spec){
		.kind = *device ? TARGET_DEVICE : TARGET_MEMORY,
		.type = xstrdup(get_text(object, "type")),
		.mount_options = xstrdup(get_text(object, "mount_options")),
		.mkfs_options = xstrdup(get_text(object, "mkfs_options")),
		.path = xstrdup(device),
		.tag = xstrdup(get_text(object, "tag")),
		.before = get_text(object, "before"),
		.after = get_text(object, "after"),
		.size_bytes = (uint64_t)get_counter(object, "size_bytes"),
		.other = get_flag(object, "other"),
	};
}

int handover_read(struct plan *plan, const json_t *message, struct error *err)
{
	const json_t *target;
	const json_t *cell;

	*plan = (struct plan){
		.rounds = (uint32_t)get_counter(message, "rounds"),
		.seed = (uint32_t)get_counter(message, "seed"),
		.make_jobs = (uint32_t)get_counter(message, "make_jobs"),
		.head_start_ns = get_counter(message, "head_start_ns"),
		.timeout_ns = get_counter(message, "timeout_ns"),
		.remake = get_flag(message, "remake"),
		.fairness = get_flag(message, "fairness"),
		.monitors = get_flag(message, "monitors"),
		.probes = get_flag(message, "probes"),
		.steal_hidden = get_flag(message, "steal_hidden"),
		.in_guest = true,
	};
	if (*get_text(message, "label"))
		plan->label = xstrdup(get_text(message, "label"));
	while ((target = element(message, "targets", plan->target_count))) {
		struct target_spec *spec = ARRAY_PUSH(plan->targets, plan->target_count);

		*spec = read_target(target);
		if (*get_text(target, "disk") &&
		    disk_spec_parse(&spec->disk, get_text(target, "disk"), err))
			return -1;
	}
	if (cache_method_find(get_text(message, "cache"), &plan->cache, err) ||
	    read_workloads(plan, message, err))
		return -1;
	while ((cell = element(message, "cells", plan->cell_count)))
		*ARRAY_PUSH(plan->cells, plan->cell_count) = (struct plan_cell){
			.load = (size_t)get_counter(cell, "load"),
			.target = (size_t)get_counter(cell, "target"),
			.job_target = (size_t)get_counter(cell, "job_target"),
			.row_target = (size_t)get_counter(cell, "row_target"),
		};
	return 0;
}
