#include "harness/cli/dry_run.h"

#include "harness/plan/record.h"
#include "harness/plan/space.h"
#include "harness/report/grid.h"
#include "harness/report/names.h"
#include "harness/run/progress.h"
#include "harness/run/resume.h"
#include "harness/target/fstype.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "lib/units.h"

static void add_workload(struct grid *grid, const char *role, const json_t *workload)
{
	AUTO_FREE char *params = params_text(workload);

	grid_add(grid, role, get_text(workload, "name"), params);
}

static void print_workloads(const struct plan *plan, FILE *out)
{
	json_auto_t *record = plan_to_json(plan);
	struct grid grid = grid_new("lll");
	AUTO_FREE char *section = text_printable(plan->experiment ? plan->experiment : "");
	const json_t *load;
	size_t i;

	add_workload(&grid, "job", json_object_get(record, "job"));
	json_array_foreach(json_object_get(record, "loads"), i, load)
		add_workload(&grid, "load", load);
	if (*plan->targets[0].before)
		grid_add(&grid, "before", "", plan->targets[0].before);
	if (*plan->targets[0].after)
		grid_add(&grid, "after", "", plan->targets[0].after);
	for (i = 0; i < plan->guest_count; i++) {
		const struct guest_kernel *guest = &plan->guests[i];
		AUTO_FREE char *text =
			xprintf("Linux %s from %s, %s, %u CPU%s", guest->release, guest->image,
				size_exact(plan->guest_memory_bytes).text, plan->cpus,
				plan->cpus == 1 ? "" : "s");

		grid_add(&grid, "guest", engine_name(guest->engine), text);
	}
	fprintf(out, *section ? "Plan [%s]:\n" : "Plan:%s\n", section);
	grid_print(&grid, "  ", out);
	fprintf(out, "  %u round%s, seed %u, -j%u, cache: %s\n", plan->rounds,
		plan->rounds == 1 ? "" : "s", plan->seed, plan->make_jobs,
		cache_method_name(plan->cache));
	if (plan_has_goal(plan))
		fprintf(out, "  then more, until the intervals are within %g%%\n",
			100 * plan->until);
	if (plan->max_time_ns != UNKNOWN)
		fprintf(out, "  for at most %s\n", duration_about(plan->max_time_ns).text);
}

static char *place_of(const struct target_spec *spec)
{
	const struct short_text size = size_about(spec->size_bytes);

	switch (spec->kind) {
	case TARGET_IMAGE:
		return xprintf("a %s image in %s, as the disk %s", size.text, spec->path,
			       spec->disk.name);
	case TARGET_DEVICE:
		return xprintf("%s (%s), which is erased", spec->path, size.text);
	case TARGET_MEMORY:
		return xprintf("%s in memory", size.text);
	default:
		return xprintf("%s (%s free)", spec->path,
			       size_about(space_free(spec->path).bytes).text);
	}
}

static void print_space(const struct plan *plan, const struct strv *names, FILE *out)
{
	struct grid grid = grid_new("ll");
	const uint64_t taken = space_taken_in_workdir(plan);

	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];
		AUTO_FREE char *place = place_of(spec);
		AUTO_FREE char *text = xprintf("needs %s of %s",
					       size_about(space_needed(plan, i).bytes).text, place);
		AUTO_STRV struct strv mkfs = { 0 };
		struct error ignored;

		grid_add(&grid, names->items[i], text);
		if ((spec->kind == TARGET_IMAGE || spec->kind == TARGET_DEVICE) &&
		    fstype_mkfs_command(spec->type, spec->mkfs_options, &mkfs, &ignored) == 0) {
			text_replace(&text, strv_join_words(&mkfs));
			grid_add(&grid, "", text);
		}
	}
	fputs("\nSpace:\n", out);
	grid_print(&grid, "  ", out);
	if (taken)
		fprintf(out, "  In all, %s of the %s free in the workdir.\n",
			size_about(taken).text, size_about(space_free(plan->workdir).bytes).text);
	for (size_t i = 0; i < plan->notes.count; i++)
		fprintf(out, "  %s\n", plan->notes.items[i]);
}

void dry_run_print(const struct plan *plan, const struct run *earlier, const char *results_path,
		   FILE *out)
{
	AUTO_SCHEDULE struct schedule schedule = schedule_of(plan);
	AUTO_FREE char *file =
		text_printable(results_path ? results_path : "a dated file in results/");
	struct progress progress = progress_new(plan, &schedule, true);
	struct course course = course_new(plan, NO_DEADLINE);
	const size_t done = earlier ? resume_skip_done(earlier, &schedule, &course) : 0;

	course_free(&course);
	print_workloads(plan, out);
	print_space(plan, &progress.target_names, out);
	fprintf(out, "\nSteps (%zu samples, written to %s):\n", schedule.samples - done, file);
	if (plan->stage)
		fputs("  decompressing the source into the workdir\n", out);
	for (size_t i = 0; i < schedule.count; i++) {
		AUTO_FREE char *name = progress_step_name(&progress, &schedule.steps[i]);

		fprintf(out, "  %s\n", name);
	}
	progress_free(&progress);
}
