#include "harness/plan/space.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "harness/sys/memory.h"
#include "harness/sys/mounts.h"
#include "harness/target/ageing.h"
#include "harness/target/fstype.h"
#include "lib/util/units.h"

/* Images leave this much of their disk free, for the results file and everyone else. */
#define RESERVE_PERCENT 5
#define LARGEST_RESERVE (2 * GIB)
/* A filesystem does not write over the same blocks each time. */
#define SPARSE_SPREAD 4

/* Variants that share their files count once. */
static void add_kept(const struct plan *plan, const struct setup *setup, bool with_scratch,
		     struct need *need)
{
	const struct space_need own = setup_space_need(plan, setup);

	if (plan_files_owner(plan, setup) != setup)
		return;
	need->bytes += own.kept_bytes + (with_scratch ? own.scratch_bytes : 0);
	need->files += own.files;
}

struct need space_needed(const struct plan *plan, size_t target)
{
	struct need need = { 0 };
	uint64_t job_scratch = 0;
	uint64_t largest_scratch = 0;
	struct churn churn;

	for (size_t i = 0; i < plan->job_count && plan_works_on(plan, plan->jobs, target); i++) {
		add_kept(plan, &plan->jobs[i], false, &need);
		job_scratch =
			max_u64(job_scratch, setup_space_need(plan, &plan->jobs[i]).scratch_bytes);
	}
	for (size_t i = 0; i < plan->load_count; i++) {
		const struct load_list loads = plan_loads_of(plan, i);
		uint64_t scratch = 0;

		if (!plan_works_on(plan, &plan->loads[i], target))
			continue;
		add_kept(plan, &plan->loads[i], plan->keep, &need);
		for (size_t k = 0; k < loads.count; k++)
			scratch += setup_space_need(plan, loads.items[k]).scratch_bytes;
		largest_scratch = max_u64(largest_scratch, scratch);
	}
	need.kept_bytes = need.bytes;
	churn = ageing_churn(&plan->targets[target], need.kept_bytes);
	need.bytes += churn.bytes + job_scratch + largest_scratch +
		      (plan->settings.probes ? PROBE_SPACE_BYTES : 0);
	need.bytes = max_u64(need.bytes, churn.peak_bytes);
	need.files += 2 * churn.peak_bytes / CHURN_BYTES_PER_FILE;
	return need;
}

int space_check(const struct plan *plan, size_t target, struct need room, struct error *err)
{
	const struct target_spec *spec = &plan->targets[target];
	const bool fresh = spec->kind != TARGET_DIRECTORY;
	const struct need need = space_needed(plan, target);

	if (need.bytes > room.bytes)
		error_set(err, "the run needs %s there and can have %s",
			  size_about(need.bytes).text, size_about(room.bytes).text);
	else if (need.files > room.files)
		error_set(err, "the run needs %" PRIu64 " inodes, and %" PRIu64 " are free",
			  need.files, room.files);
	else
		return 0;
	error_append(err, "; %s, or make the job or loads smaller with --set",
		     fresh ? "give a larger --size" : "free some");
	return fail_within(err, "not enough space in %s", fresh ? spec->type : spec->path);
}

uint64_t space_spare_memory(void)
{
	const int64_t available = memory_available_bytes();

	return available == UNKNOWN ? 0 : (uint64_t)available / 2;
}

struct need space_free(const char *path)
{
	const struct mount_facts mounted = mount_facts_of(path);
	struct need room = { .bytes = UINT64_MAX, .files = UINT64_MAX };
	struct statvfs st;

	if (statvfs(path, &st))
		return (struct need){ 0 };
	if (st.f_blocks || !mounted.in_memory)
		room.bytes = (uint64_t)st.f_bavail * st.f_frsize;
	/* A filesystem that makes inodes as it goes reports none. */
	if (st.f_files)
		room.files = st.f_favail;
	if (mounted.in_memory)
		room.bytes = min_u64(room.bytes, space_spare_memory());
	return room;
}

static bool on_one_filesystem(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev;
}

/* How many targets of this kind share their disk or memory at one time. */
static uint64_t living_together(const struct plan *plan, enum target_kind kind)
{
	uint64_t lasting = 0;
	uint64_t copies = 0;
	bool remade[2] = { false, false }; /* a written image is kept while a model has its turn */

	for (size_t i = 0; i < plan->target_count; i++) {
		if (plan->targets[i].kind != kind)
			continue;
		lasting += !plan_remakes(plan, i);
		copies += plan_restores(plan, i);
		remade[disk_spec_of(plan->targets[i].disk)->kind == DISK_MODEL] |=
			plan_remakes(plan, i);
	}
	if (kind == TARGET_IMAGE && plan->guest_count)
		return (plan_disk_count(plan) + copies - (plan_device(plan) != NULL)) *
		       plan->guest_count;
	return lasting + copies + remade[0] + remade[1];
}

/* What the directory targets, but for `except`, need of the filesystem that holds `path`. */
static uint64_t needed_by_directories(const struct plan *plan, const char *path, size_t except)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < plan->target_count; i++)
		if (i != except && plan->targets[i].kind == TARGET_DIRECTORY &&
		    on_one_filesystem(plan->targets[i].path, path))
			bytes += space_needed(plan, i).bytes;
	return bytes;
}

static uint64_t left_of(uint64_t bytes, uint64_t taken)
{
	return bytes - min_u64(bytes, taken);
}

uint64_t space_largest_size(const struct plan *plan, size_t target)
{
	const enum target_kind kind = plan->targets[target].kind;
	const char *path = plan->targets[target].path;
	uint64_t bytes = plan->guest_count ? plan->guest_memory_bytes / 2 : space_spare_memory();

	if (kind == TARGET_IMAGE) {
		bytes = space_free(path).bytes;
		bytes -= min_u64(bytes / 100 * RESERVE_PERCENT, LARGEST_RESERVE);
		bytes = left_of(bytes, needed_by_directories(plan, path, target));
	}
	return bytes / max_u64(living_together(plan, kind), 1);
}

uint64_t space_room(const struct plan *plan, size_t target)
{
	const struct target_spec *spec = &plan->targets[target];
	uint64_t size = spec->size_bytes;

	if (spec->kind == TARGET_DIRECTORY)
		return left_of(space_free(spec->path).bytes,
			       needed_by_directories(plan, spec->path, target));
	/* A tmpfs takes only what it holds, so its size may be more than there is memory for. */
	if (!size || (spec->kind == TARGET_MEMORY && size > space_largest_size(plan, target)))
		size = space_largest_size(plan, target);
	return fstype_usable_bytes(spec->type, size);
}

uint64_t space_of_image(const struct plan *plan, size_t target)
{
	const struct target_spec *spec = &plan->targets[target];
	const uint64_t written = SPARSE_SPREAD * space_needed(plan, target).bytes + GIB;

	return disk_spec_of(spec->disk)->kind == DISK_MODEL ? min_u64(spec->size_bytes, written) :
							      spec->size_bytes;
}

uint64_t space_taken_in_workdir(const struct plan *plan)
{
	uint64_t size = 0;

	for (size_t i = 0; i < plan->target_count; i++)
		if (plan->targets[i].kind == TARGET_IMAGE)
			size = max_u64(size, space_of_image(plan, i));
	return size * living_together(plan, TARGET_IMAGE) * max_u64(plan->settings.parallel, 1) +
	       needed_by_directories(plan, plan->workdir, SIZE_MAX);
}

uint64_t space_of_decompressed(const struct plan *plan)
{
	AUTO_STRV struct strv paths = { 0 };
	uint64_t bytes = 0;

	for (size_t i = 0; plan->stage && i < plan_setup_count(plan); i++) {
		const struct source *tree = &plan_setup(plan, i)->tree;

		if (!tree->compressed || !tree->tree_size.entries || strv_has(&paths, tree->path))
			continue;
		strv_add(&paths, tree->path);
		bytes += tree_size_tar_bytes(&tree->tree_size);
	}
	return bytes;
}
