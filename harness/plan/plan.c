#include "harness/plan/plan.h"

#include <stdlib.h>

#include "lib/util/clock.h"
#include "lib/util/text.h"

static bool are_alike(const struct target_spec *a, const struct target_spec *b)
{
	return a->kind == b->kind && a->other == b->other && a->loads_only == b->loads_only &&
	       text_is(a->type, b->type) && text_is(a->path, b->path) &&
	       text_is(a->mount_options, b->mount_options) &&
	       text_is(a->mkfs_options, b->mkfs_options) && text_is(a->tag, b->tag) &&
	       text_is(a->disk, b->disk);
}

void plan_add_target(struct plan *plan, struct target_spec spec)
{
	schema_intern_texts(&target_schema, &spec);
	spec.copy = 1;
	for (size_t i = 0; i < plan->target_count; i++)
		spec.copy += are_alike(&plan->targets[i], &spec);
	*ARRAY_PUSH(plan->targets, plan->target_count) = spec;
}

bool plan_has_goal(const struct plan *plan)
{
	return plan->settings.until > 0;
}

bool plan_round_has(const struct plan *plan, uint32_t round, size_t cell)
{
	return round == plan->settings.rounds || !plan->loads[plan->cells[cell].load].once;
}

uint64_t plan_sample_count(const struct plan *plan)
{
	uint64_t count = 0;

	for (size_t i = 0; i < plan->cell_count; i++)
		count += plan->loads[plan->cells[i].load].once ? 1 : plan->settings.rounds;
	return count * plan_kernel_count(plan);
}

size_t plan_kernel_count(const struct plan *plan)
{
	return plan->guest_count ? plan->guest_count : 1;
}

uint32_t plan_cpus(const struct plan *plan)
{
	return plan->settings.cpus ? plan->settings.cpus : topology_usable_cpus();
}

const char *plan_device(const struct plan *plan)
{
	for (size_t i = 0; i < plan->target_count && !plan->in_guest; i++)
		if (plan->targets[i].kind == TARGET_DEVICE)
			return plan->targets[i].path;
	return NULL;
}

size_t plan_setup_count(const struct plan *plan)
{
	return 1 + plan->load_count;
}

struct setup *plan_setup(struct plan *plan, size_t index)
{
	return index ? &plan->loads[index - 1].setup : &plan->job_setup;
}

size_t plan_baseline_of(const struct plan *plan, size_t cell)
{
	size_t baseline = 0;

	while (plan->cells[baseline].load ||
	       plan->cells[baseline].target != plan->cells[cell].job_target)
		baseline++;
	return baseline;
}

bool plan_has_load_on(const struct plan *plan, size_t load, size_t target)
{
	const struct target_spec *spec = &plan->targets[target];

	if (plan->loads[load].own_target)
		return target == plan->loads[load].own_target;
	return !spec->loads_only && (load == 0 || !spec->other);
}

uint64_t plan_memory_bound(const struct plan *plan, size_t load)
{
	struct plan_load *chosen = &plan->loads[load];

	return chosen->load->needs_memory_bound ? setup_value(&chosen->setup, PARAM_SIZE)->integer :
						  0;
}

char *plan_kept_path(const char *directory, const char *load_name)
{
	return xprintf("%s/" KEPT_PREFIX "%s", directory, load_name);
}

bool plan_remakes(const struct plan *plan, size_t target)
{
	return plan->settings.remake && plan->targets[target].kind != TARGET_DIRECTORY &&
	       !plan->targets[target].other;
}

static bool has_disk(const struct plan *plan, size_t target)
{
	return plan->targets[target].kind == TARGET_IMAGE ||
	       plan->targets[target].kind == TARGET_DEVICE;
}

/* Targets that are remade exist one at a time, so one disk of each kind serves them all. */
static size_t first_sharing(const struct plan *plan, size_t target)
{
	for (size_t i = 0; i < target && plan_remakes(plan, target); i++)
		if (has_disk(plan, i) && plan_remakes(plan, i) &&
		    text_is(plan->targets[i].disk, plan->targets[target].disk))
			return i;
	return target;
}

static size_t disks_before(const struct plan *plan, size_t end)
{
	size_t count = 0;

	for (size_t i = 0; i < end; i++)
		count += has_disk(plan, i) && first_sharing(plan, i) == i;
	return count;
}

size_t plan_disk_of(const struct plan *plan, size_t target)
{
	return has_disk(plan, target) ? disks_before(plan, first_sharing(plan, target)) : SIZE_MAX;
}

size_t plan_disk_count(const struct plan *plan)
{
	return disks_before(plan, plan->target_count);
}

int64_t plan_deadline_ns(const struct plan *plan)
{
	return plan->settings.timeout_ns == UNKNOWN ? NO_DEADLINE :
						      now_ns() + plan->settings.timeout_ns;
}

int setup_init(struct setup *setup, const struct workload *work, struct error *err)
{
	setup->work = work;
	for (size_t i = 0; i < work->param_count; i++)
		if (param_parse(&work->params[i], work->params[i].preset, &setup->values[i], err))
			return -1;
	return 0;
}

void setup_free(struct setup *setup)
{
	for (size_t i = 0; i < MAX_PARAMS; i++)
		free(setup->values[i].text);
}

struct param_value *setup_value(struct setup *setup, enum param_type type)
{
	for (size_t i = 0; i < setup->work->param_count; i++)
		if (setup->work->params[i].type == type)
			return &setup->values[i];
	return NULL;
}

struct workspace setup_workspace(const struct plan *plan, const struct setup *setup)
{
	return (struct workspace){
		.values = setup->values,
		.tree = &setup->tree,
		.seed = plan->settings.seed,
		.make_jobs = plan->settings.make_jobs,
	};
}

const struct reduction *setup_reduction(const struct setup *setup)
{
	return setup->work->reduction ? setup->work->reduction(setup->values) : NULL;
}

struct space_need setup_space_need(const struct plan *plan, const struct setup *setup)
{
	const struct workspace space = setup_workspace(plan, setup);

	return setup->work->space_need ? setup->work->space_need(&space) : (struct space_need){ 0 };
}

static void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan_setup_count(plan); i++)
		setup_free(plan_setup(plan, i));
	for (size_t i = 0; i < plan->guest_count; i++)
		guest_kernel_free(&plan->guests[i]);
	free(plan->guests);
	free(plan->loads);
	free(plan->targets);
	free(plan->cells);
	free(plan->label);
	free(plan->workdir);
	strv_free(&plan->notes);
	strv_free(&plan->command);
	*plan = (struct plan){ 0 };
}

void plans_free(struct plans *plans)
{
	for (size_t i = 0; i < plans->count; i++)
		plan_free(&plans->items[i]);
	free(plans->items);
}
