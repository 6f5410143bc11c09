/* The last part of planning: replaces every "auto" and "ram", sizes the images, checks space. */
#include "harness/plan/stages.h"

#include <stdlib.h>
#include <unistd.h>

#include "harness/disk/timing.h"
#include "harness/plan/space.h"
#include "harness/sys/memory.h"
#include "harness/sys/mounts.h"
#include "harness/target/ageing.h"
#include "harness/target/fstype.h"
#include "lib/fs/pagecache.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define MOST_HALVINGS_OF_AUTO 6
#define MOST_HALVINGS 16
#define SMALLEST_DEFAULT_IMAGE GIB
/* For each second of a job, a pass gets what a slow disk extracts and removes in half of one. */
#define PASS_BYTES_PER_JOB_S (16 * MIB)
#define MODEL_RATE_PER_PASS_RATE 16
#define SMALLEST_PASS (4 * MIB)
#define PASS_FOR_UNKNOWN_JOB (8 * MIB)

/* A size that the plan may choose, and the most that it would like. */
struct flexible {
	struct param_value *value;
	uint64_t roomy_bytes;
	const char *owner; /* the workload, if the user is to be told that it got less */
};

struct flexibles {
	struct flexible *items;
	size_t count;
};

/* The memory of the kernel that will take the samples. */
static int64_t memory_bytes_of(const struct plan *plan)
{
	return plan->guest_count ? (int64_t)plan->guest_memory_bytes : memory_total_bytes();
}

/* A guest boots with the usual vm.dirty_ratio, 20. */
static int64_t dirty_limit_of(const struct plan *plan)
{
	return plan->guest_count ? memory_bytes_of(plan) / 5 : memory_dirty_limit_bytes();
}

static uint64_t roomy_size(const struct plan *plan, const struct field *param, uint64_t memory)
{
	return plan->guest_count && (param->flags & FILLS_GUEST) ?
		       memory :
		       min_u64(param->roomy_bytes, memory);
}

/* The size follows from built-in figures alone, so it is the same for all targets and runs. */
uint64_t sizing_most_for_job(const struct plan *plan, const struct setup *setup,
			     uint64_t if_unknown)
{
	const struct effort effort = setup_effort(plan, plan->jobs);
	const uint64_t cpus =
		effort.parallel ? min_u64(plan_cpus(plan), plan->settings.make_jobs) : 1;
	uint64_t rate = PASS_BYTES_PER_JOB_S;
	uint64_t bytes = SMALLEST_PASS;

	if (!setup->load || !setup->load->sized_to_job)
		return UINT64_MAX;
	if (effort.cpu_s <= 0)
		return if_unknown;
	for (size_t i = 0; i < plan->target_count; i++) {
		const struct disk_spec *disk = disk_spec_of(plan->targets[i].disk);

		if (disk->kind == DISK_MODEL)
			rate = min_u64(rate, disk_model_read_rate(&disk->model) /
						     MODEL_RATE_PER_PASS_RATE);
	}
	while (2 * (double)bytes <= effort.cpu_s / (double)cpus * (double)rate)
		bytes *= 2;
	return bytes;
}

static void find_flexible(struct plan *plan, struct flexibles *found)
{
	const uint64_t memory = round_up((uint64_t)memory_bytes_of(plan), MIB);

	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		struct setup *setup = plan_setup(plan, i);
		const uint64_t most = sizing_most_for_job(plan, setup, PASS_FOR_UNKNOWN_JOB);

		for (size_t k = 0; k < setup->work->param_count; k++) {
			const struct field *param = &setup->work->params[k];
			struct param_value *value = &setup->values[k];

			if (param->role != PARAM_SIZE)
				continue;
			if (text_is(value->text, SIZE_RAM))
				*value = value_of_size(memory);
			else if (text_is(value->text, SIZE_RAM_OR_LESS))
				*ARRAY_PUSH(found->items, found->count) =
					(struct flexible){ value, memory, setup->work->name };
			else if (param_is_auto(value))
				*ARRAY_PUSH(found->items, found->count) = (struct flexible){
					value, min_u64(roomy_size(plan, param, memory), most), NULL
				};
		}
	}
}

static void apply_sizes(struct plan *plan, const struct flexibles *sizes, uint32_t halvings)
{
	for (size_t i = 0; i < sizes->count; i++)
		*sizes->items[i].value = value_of_size(round_up(
			sizes->items[i].roomy_bytes >>
				(sizes->items[i].owner ? halvings :
							 min_u64(halvings, MOST_HALVINGS_OF_AUTO)),
			MIB));
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		struct setup *setup = plan_setup(plan, i);

		if (setup->tree.kind == SOURCE_GENERATED)
			setup->tree = source_generated(setup_value(setup, PARAM_SIZE)->integer);
	}
}

/* The flexible sizes may take half of the room that the fixed needs leave, on every target. */
static void fit_sizes(struct plan *plan, const struct flexibles *sizes)
{
	AUTO_FREE uint64_t *budgets = xcalloc(plan->target_count, sizeof(*budgets));

	apply_sizes(plan, sizes, MOST_HALVINGS);
	for (size_t i = 0; i < plan->target_count; i++)
		budgets[i] = space_needed(plan, i).bytes / 2 + space_room(plan, i) / 2;
	for (uint32_t halvings = 0; halvings <= MOST_HALVINGS; halvings++) {
		bool fits = true;

		apply_sizes(plan, sizes, halvings);
		for (size_t i = 0; i < plan->target_count; i++)
			fits = fits && space_needed(plan, i).bytes <= budgets[i] &&
			       space_needed(plan, i).bytes <= space_room(plan, i);
		if (fits)
			return;
	}
}

static uint64_t round_step(uint64_t bytes)
{
	return bytes > GIB ? GIB : 64 * MIB;
}

static bool takes_common_size(const struct target_spec *spec)
{
	return (spec->kind == TARGET_IMAGE || spec->kind == TARGET_MEMORY) && !spec->size_bytes;
}

/* The churn takes a share of the size, and the workloads must fit beside it. */
static uint64_t size_for_ageing(struct plan *plan, size_t target, uint64_t size, uint64_t largest)
{
	struct target_spec *spec = &plan->targets[target];

	for (spec->size_bytes = size; ageing_passes(spec); spec->size_bytes = size) {
		const struct need need = space_needed(plan, target);

		if (size + GIB > largest || (fstype_size_for(spec->type, need.bytes) <= size &&
					     !ageing_is_crowded_out(spec, need.kept_bytes)))
			break;
		size += GIB;
	}
	spec->size_bytes = 0;
	return size;
}

/* Ageing takes longer with the size, and fills the filesystem anyway. */
static uint64_t size_for_full_speed(const struct plan *plan)
{
	uint64_t size = 0;

	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];

		if (ageing_passes(spec))
			return 0;
		if (takes_common_size(spec))
			size = max_u64(size, fstype_find(spec->type).full_speed_bytes);
	}
	return size;
}

static void choose_common_size(struct plan *plan)
{
	const uint64_t full_speed = size_for_full_speed(plan);
	uint64_t half_full = 0;
	uint64_t least = 0;
	uint64_t largest = UINT64_MAX;
	uint64_t size;

	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];
		const uint64_t need = space_needed(plan, i).bytes;

		if (!takes_common_size(spec))
			continue;
		least = max_u64(least, fstype_size_for(spec->type, need));
		least = max_u64(least, space_needed(plan, i).files *
					       fstype_find(spec->type).bytes_per_inode);
		half_full = max_u64(half_full, 2 * (need + fstype_find(spec->type).overhead_bytes));
		if (spec->kind == TARGET_IMAGE)
			largest = min_u64(largest, space_largest_size(plan, i));
	}
	size = max_u64(max_u64(half_full, least), max_u64(full_speed, SMALLEST_DEFAULT_IMAGE));
	size = round_up(size, round_step(size));
	if (size > largest)
		size = max_u64(largest - largest % round_step(largest), round_up(least, MIB));
	for (size_t i = 0; i < plan->target_count; i++)
		if (takes_common_size(&plan->targets[i]))
			size = size_for_ageing(plan, i, size, largest);
	if (size < half_full)
		strv_addf(&plan->notes,
			  "The images may be more than half full: there was room for %s each, not "
			  "%s.",
			  size_about(size).text, size_about(half_full).text);
	if (size < full_speed)
		strv_addf(&plan->notes,
			  "A small btrfs is slow: there was room for %s each, not %s.",
			  size_about(size).text, size_about(full_speed).text);
	for (size_t i = 0; i < plan->target_count; i++)
		if (takes_common_size(&plan->targets[i]))
			plan->targets[i].size_bytes = size;
}

static int check_filesystem(const struct plan *plan, size_t target, struct error *err)
{
	const struct target_spec *spec = &plan->targets[target];
	const uint64_t need = space_needed(plan, target).bytes;
	const uint64_t least = fstype_size_for(spec->type, need);
	const struct disk_spec *disk = disk_spec_of(spec->disk);
	const uint64_t disk_bytes = disk->model.capacity_bytes - disk->model.offset_bytes;

	if (ageing_is_crowded_out(spec, space_needed(plan, target).kept_bytes))
		return fail(err,
			    KEY_AGE
			    ": the job's and the loads' own files take %s of %s, which leaves too "
			    "little to churn; give a larger --size or fs.fullness",
			    size_about(space_needed(plan, target).kept_bytes).text,
			    size_about(spec->size_bytes).text);
	if (spec->size_bytes < least && ageing_passes(spec))
		return fail(err,
			    "not enough space: an aged %s of %s has no room for this run; give a "
			    "larger --size or a lower fs.fullness",
			    spec->type, size_about(spec->size_bytes).text);
	if (spec->size_bytes < least)
		return fail(err,
			    "not enough space: this run needs %s of at least %s, and %s is %s; "
			    "give more with --size, or make the job or loads smaller with --set",
			    spec->type, size_exact(round_up(least, MIB)).text,
			    spec->kind == TARGET_DEVICE ? spec->path : "its size",
			    size_about(spec->size_bytes).text);
	if (disk->kind == DISK_MODEL &&
	    disk->model.offset_bytes + spec->size_bytes > disk->model.capacity_bytes)
		return fail(err, "--disk %s has room for a filesystem of %s, and this one has %s",
			    spec->disk, size_about(disk_bytes).text,
			    size_about(spec->size_bytes).text);
	if (spec->kind == TARGET_IMAGE &&
	    space_of_image(plan, target) > space_largest_size(plan, target))
		return fail(err,
			    "not enough space in %s: each image needs %s and can have %s; "
			    "choose another --workdir or --size, or make the loads smaller "
			    "with --set%s",
			    spec->path, size_about(space_of_image(plan, target)).text,
			    size_about(space_largest_size(plan, target)).text,
			    plan->settings.remake || plan->target_count == 1 ?
				    "" :
				    ", or give --remake, which keeps one image at a time");
	if (spec->kind == TARGET_MEMORY && need > space_room(plan, target))
		return fail(err,
			    "not enough space: %s would hold %s, and may have %s of memory; "
			    "make the job or loads smaller with --set",
			    spec->type, size_about(need).text,
			    size_about(space_room(plan, target)).text);
	return 0;
}

enum sync_mode sizing_sync(enum device_use use, uint64_t pass_bytes, int64_t memory_bytes,
			   int64_t dirty_limit_bytes)
{
	if (memory_bytes != UNKNOWN && pass_bytes >= (uint64_t)memory_bytes)
		return SYNC_NONE;
	/* At twice the limit, half of each pass is written out before the next can discard it. */
	if (use == DEVICE_WRITTEN && dirty_limit_bytes != UNKNOWN &&
	    pass_bytes >= 2 * (uint64_t)dirty_limit_bytes)
		return SYNC_NONE;
	return SYNC_RANGE;
}

/* A directory of the load's where this mode's calls would succeed and do nothing, or NULL. */
static const char *ignores_sync(const struct plan *plan, const struct setup *load, uint64_t mode)
{
	const bool reads = load->load->device_use == DEVICE_READ;

	for (size_t i = 0; i < plan->target_count; i++) {
		const char *path = plan->targets[i].path;

		if (plan->targets[i].kind == TARGET_DIRECTORY && plan_works_on(plan, load, i) &&
		    (reads ? mode != SYNC_NONE && !pagecache_holds_files(path) :
			     mode == SYNC_RANGE && !pagecache_syncs_ranges(path)))
			return path;
	}
	return NULL;
}

static int choose_sync(struct plan *plan, struct setup *load, struct error *err)
{
	struct param_value *sync = setup_value(load, PARAM_SYNC);
	const char *name = load->work->name;
	const enum device_use use = load->load->device_use;
	const bool given = sync && !param_is_auto(sync);
	const char *path;

	if (!sync)
		return 0;
	/* A capped load may take longer than the job to fill the cache. */
	if (!given && load->controls[CONTROL_RATE].text)
		param_set_sync(sync, SYNC_RANGE);
	else if (!given)
		param_set_sync(sync, sizing_sync(use, setup_space_need(plan, load).pass_bytes,
						 memory_bytes_of(plan), dirty_limit_of(plan)));
	path = ignores_sync(plan, load, sync->integer);
	if (!path)
		return 0;
	if (given)
		return fail(err, "%s.sync=%s does nothing on the filesystem of %s; leave it out",
			    name, sync->text, path);
	param_set_sync(sync, use == DEVICE_READ ? SYNC_NONE : SYNC_PASS);
	strv_addf(&plan->notes,
		  "%s has sync=%s, since a target's filesystem would ignore sync=range.", name,
		  sync->text);
	return 0;
}

/* Staging saves time only, so it is done where it is worth it and there is room to spare. */
static void choose_staging(struct plan *plan)
{
	size_t readers = 0;

	for (size_t i = 0; i < plan_setup_count(plan); i++)
		readers += plan_setup(plan, i)->tree.compressed;
	readers *= plan->target_count * (plan->settings.remake ? plan->settings.rounds : 1);
	/* A guest decompresses far more slowly than the host. */
	plan->stage = readers > (plan->guest_count ? 0 : 1) &&
		      !(plan->guest_count && mounts_hidden_in_guests(plan->workdir)) &&
		      access(plan->workdir, W_OK) == 0;
	if (space_taken_in_workdir(plan) + space_of_decompressed(plan) + 256 * MIB >=
	    space_free(plan->workdir).bytes)
		plan->stage = false;
}

int sizing_settle(struct plan *plan, struct error *err)
{
	struct flexibles sizes = { 0 };

	if (memory_bytes_of(plan) <= 0)
		return fail(err, "cannot read the size of memory; is /proc mounted?");
	find_flexible(plan, &sizes);
	fit_sizes(plan, &sizes);
	for (const struct flexible *size = sizes.items; size < sizes.items + sizes.count; size++)
		if (size->owner && size->value->integer < size->roomy_bytes)
			strv_addf(&plan->notes,
				  "%s has room for %s only, not for the %s of memory.", size->owner,
				  size_about(size->value->integer).text,
				  size_about(size->roomy_bytes).text);
	free(sizes.items);
	choose_common_size(plan);
	for (size_t i = 0; i < plan->target_count; i++) {
		const struct need room = { space_room(plan, i),
					   .files = space_free(plan->targets[i].path).files };

		if (plan->targets[i].kind == TARGET_DIRECTORY ? space_check(plan, i, room, err) :
								check_filesystem(plan, i, err))
			return -1;
	}
	for (size_t i = 0; i < plan->load_count; i++)
		if (choose_sync(plan, &plan->loads[i], err))
			return -1;
	choose_staging(plan);
	return 0;
}
