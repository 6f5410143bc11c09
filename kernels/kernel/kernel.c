/*
 * kernel: a real Linux build, with source and objects on the target. The tree is configured and
 * "make prepare" is run once; every sample starts from a copy of that object directory.
 * A tree that is taken as it is gets "make clean" before every sample instead.
 */
#include <stdio.h>

#include "kernels/jobs.h"
#include "kernels/kernel/build.h"
#include "kernels/kernel/settings.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

/* For the configured directory. */
#define SPARE_BYTES (32 * MIB)

/* Linux 6.1 with tinyconfig. Folders differ tenfold: init/ takes 3 s of CPU, and mm/ 40 s. */
#define OBJECT_S 0.6
#define FOLDER_S 10.0
#define WHOLE_S 266.0
#define CONFIGURE_S 14.0
#define CHECK_S 1.4 /* Kbuild's look at what is up to date */
#define FIRST_FILES 300.0
#define FILES_PER_ROOT_S 200.0 /* further sources share ever more of their headers */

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
	return kernel_reduction(space->values) && kernel_only_compiles(space->values);
}

static struct effort effort(const struct workspace *space)
{
	const struct param_value *values = space->values;
	const bool recorded = runs_recorded_commands(space);
	struct effort effort = { .prepare_s = recorded ? 0 : CONFIGURE_S };
	AUTO_STRV struct strv targets = { 0 };
	struct error ignored;

	strv_split_words(&targets, values[KERNEL_TARGET].text, &ignored);
	effort.parallel = targets.count > 1 || !text_ends(values[KERNEL_TARGET].text, ".o");
	effort.shortened_by = effort.parallel ? "target" : NULL;
	for (size_t i = 0; i < targets.count; i++) {
		const char *target = targets.items[i];

		if (text_ends(target, ".o")) {
			effort.cpu_s += OBJECT_S;
		} else if (text_names_any(values[KERNEL_CONFIG].text, "tinyconfig allnoconfig")) {
			effort.cpu_s += text_ends(target, "/") ? FOLDER_S : WHOLE_S;
		} else {
			/* Another configuration may build a hundred times as much. */
			effort.cpu_s = 0;
			return effort;
		}
	}
	effort.seeks = FIRST_FILES + FILES_PER_ROOT_S * sqrt(fmax(effort.cpu_s - OBJECT_S, 0));
	effort.cpu_s += recorded ? 0 : CHECK_S;
	return effort;
}

static int move_up(const char *directory, const char *name, const char *to, struct error *err)
{
	AUTO_FREE char *from = xprintf("%s/%s", directory, name);

	return rename(from, to) ? fail_errno(err, "cannot rename %s", from) : 0;
}

static int place_needed(const struct workspace *space, struct error *err)
{
	AUTO_KERNEL_PATHS struct kernel_paths paths = kernel_paths_of(space);
	AUTO_FREE char *copy = xprintf("%s/unpacked", space->kept);

	if (source_copy(space->tree, copy, 0, err) ||
	    move_up(copy, KERNEL_SOURCE_NAME, paths.source, err))
		return -1;
	return runs_recorded_commands(space) ?
		       move_up(copy, KERNEL_CONFIGURED_NAME, paths.configured, err) :
		       0;
}

static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_KERNEL_PATHS struct kernel_paths paths = kernel_paths_of(space);
	struct error ignored;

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
	kbuild_run(space, paths.source, NULL, "prepare", &ignored);
	return 0;
}

static int reset(const struct workspace *space, struct error *err)
{
	AUTO_KERNEL_PATHS struct kernel_paths paths = kernel_paths_of(space);

	if (kernel_is_as_is(space->values))
		return kbuild_run(space, paths.source, NULL, "clean", err);
	return tree_copy_sorted(paths.configured, paths.objects, NULL, err);
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_KERNEL_PATHS struct kernel_paths paths = kernel_paths_of(space);
	const char *objects = kernel_is_as_is(space->values) ? NULL : paths.objects;
	AUTO_INVOCATION struct invocation call =
		runs_recorded_commands(space) ?
			kernel_recorded_build(space, paths.source, objects) :
			kbuild(space, paths.source, objects, space->values[KERNEL_TARGET].text);

	return program_exec(&call, err);
}

const struct job kernel_job = {
	.work = {
		.name = "kernel",
		.summary = "builds Linux, with source and objects on the target",
		WORKLOAD_PARAMS(kernel_params),
		.check = kernel_check,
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
};
