#include "harness/plan/handover.h"

#include <glib.h>

#include "kernels/jobs.h"
#include "lib/util/text.h"
#include "loads/loads.h"

#define INDEX(name) MEMBER(struct plan_cell, name, FIELD_INDEX)
static const struct field cell_members[] = {
	{ INDEX(load) },       { INDEX(target) }, { INDEX(job_target) },
	{ INDEX(row_target) }, { INDEX(job) },
};
static const struct schema cell_schema = SCHEMA_OF(struct plan_cell, cell_members);

/* write_setup() adds the rest: the workload's name, its values, and the parts of a mix. */
static const struct field setup_members[] = {
	{ MEMBER(struct setup, varied, FIELD_TEXT) },
	{ MEMBER(struct setup, baseline, FIELD_INDEX) },
	{ MEMBER(struct setup, once, FIELD_FLAG) },
	{ MEMBER(struct setup, tree.kind, FIELD_WHOLE) },
	{ MEMBER(struct setup, tree.path, FIELD_TEXT) },
	{ MEMBER(struct setup, tree.tree_size.entries, FIELD_SIZE) },
	{ MEMBER(struct setup, tree.tree_size.bytes, FIELD_SIZE) },
	{ MEMBER(struct setup, tree.tree_size.disk_bytes, FIELD_SIZE) },
};
static const struct schema setup_schema = SCHEMA_OF(struct setup, setup_members);

static const struct field guest_plan_members[] = {
	{ MEMBER(struct plan, settings, FIELD_OBJECT), .schema = &settings_schema },
	{ MEMBER(struct plan, label, FIELD_TEXT) },
	{ MEMBER_LIST_OF(struct plan, targets, target_count, target_schema) },
	{ MEMBER_LIST_OF(struct plan, cells, cell_count, cell_schema) },
};
static const struct schema guest_plan_schema = SCHEMA_OF(struct plan, guest_plan_members);

static void write_setup(const struct setup *setup, json_t *json)
{
	json_t *values = put_object(schema_write(&setup_schema, setup, json), "values");
	json_t *parts = put_array(json, "parts");

	put_text(json, "name", setup->work->name);
	put_flag(json, "is_job", !setup->load);
	for (size_t i = 0; i < setup->work->param_count; i++)
		put_text(values, setup->work->params[i].name, setup->values[i].text);
	for (size_t i = 0; i < CONTROLS; i++)
		put_text(json, control_params[i].name, setup->controls[i].text);
	for (size_t i = 0; i < setup->part_count; i++)
		json_array_append_new(parts, json_integer((json_int_t)setup->parts[i]));
}

json_t *handover_write(const struct plan *plan, size_t guest, const struct strv *devices)
{
	AUTO_FREE struct target_spec *targets =
		g_memdup2(plan->targets, plan->target_count * sizeof(*targets));
	struct plan seen = *plan;
	json_t *message = must(json_object());
	json_t *setups = put_array(message, "setups");

	/* Image or device, a guest sees a disk. */
	for (size_t i = 0; i < plan->target_count; i++) {
		if (plan_disk_of(plan, i) == SIZE_MAX)
			continue;
		targets[i].kind = TARGET_DEVICE;
		targets[i].path = devices->items[plan_disk_of(plan, i)];
	}
	seen.targets = targets;
	seen.label = plan->guests[guest].label;
	for (size_t i = 0; i < plan_setup_count(plan); i++)
		write_setup(plan_setup(plan, i), append_object(setups));
	return schema_write(&guest_plan_schema, &seen, message);
}

static int read_values(struct setup *setup, const json_t *json, struct error *err)
{
	const struct workload *work = setup->work;

	setup->tree.path = *setup->tree.path ? setup->tree.path : NULL;
	for (size_t i = 0; i < work->param_count; i++)
		if (param_restore(&work->params[i],
				  get_text(json_object_get(json, "values"), work->params[i].name),
				  &setup->values[i], err))
			return fail_within(err, "%s.%s", work->name, work->params[i].name);
	for (size_t i = 0; i < CONTROLS; i++) {
		const char *text = get_text(json, control_params[i].name);

		if (*text && param_restore(&control_params[i], text, &setup->controls[i], err))
			return fail_within(err, "%s.%s", work->name, control_params[i].name);
	}
	return work->check ? work->check(setup->values, err) : 0;
}

/* Adds the job, or the load, to the plan. */
static int read_setup(struct plan *plan, const json_t *json, struct error *err)
{
	const bool is_job = get_flag(json, "is_job");
	struct setup *setup = is_job ? ARRAY_PUSH(plan->jobs, plan->job_count) :
				       ARRAY_PUSH(plan->loads, plan->load_count);
	const char *name = get_text(json, "name");
	const json_t *part;
	size_t i;

	schema_read(&setup_schema, json, setup);
	json_array_foreach(json_object_get(json, "parts"), i, part)
		setup->parts[setup->part_count++] = (size_t)json_integer_value(part);
	if (is_job)
		plan->job = job_find(name);
	else if (setup->part_count)
		plan_join_parts(plan, setup);
	else
		setup->load = text_is(name, budget_baseline.work.name) ? &budget_baseline :
									 load_find(name);
	if (is_job ? !plan->job : !setup->load)
		return fail(err, "the plan names the unknown job or load %s", name);
	setup->work = is_job ? &plan->job->work : &setup->load->work;
	return read_values(setup, json, err);
}

int handover_read(struct plan *plan, const json_t *message, struct error *err)
{
	const json_t *setup;
	size_t i;

	schema_read(&guest_plan_schema, message, plan);
	plan->label = *plan->label ? plan->label : NULL;
	plan->in_guest = true;
	json_array_foreach(json_object_get(message, "setups"), i, setup)
		if (read_setup(plan, setup, err))
			return -1;
	return 0;
}
