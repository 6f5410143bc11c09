#include "harness/plan/plan.h"

#include <stdlib.h>

#include "harness/target/ageing.h"
#include "lib/util/text.h"

const struct field control_params[CONTROLS] = {
	[CONTROL_NICE] = { .name = "nice",
			   .type = FIELD_WHOLE,
			   .min = -20,
			   .max = 19,
			   .help = "its priority for the CPU" },
	[CONTROL_IONICE] = { .name = "ionice",
			     .type = FIELD_TEXT,
			     .help = "its priority for I/O: idle, best-effort[:0-7] or "
				     "realtime[:0-7]" },
	[CONTROL_IO_MAX] = { .name = "io_max",
			     .type = FIELD_SIZE,
			     .min = 4096,
			     .max = 0x1p40,
			     .help = "its cgroup's limit on the bytes read, and written, each "
				     "second" },
	[CONTROL_IO_WEIGHT] = { .name = "io_weight",
				.type = FIELD_WHOLE,
				.min = 1,
				.max = 1000,
				.help = "its cgroup's share of the disk; the usual one is 100" },
	[CONTROL_IO_LATENCY] = { .name = "io_latency",
				 .type = FIELD_DURATION,
				 .min = 1e-6,
				 .max = 60,
				 .help = "its cgroup's latency target, for which the others are "
					 "throttled" },
	[CONTROL_WORKERS] = { .name = "workers",
			      .type = FIELD_WHOLE,
			      .min = 1,
			      .max = 64,
			      .help = "copies of a load" },
	[CONTROL_RATE] = { .name = "rate",
			   .type = FIELD_SIZE,
			   .min = 1,
			   .max = 0x1p40,
			   .help = "a cap on the bytes, or operations, of all of them each "
				   "second" },
};

static bool are_alike(const struct target_spec *a, const struct target_spec *b)
{
	return a->kind == b->kind && a->other == b->other && a->loads_only == b->loads_only &&
	       text_is(a->type, b->type) && text_is(a->path, b->path) &&
	       text_is(a->mount_options, b->mount_options) &&
	       text_is(a->mkfs_options, b->mkfs_options) && text_is(a->tag, b->tag) &&
	       text_is(a->disk, b->disk) && text_is(a->settings, b->settings);
}

void plan_add_target(struct plan *plan, struct target_spec spec)
{
	schema_intern_texts(&target_schema, &spec);
	spec.copy = 1;
	for (size_t i = 0; i < plan->target_count; i++)
		spec.copy += are_alike(&plan->targets[i], &spec);
	*ARRAY_PUSH(plan->targets, plan->target_count) = spec;
}

bool plan_is_virtual(const struct plan *plan)
{
	return plan->settings.clock == CLOCK_VIRTUAL;
}

bool plan_adds_rounds(const struct plan *plan)
{
	return plan->settings.until > 0 || plan->settings.threshold > 0;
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
	return plan->job_count + plan->load_count;
}

struct setup *plan_setup(const struct plan *plan, size_t index)
{
	return index < plan->job_count ? &plan->jobs[index] : &plan->loads[index - plan->job_count];
}

static bool have_same_files(const struct setup *a, const struct setup *b)
{
	for (size_t i = 0; a->work == b->work && i < a->work->param_count; i++)
		if (a->work->params[i].role != PARAM_SYNC &&
		    !text_is(a->values[i].text, b->values[i].text))
			return false;
	return a->work == b->work && setup_workers(a) == setup_workers(b);
}

static size_t owner_index(const struct plan *plan, const struct setup *setup)
{
	size_t index = 0;

	while (!have_same_files(plan_setup(plan, index), setup))
		index++;
	return index;
}

const struct setup *plan_files_owner(const struct plan *plan, const struct setup *setup)
{
	return plan_setup(plan, owner_index(plan, setup));
}

const char *plan_files_name(const struct plan *plan, const struct setup *setup)
{
	/* The names have one length, since a compiler writes its paths into what it makes. */
	return *setup->varied || setup->work == &budget_baseline.work ?
		       intern_printf("%s.%03zu", setup->work->name, owner_index(plan, setup)) :
		       setup->work->name;
}

static void add_traits(struct load *mix, const struct load *part)
{
	mix->work.run = mix->work.run ? mix->work.run : part->work.run;
	mix->device_use = mix->device_use ? mix->device_use : part->device_use;
	mix->works_at_top |= part->works_at_top;
	mix->opaque |= part->opaque;
	mix->uncounted |= part->uncounted;
	mix->announces |= part->announces;
	mix->keeps_cache |= part->keeps_cache;
	mix->needs_memory_bound |= part->needs_memory_bound;
}

void plan_join_parts(const struct plan *plan, struct setup *mix)
{
	AUTO_STRV struct strv names = { 0 };
	AUTO_STRV struct strv varied = { 0 };

	mix->load = mix->mix = xcalloc(1, sizeof(*mix->mix));
	mix->work = &mix->load->work;
	for (size_t i = 0; i < mix->part_count; i++) {
		const struct setup *part = &plan->loads[mix->parts[i]];

		add_traits(mix->mix, part->load);
		mix->own_target = part->own_target;
		mix->job_target = mix->job_target ?: part->job_target;
		strv_add(&names, part->work->name);
		if (*part->varied)
			strv_add(&varied, part->varied);
	}
	mix->mix->work.name = intern_join(&names, "+");
	mix->varied = intern_join(&varied, ", ");
}

struct load_list plan_loads_of(const struct plan *plan, size_t load)
{
	struct setup *chosen = &plan->loads[load];
	struct load_list list = { { chosen }, chosen->part_count ? chosen->part_count : 1 };

	for (size_t i = 0; i < chosen->part_count; i++)
		list.items[i] = &plan->loads[chosen->parts[i]];
	return list;
}

char *plan_cell_varied(const struct plan *plan, const struct plan_cell *cell)
{
	const char *job = plan->jobs[cell->job].varied;
	const char *load = plan->loads[cell->load].varied;

	return xprintf("%s%s%s", job, *job && *load ? ", " : "", load);
}

static const struct field budget_params[] = { { .name = "budget", .role = PARAM_SIZE } };

const struct load budget_baseline = {
	.work = { .name = "mem_baseline", WORKLOAD_PARAMS(budget_params) },
	.needs_memory_bound = true,
};

bool plan_is_baseline(const struct plan *plan, size_t load)
{
	return plan->loads[load].baseline == load;
}

bool plan_is_command(const struct plan *plan, const struct setup *setup)
{
	return setup->load ? setup->load->works_at_top : plan->job->works_at_top;
}

size_t plan_baseline_of(const struct plan *plan, size_t cell)
{
	size_t baseline = 0;

	while (plan->cells[baseline].load != plan->loads[plan->cells[cell].load].baseline ||
	       plan->cells[baseline].job != plan->cells[cell].job ||
	       plan->cells[baseline].target != plan->cells[cell].job_target)
		baseline++;
	return baseline;
}

bool plan_works_on(const struct plan *plan, const struct setup *setup, size_t target)
{
	if (setup->own_target)
		return target == setup->own_target;
	return !target_is_second(&plan->targets[target]) ||
	       (!setup->load && plan->targets[target].other);
}

uint64_t plan_memory_bound(const struct plan *plan, size_t load)
{
	const struct load_list loads = plan_loads_of(plan, load);

	for (size_t i = 0; i < loads.count; i++)
		if (loads.items[i]->load->needs_memory_bound)
			return setup_value(loads.items[i], PARAM_SIZE)->integer;
	return 0;
}

char *plan_kept_path(const char *directory, const char *load_name)
{
	return xprintf("%s/" KEPT_PREFIX "%s", directory, load_name);
}

bool plan_restores(const struct plan *plan, size_t target)
{
	return plan->settings.remake && *plan->targets[target].disk &&
	       ageing_passes(&plan->targets[target]);
}

bool plan_remakes(const struct plan *plan, size_t target)
{
	return plan->settings.remake && !plan_restores(plan, target) &&
	       plan->targets[target].kind != TARGET_DIRECTORY && !plan->targets[target].other;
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

int setup_init(struct setup *setup, const struct workload *work, struct error *err)
{
	setup->work = work;
	setup->varied = "";
	for (size_t i = 0; i < work->param_count; i++)
		if (param_parse(&work->params[i], work->params[i].preset, &setup->values[i], err))
			return -1;
	return 0;
}

struct param_value *setup_value(struct setup *setup, enum param_role role)
{
	for (size_t i = 0; i < setup->work->param_count; i++)
		if (setup->work->params[i].role == role)
			return &setup->values[i];
	return NULL;
}

uint32_t setup_workers(const struct setup *setup)
{
	return (uint32_t)max_u64(setup->controls[CONTROL_WORKERS].integer, 1);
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

struct effort setup_effort(const struct plan *plan, const struct setup *job)
{
	const struct workspace space = setup_workspace(plan, job);

	return plan->job->effort ? plan->job->effort(&space) : (struct effort){ 0 };
}

struct space_need setup_space_need(const struct plan *plan, const struct setup *setup)
{
	const struct workspace space = setup_workspace(plan, setup);
	struct space_need need = { 0 };

	if (setup->work->space_need)
		need = setup->work->space_need(&space);
	need.kept_bytes *= setup_workers(setup);
	need.scratch_bytes *= setup_workers(setup);
	need.files *= setup_workers(setup);
	return need;
}

static void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->load_count; i++)
		free(plan->loads[i].mix);
	free(plan->jobs);
	strv_free(&plan->varied_keys);
	free(plan->guests);
	free(plan->loads);
	free(plan->targets);
	free(plan->cells);
	strv_free(&plan->notes);
	strv_free(&plan->command);
}

void plans_free(struct plans *plans)
{
	for (size_t i = 0; i < plans->count; i++)
		plan_free(&plans->items[i]);
	free(plans->items);
}
