/* contest run --dry-run: the plan, its steps, and the time and space that it takes. */
#include "harness/cli/run.h"

#include "harness/format/layout.h"
#include "harness/plan/record.h"
#include "harness/plan/space.h"
#include "harness/record/names.h"
#include "harness/run/forecast.h"
#include "harness/run/staging.h"
#include "harness/target/fstype.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

static void add_workload(struct text_table *table, const char *role,
			 const struct workload_record *workload)
{
	text_table_add(table, role, workload->name, params_text(workload));
}

static void print_workloads(const struct plan *plan, FILE *out)
{
	AUTO_PLAN_RECORD struct plan_record record = plan_record_of(plan);
	struct text_table table = text_table_new("lll");

	for (size_t i = 0; i < plan->job_count; i++)
		add_workload(&table, "job", plan_record_job(&record, i));
	for (size_t i = 0; i < record.load_count; i++)
		if (!plan->loads[i].only_in_mixes)
			add_workload(&table, "load", &record.loads[i]);
	if (*plan->targets[0].before)
		text_table_add(&table, "before", "", plan->targets[0].before);
	if (*plan->targets[0].after)
		text_table_add(&table, "after", "", plan->targets[0].after);
	for (size_t i = 0; i < plan->guest_count; i++) {
		const struct guest_kernel *guest = &plan->guests[i];
		AUTO_FREE char *text =
			xprintf("Linux %s%s%s, %s, %u CPU%s", guest->release,
				guest->source ? ", built by contest" : " from ",
				guest->source ? "" : guest->image,
				size_exact(plan->guest_memory_bytes).text, plan->settings.cpus,
				plan->settings.cpus == 1 ? "" : "s");

		text_table_add(&table, "guest", guest->engine->name, text);
	}
	if (plan->experiment)
		fprintf(out, "Plan [%s]:\n", intern_printable(plan->experiment));
	else
		fputs("Plan:\n", out);
	text_table_print(&table, out);
}

static void print_settings(const struct settings *settings, FILE *out)
{
	fprintf(out, "  %u round%s, seed %u, -j%u, cache: %s%s\n", settings->rounds,
		settings->rounds == 1 ? "" : "s", settings->seed, settings->make_jobs,
		cache_method_name(settings->cache), settings_clock_text(settings));
	if (settings->parallel > 1)
		fprintf(out, "  %u guests side by side\n", settings->parallel);
	if (settings->threshold > 0 && isnan(settings->until))
		fputs("  then more, until the verdict is clear\n", out);
	if (settings->until > 0)
		fprintf(out, "  then more, until the intervals are within %g%%\n",
			100 * settings->until);
	if (settings->max_time_ns != UNKNOWN)
		fprintf(out, "  for at most %s\n", duration_about(settings->max_time_ns).text);
}

static const char *location_of(const struct target_spec *spec)
{
	const struct short_text size = size_about(spec->size_bytes);

	switch (spec->kind) {
	case TARGET_IMAGE:
		return intern_printf("a %s image in %s, as the disk %s", size.text, spec->path,
				     spec->disk);
	case TARGET_DEVICE:
		return intern_printf("%s (%s), which is erased", spec->path, size.text);
	case TARGET_MEMORY:
		return intern_printf("%s in memory", size.text);
	default:
		return intern_printf("%s (%s free)", spec->path,
				     size_about(space_free(spec->path).bytes).text);
	}
}

static void print_targets(const struct plan *plan, const struct strv *names, FILE *out)
{
	struct text_table table = text_table_new("ll");

	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];
		AUTO_FREE char *text =
			xprintf("needs %s of %s", size_about(space_needed(plan, i).bytes).text,
				location_of(spec));
		AUTO_STRV struct strv mkfs = { 0 };

		text_table_add(&table, names->items[i], text);
		if ((spec->kind == TARGET_IMAGE || spec->kind == TARGET_DEVICE) &&
		    fstype_mkfs_command(spec, &mkfs, IGNORED_ERROR) == 0)
			text_table_add(&table, "", text_intern_taken(strv_join_words(&mkfs)));
	}
	fputs("\nTargets:\n", out);
	text_table_print(&table, out);
	for (size_t i = 0; i < plan->notes.count; i++)
		fprintf(out, "  %s\n", plan->notes.items[i]);
}

void dry_run_print(const struct plan *plan, const struct run *earlier, const char *results_path,
		   FILE *out)
{
	AUTO_SCHEDULE struct schedule schedule = resume_schedule(earlier, plan);
	struct progress progress = progress_new(plan, &schedule, true);
	AUTO_STRV struct strv steps = { 0 };
	size_t samples = 0;

	print_workloads(plan, out);
	print_settings(&plan->settings, out);
	print_targets(plan, &progress.target_names, out);
	if (schedule.count)
		staging_step_names(plan, &steps);
	for (size_t i = 0; i < schedule.count; i++) {
		strv_take(&steps, progress_step_name(&progress, &schedule.steps[i]));
		samples += schedule.steps[i].kind == STEP_SAMPLE;
	}
	fprintf(out, "\nSteps (%zu samples, written to %s):\n", samples,
		intern_printable(results_path ?: "a dated file in results/"));
	for (size_t i = 0; i < steps.count; i++)
		fprintf(out, "  %s\n", steps.items[i]);
	progress_free(&progress);
}

static size_t count_filesystems(const struct plan *plan)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->target_count; i++)
		count += !target_is_second(&plan->targets[i]);
	return count;
}

static void add_time_options(const struct plan *plan, struct strv *options)
{
	const char *param = setup_effort(plan, plan->jobs).shortened_by;

	if (plan->settings.rounds > 1)
		strv_add_once(options, "-n");
	if (plan->settings.until > 0)
		strv_add_once(options, "--until");
	for (size_t i = 1; i < plan->load_count; i++)
		if (plan->settings.rounds > 1 && !plan_adds_rounds(plan) && !plan->loads[i].once)
			strv_add_once(options, "--once");
	if (plan->settings.rounds > 1 || plan_adds_rounds(plan))
		strv_add_once(options, "--max-time");
	if (param)
		strv_add_once(options, intern_printf("%s.%s", plan->job->work.name, param));
	if (plan->load_count > 2)
		strv_add_once(options, "fewer loads");
	if (count_filesystems(plan) > 1)
		strv_add_once(options, "fewer filesystems");
	if (plan->guest_count > 1)
		strv_add_once(options, "fewer guests");
}

static void add_size_options(const struct plan *plan, const struct setup *setup,
			     struct strv *options)
{
	const struct space_need space_need = setup_space_need(plan, setup);

	for (size_t i = 0; i < setup->work->param_count; i++) {
		const struct field *param = &setup->work->params[i];

		if (param->role != PARAM_SIZE ||
		    !(space_need.kept_bytes + space_need.scratch_bytes) || setup->tree.path)
			continue;
		strv_add_once(options, intern_printf("%s.%s", setup->work->name, param->name));
		if (plan->guest_count && setup->values[i].integer == plan->guest_memory_bytes)
			strv_add_once(options, "--memory");
	}
}

static void add_space_options(const struct plan *plan, struct strv *options)
{
	struct plan remade = *plan;

	remade.settings.remake = true;
	if (space_taken_in_workdir(&remade) < space_taken_in_workdir(plan))
		strv_add_once(options, "remaking filesystems");
	for (size_t i = 0; i < plan->target_count; i++)
		if (plan->targets[i].kind == TARGET_IMAGE)
			strv_add_once(options, "--size");
	for (size_t i = 0; i < plan_setup_count(plan); i++)
		add_size_options(plan, plan_setup(plan, i), options);
	if (count_filesystems(plan) > 1 && !plan->settings.remake)
		strv_add_once(options, "fewer filesystems");
}

static void print_options(const char *what, const struct strv *options, FILE *out)
{
	if (options->count)
		fprintf(out, "  For less %s: %s.\n", what, intern_join(options, ", "));
}

/* The plans run one after another, so the one that takes the most space counts. */
static void print_space(const struct plans *plans, bool changeable, FILE *out)
{
	AUTO_STRV struct strv options = { 0 };
	const struct plan *largest = NULL;
	uint64_t most = 0;
	bool for_reduction = false;

	for (const struct plan *plan = plans->items; plan < plans->items + plans->count; plan++) {
		const uint64_t taken = space_taken_in_workdir(plan) + space_of_decompressed(plan);
		const uint64_t cold = staging_missing_tree(plan, plan->jobs) ?
					      staging_scratch_bytes(plan, plan->jobs) :
					      0;

		if (plan->cell_count && max_u64(taken, cold) > most) {
			largest = plan;
			most = max_u64(taken, cold);
			for_reduction = cold > taken;
		}
	}
	if (!largest) {
		fputs("Space: none in the workdir.\n", out);
		return;
	}
	fprintf(out, "Space: %s of the %s free in the workdir%s.\n", size_about(most).text,
		size_about(space_free(largest->workdir).bytes).text,
		for_reduction ? ", while the job's files are first found" : "");
	if (changeable && !for_reduction)
		add_space_options(largest, &options);
	print_options("space", &options, out);
}

void dry_run_print_totals(const struct plans *plans, const struct resumption *resumption, FILE *out)
{
	const struct forecast forecast = forecast_of(plans, resumption);
	AUTO_STRV struct strv options = { 0 };

	fprintf(out, "\nTime: %s.\n", forecast_text(&forecast));
	/* A run that is resumed keeps its settings. */
	for (size_t i = 0; i < plans->count && !resume_run_of(resumption, 0); i++)
		add_time_options(&plans->items[i], &options);
	print_options("time", &options, out);
	print_space(plans, !resume_run_of(resumption, 0), out);
}
