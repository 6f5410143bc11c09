/*
 * kernel: a real Linux build, with source and objects on the target. The tree is configured and
 * "make prepare" is run once; every sample starts from a copy of that object directory.
 * A tree that is taken as it is gets "make clean" before every sample instead.
 */
#include <unistd.h>

#include "kernels/jobs.h"
#include "kernels/kernel/build.h"
#include "kernels/kernel/settings.h"
#include "lib/fs/file.h"
#include "lib/util/units.h"
#include "lib/workload/invocation.h"

/* The room that the configured directory takes. */
#define SPARE_BYTES (32 * MIB)

/* Linux 6.1 with tinyconfig. Folders differ tenfold: init/ takes 3 s of CPU, and mm/ 40 s. */
#define OBJECT_S 0.6
#define FOLDER_S 10.0
#define WHOLE_S 266.0
#define CHECK_S 1.4 /* Kbuild's look at what is up to date */

static struct space_need space_need(const struct workspace *space)
{
	const struct tree_size *tree = &space->tree->tree_size;
	const uint64_t most = space->values[KERNEL_SPACE].integer;
	const uint64_t by_tree = 2 * tree->disk_bytes + SPARE_BYTES;
	const uint64_t objects = kernel_is_as_is(space->values) ? min_u64(most, by_tree) : most;
	/* The needed files are not known yet, and a plan must not depend on the cache. */
	const uint64_t needed = SPARE_BYTES + most / 4;
	const bool reduced = kernel_reduction(space->values);

	return (struct space_need){
		.kept_bytes = reduced ? needed : tree->disk_bytes + SPARE_BYTES,
		.scratch_bytes = objects,
		.files = (reduced ? needed / (12 * KIB) : tree->entries) + objects / (64 * KIB),
	};
}

static bool runs_recorded_commands(const struct workspace *space)
{
	return kernel_reduction(space->values) && !kernel_count_targets(space->values).others;
}

static struct effort effort(const struct workspace *space)
{
	const struct kernel_targets count = kernel_count_targets(space->values);
	const bool parallel = count.objects != 1 || count.folders || count.others;
	const double cpu_s = OBJECT_S * count.objects + FOLDER_S * count.folders +
			     WHOLE_S * count.others + (runs_recorded_commands(space) ? 0 : CHECK_S);
	/* Another configuration may build a hundred times as much. */
	const bool known = kernel_is_smallest(space->values) || (!count.folders && !count.others);

	return (struct effort){ .cpu_s = known ? cpu_s : 0,
				.parallel = parallel,
				.shortened_by = parallel ? "target" : NULL };
}

/* The kept directory becomes what it was on the host. */
static int place_needed(const struct workspace *space, struct error *err)
{
	if (rmdir(space->kept))
		return fail_errno(err, "cannot remove %s", space->kept);
	return source_copy(space->tree, space->kept, 0, err);
}

static int prepare(const struct workspace *space, struct error *err)
{
	const struct kernel_paths paths = kernel_paths_of(space);

	if ((kernel_reduction(space->values) ? place_needed : kernel_place_source)(space, err))
		return -1;
	if (runs_recorded_commands(space))
		return 0;
	if (!kernel_is_as_is(space->values))
		return kernel_configure(space, err) ?
			       -1 :
			       tree_copy_sorted(paths.objects, paths.configured, NULL, err);
	/*
	 * "make clean" spares what "make prepare" makes, so the first sample alone would build
	 * that. An old tree has no such goal, and a broken one fails in its samples too.
	 */
	kbuild_run(space, NULL, "prepare", IGNORED_ERROR);
	return 0;
}

static int reset(const struct workspace *space, struct error *err)
{
	const struct kernel_paths paths = kernel_paths_of(space);

	if (kernel_is_as_is(space->values))
		return kbuild_run(space, NULL, "clean", err);
	return tree_copy_sorted(paths.configured, paths.objects, NULL, err);
}

static void report_settings(const struct workspace *space)
{
	AUTO_FREE char *counts = file_text("%s/" KERNEL_COUNTS_NAME, space->kept);

	job_phases_set_counter(space->phases, "config_given", keyed_number(counts, "given"));
	job_phases_set_counter(space->phases, "config_kept", keyed_number(counts, "kept"));
}

static int run(const struct workspace *space, struct error *err)
{
	const char *objects =
		kernel_is_as_is(space->values) ? NULL : kernel_paths_of(space).objects;
	AUTO_INVOCATION struct invocation call =
		runs_recorded_commands(space) ?
			kernel_recorded_build(space) :
			kbuild(space, objects, space->values[KERNEL_TARGET].text);

	if (kernel_has_config_file(space->values))
		report_settings(space);
	return job_exec(space, &call, err);
}

static void views(const struct param_value *values, struct views *list)
{
	static const struct metric settings[] = {
		{ .key = "config_given",
		  .title = "Given",
		  .of = "config_given",
		  .scale = 1,
		  .whole = true },
		{ .key = "config_kept_pct",
		  .title = "Kept%",
		  .of = "config_kept",
		  .per = "config_given",
		  .scale = 100,
		  .decimals = 1,
		  .least = 95,
		  .mark = "settings dropped",
		  .explanation = "Kconfig dropped or changed over a twentieth of the settings in "
				 "kernel.config. The file may be for another version, architecture "
				 "or compiler." },
	};

	if (kernel_has_config_file(values))
		view_add(list, "Settings in the config", VIEW_ROW_PER_TARGET, settings,
			 COUNT_OF(settings));
}

const struct job kernel_job = {
	.work = {
		.name = "kernel",
		.summary = "builds Linux or the parts named, on the filesystem under test",
		WORKLOAD_PARAMS(kernel_params),
		.check = kernel_check,
		.settle = kernel_settle,
		.landmark = kernel_landmark,
		.reduction = kernel_reduction,
		.space_need = space_need,
		.prepare = prepare,
		.reset = reset,
		.run = run,
	},
	.default_loads = BUILD_LOADS,
	.unusable_in_paths = " \t\n:#$%'\"\\;&|<>()*?`=,",
	.compiler = kernel_compiler,
	.effort = effort,
	.views = views,
};
