/* contest run */
#include "harness/cli/run.h"

#include "harness/cli/experiments.h"
#include "harness/cli/report_options.h"
#include "harness/cli/resume.h"
#include "harness/format/formats.h"
#include "harness/plan/planner.h"
#include "harness/plan/record.h"
#include "harness/plan/shard.h"

static void suggest_resuming(const char *path)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_FREE char *line = NULL;

	strv_split(&words, "contest run --resume --out", " ");
	strv_add(&words, path);
	line = strv_join_words(&words);
	fprintf(stderr, "To take the rest: %s\n", line);
}

enum status run_carry_out(struct plans *plans, const struct run_options *options,
			  const struct report_request *report)
{
	const struct run_outcome outcome = runner_run(plans, options);
	AUTO_STRV struct strv paths = { 0 };
	struct error err;

	if (outcome.path)
		strv_take(&paths, outcome.path);
	if (outcome.refused)
		return STATUS_REFUSED;
	if (!outcome.path)
		return STATUS_FAILED;
	if (report && report_print_planned(report, &paths, &err)) {
		error_print(&err);
		return STATUS_FAILED;
	}
	fflush(stdout);
	if (!options->quiet)
		fprintf(stderr, "The samples are in %s\n", outcome.path);
	if (report && !options->quiet && outcome.failed)
		suggest_resuming(outcome.path);
	if (outcome.void_samples)
		fprintf(stderr, "contest: %zu sample%s failed\n", outcome.void_samples,
			outcome.void_samples == 1 ? "" : "s");
	return outcome.failed || outcome.void_samples ? STATUS_FAILED : STATUS_DONE;
}

/* The results name a command that needs no plan file, so that anyone can repeat it. */
static void name_plan(struct plan *plan, const struct experiment *experiment)
{
	plan->experiment = experiment->name;
	plan->text = experiment->plan_text;
	if (!experiment->args.plan)
		return;
	strv_split(&plan->command, "contest run", " ");
	if (experiment->args.shard)
		strv_addf(&plan->command, "--shard=%s", experiment->args.shard);
	experiment_words(experiment, &plan->command);
}

static int add_plans(struct plans *plans, const struct experiment *experiment,
		     const struct resumption *resumption, struct error *err)
{
	const size_t first = plans->count;

	do {
		const struct run *earlier = resume_run_of(resumption, plans->count);

		if (plans_add(plans, &experiment->args.request, plans->count - first,
			      earlier ? &earlier->header.plan : NULL, err))
			return -1;
		name_plan(&plans->items[plans->count - 1], experiment);
	} while (plans->count - first < plans->items[first].variant_count);
	return 0;
}

static int make_plans(struct plans *plans, const struct experiments *experiments,
		      const struct run_options *options, struct error *err)
{
	const struct resumption *resumption = options->resumption;
	const char *shard = experiments->items[0].args.shard;

	for (size_t i = 0; i < experiments->count; i++) {
		if (add_plans(plans, &experiments->items[i], resumption, err) == 0)
			continue;
		experiment_blame(&experiments->items[i], err);
		return -1;
	}
	if (report_check_plans(&experiments->items[0].args.report, plans, err) ||
	    (shard && shard_take(plans, shard, err)) ||
	    plans_check_readable(plans, options->command_line, err)) {
		experiment_name_line(experiments->items, err);
		return -1;
	}
	return resumption ? resume_check_plans(resumption, plans, err) : 0;
}

static bool has_cells(const struct plans *plans)
{
	for (size_t i = 0; i < plans->count; i++)
		if (plans->items[i].cell_count)
			return true;
	return false;
}

static void print_plans(const struct plans *plans, const struct run_options *options)
{
	for (size_t i = 0, printed = 0; i < plans->count; i++) {
		if (!plans->items[i].cell_count)
			continue;
		fputs(printed++ ? "\n" : "", stdout);
		dry_run_print(&plans->items[i], resume_run_of(options->resumption, i), options->out,
			      stdout);
	}
	dry_run_print_totals(plans, options->resumption, stdout);
}

/* Before the plans are made, since leftovers take space. */
static void sweep(const struct experiments *experiments)
{
	AUTO_STRV struct strv directories = { 0 };

	strv_add(&directories, ".");
	for (size_t i = 0; i < experiments->count; i++) {
		const struct request *request = &experiments->items[i].args.request;

		strv_extend(&directories, &request->dirs);
		strv_add(&directories, request->workdir ? request->workdir : ".");
		strv_add(&directories, request->other_dir ? request->other_dir : ".");
	}
	leftovers_sweep_aloud(&directories);
}

static enum status plan_and_run(const struct experiments *experiments,
				const struct run_options *options)
{
	const struct run_arguments *args = &experiments->items[0].args;
	AUTO_PLANS struct plans plans = { 0 };
	struct error err;

	if (!args->dry_run)
		sweep(experiments);
	if (!options->resumption && writer_check(options->out, &err)) {
		experiment_name_line(experiments->items, &err);
		return refuse(&err);
	}
	if (make_plans(&plans, experiments, options, &err))
		return refuse(&err);
	if (!has_cells(&plans))
		fprintf(stderr, "contest: the plan is too small to leave shard %s any samples\n",
			args->shard);
	else if (args->dry_run)
		print_plans(&plans, options);
	else
		return run_carry_out(&plans, options, &args->report);
	return STATUS_DONE;
}

static void preview(const char *path)
{
	fputs("\nAfter the first round:\n", stderr);
	report_preview(path, stderr);
	fputc('\n', stderr);
}

static enum status obey(struct choices *given, struct strv *command_line)
{
	AUTO_EXPERIMENTS struct experiments experiments = { 0 };
	AUTO_RESUME_REQUEST struct resume_request resume = { .resumption.writer.fd = -1 };
	const struct run_arguments *args;
	struct error err;

	if (experiments_make(&experiments, given, "", &err) ||
	    resume_start(&resume, &experiments, given, command_line, &err))
		return refuse(&err);
	args = &experiments.items[0].args;
	return plan_and_run(&experiments,
			    &(struct run_options){
				    .out = resume.path ? resume.path : args->out,
				    .resumption = resume.path ? &resume.resumption : NULL,
				    .command_line = command_line,
				    .quiet = args->quiet,
				    .preview = args->quiet ? NULL : preview,
			    });
}

enum status command_run(int argc, char **argv)
{
	AUTO_CHOICES struct choices given = { 0 };
	AUTO_STRV struct strv command_line = { 0 };
	struct error err;
	const enum parsed parsed = experiments_scan(argc, argv, &given, &err);

	strv_add(&command_line, "contest");
	for (int i = 0; i < argc; i++)
		strv_add(&command_line, argv[i]);
	return parsed ? status_of_parsing(parsed, &err) : obey(&given, &command_line);
}
