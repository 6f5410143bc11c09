/* contest run */
#include "harness/cli/run.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "harness/format/formats.h"
#include "harness/plan/planner.h"
#include "harness/plan/record.h"
#include "harness/record/bounds.h"
#include "harness/sample/local_executor.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/util/textfile.h"

static void suggest_resuming(const char *path)
{
	AUTO_STRV struct strv words = { 0 };

	strv_split(&words, "contest run --resume --out", " ");
	strv_add(&words, path);
	fprintf(stderr, "To take the rest: %s\n", text_intern_taken(strv_join_words(&words)));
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
	if (outcome.failed_samples)
		notice("%zu sample%s failed", outcome.failed_samples,
		       outcome.failed_samples == 1 ? "" : "s");
	return outcome.failed || outcome.failed_samples ? STATUS_FAILED : STATUS_DONE;
}

/* The results name a command that needs no plan file, so that anyone can repeat it. */
static void name_plan(struct plan *plan, const struct planfile *file,
		      const struct experiment *experiment)
{
	plan->experiment = experiment->name;
	plan->text = file->text;
	plan->shipped_name = file->shipped_name;
	if (!experiment->args.plan)
		return;
	strv_split(&plan->command, "contest run", " ");
	if (experiment->args.shard)
		strv_addf(&plan->command, "--shard=%s", experiment->args.shard);
	strv_extend(&plan->command, &experiment->args.request.words);
}

static int add_plans(struct plans *plans, const struct planfile *file,
		     const struct experiment *experiment, const struct resumption *resumption,
		     struct error *err)
{
	const size_t first = plans->count;

	do {
		const struct run *earlier = resume_run_of(resumption, plans->count);

		if (plans_add(plans, &experiment->args.request, plans->count - first,
			      earlier ? &earlier->header.plan : NULL, err))
			return -1;
		name_plan(&plans->items[plans->count - 1], file, experiment);
	} while (plans->count - first < plans->items[first].variant_count);
	return 0;
}

/* What is known of a kernel before it boots, which is what names its rows. */
static struct kernel planned_kernel(const struct plan *plan, size_t index)
{
	struct utsname host = { 0 };
	struct kernel kernel;

	schema_blank(&kernel_schema, &kernel);
	uname(&host);
	kernel.release = text_intern(host.release);
	kernel.label = plan->label;
	if (plan->guest_count) {
		const struct guest_kernel *guest = &plan->guests[index];

		kernel.release = guest->release;
		kernel.label = guest->label;
		guest_kernel_describe(guest, &kernel);
	}
	kernel.label = kernel.label ? kernel.label : kernel.release;
	return kernel;
}

static int count_cells(struct results *results, struct run *run, const struct plan *plan,
		       struct error *err)
{
	for (size_t i = 0; i < plan_kernel_count(plan) * plan->cell_count; i++) {
		const struct step step = { .kernel = i / plan->cell_count,
					   .cell = i % plan->cell_count };
		const struct sample sample = local_executor_blank_sample(plan, &step);

		if (bounds_count_sample(results, run, &sample, err))
			return -1;
	}
	return 0;
}

static int check_readable(struct results *planned, struct run *run, const struct plan *plan,
			  struct error *err)
{
	json_auto_t *record = header_to_json(&run->header);

	/* The rest of the line is room for what the kernels will say of themselves. */
	if (json_dumpb(record, NULL, 0, JSON_COMPACT) > LONGEST_LINE_BYTES / 2)
		return fail(err, "the options come to more than %s",
			    size_exact(LONGEST_LINE_BYTES / 2).text);
	return bounds_check_header(record, err) ? -1 : count_cells(planned, run, plan, err);
}

/* Checks --on. The figures of a command are not known before it has run. */
static int check_deciding_figures(const struct plan *plan, const struct results *planned,
				  struct error *err)
{
	AUTO_SUMMARY struct summary summary = { 0 };

	if (!plan->settings.on || !*plan->settings.on ||
	    text_is(planned->runs->header.plan.job.name, "command"))
		return 0;
	summary = summary_planned(planned);
	return comparison_check_figures(&summary, plan->settings.on, err);
}

/*
 * Refuses plans whose results would be past the limits of harness/record/bounds.h, and a request
 * that does not suit their rows, loads and columns. The reader's own checks judge the headers that
 * the run would write, so the two cannot disagree.
 */
static int check_reportable(const struct report_request *request, const struct plans *plans,
			    const struct strv *command_line, struct error *err)
{
	AUTO_RESULTS struct results planned = { 0 };

	for (size_t i = 0; i < plans->count; i++) {
		const struct plan *plan = &plans->items[i];
		struct run *run = ARRAY_PUSH(planned.runs, planned.run_count);

		run->header = plans_header(plans, i, command_line);
		for (size_t k = 0; k < plan_kernel_count(plan); k++)
			*ARRAY_PUSH(run->header.kernels, run->header.kernel_count) =
				planned_kernel(plan, k);
		if (plan->cell_count && check_readable(&planned, run, plan, err))
			return fail_within(err, "no report could read this run's results");
	}
	if (check_deciding_figures(plans->items, &planned, err))
		return -1;
	return report_check(request, &planned, err);
}

/* Leftovers of crashed runs take space, so they go before the plans are made. */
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
	clean_before_run(&directories);
}

int run_make_plans(struct plans *plans, const struct experiments *experiments,
		   const struct run_options *options, struct error *err)
{
	const struct resumption *resumption = options->resumption;
	const struct run_arguments *args = &experiments->items[0].args;

	if (!args->dry_run)
		sweep(experiments);
	if (!resumption && writer_check(options->out, err)) {
		error_about(err, "out", NULL);
		return fail_at_line(err, experiments->items);
	}
	for (size_t i = 0; i < experiments->count; i++)
		if (add_plans(plans, &experiments->file, &experiments->items[i], resumption, err))
			return fail_in_experiment(err, &experiments->items[i]);
	if ((args->shard && shard_take(plans, args->shard, err)) ||
	    check_reportable(&args->report, plans, options->command_line, err))
		return fail_at_line(err, experiments->items);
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

static enum status plan_and_run(const struct experiments *experiments,
				const struct run_options *options, bool reports)
{
	const struct run_arguments *args = &experiments->items[0].args;
	AUTO_PLANS struct plans plans = { 0 };
	struct error err;

	if (run_make_plans(&plans, experiments, options, &err))
		return refuse(&err);
	if (!has_cells(&plans))
		notice("the plan is too small to leave shard %s any samples", args->shard);
	else if (args->dry_run)
		print_plans(&plans, options);
	else
		return run_carry_out(&plans, options, reports ? &args->report : NULL);
	return STATUS_DONE;
}

static void preview(const char *path)
{
	fputs("\nAfter the first round:\n", stderr);
	report_preview(path, stderr);
	fputc('\n', stderr);
}

static bool describes_run(const struct field *row)
{
	return run_option_is_per_experiment(row) ||
	       text_names_any(row->name, "plan section without shard");
}

/* Whether all the options are such as --resume takes beside the file's own. */
static bool is_bare(const struct given_options *given)
{
	for (size_t i = 0; i < given->count; i++)
		if (describes_run(given->items[i].row) &&
		    !text_names_any(given->items[i].row->name, "wipe max-time parallel"))
			return false;
	return true;
}

/* A results file's command line may hold shell commands, and this may be root. */
static int check_owner(const struct run_options *options, struct error *err)
{
	const char *invoker = getenv("SUDO_UID");
	struct stat st;

	if (fstat(options->resumption->writer.fd, &st))
		return fail_errno(err, "cannot read %s", options->out);
	if (st.st_uid == geteuid() || (invoker && text_is(invoker, intern_printf("%u", st.st_uid))))
		return 0;
	return fail(err, "%s is another user's, so its command is not run; give the run's options",
		    options->out);
}

/* Takes the command line from the file that is resumed, and makes the experiments anew from it. */
static int recall_experiments(struct run_options *options, struct experiments *experiments,
			      const struct given_options *given, struct error *err)
{
	const struct results *results = &options->resumption->results;
	const struct header none = { 0 };
	const struct header *header = results->run_count ? &results->runs[0].header : &none;
	const struct strv *words = header->given.count ? &header->given : &header->command;
	const struct field *wipe = run_option("wipe");
	AUTO_GIVEN_OPTIONS struct given_options recorded = { 0 };
	AUTO_GIVEN_OPTIONS struct given_options merged = { 0 };

	if (words->count < 2 || !text_is(words->items[1], "run"))
		return fail(err,
			    "%s has no command line of \"contest run\"; give the run's options",
			    options->out);
	if (check_owner(options, err))
		return -1;
	if (experiments_scan((int)words->count - 1, words->items + 1, &recorded, err))
		return fail_within(err, "the command line in %s", options->out);
	for (size_t i = 0; i < recorded.count; i++)
		if (describes_run(recorded.items[i].row) && recorded.items[i].row != wipe)
			given_options_add(&merged, recorded.items[i]);
	/* The device may have been put to use since, so leave to wipe it is never carried over. */
	given_options_add(&merged, (struct given_option){ .row = wipe, .off = true });
	for (size_t i = 0; i < given->count; i++)
		given_options_add(&merged, given->items[i]);
	options->command_line = words;
	experiments_free(experiments);
	return experiments_make(experiments, &merged, header->plan_file, err);
}

/* Opens the file that --resume means, if there is one, and puts it into the options. */
static int start_resuming(struct resumption *resumption, struct run_options *options,
			  struct experiments *experiments, const struct given_options *given,
			  struct error *err)
{
	AUTO_FREE char *path = options->out ? xstrdup(options->out) : writer_newest();

	if (!path || !file_exists("%s", path)) {
		if (is_bare(given))
			return fail(err,
				    "--resume: there is no %s; name the results file with --out",
				    path ? path : "file in results/");
		notice("there is nothing to resume, so the run starts anew");
		return 0;
	}
	options->out = text_intern(path);
	options->resumption = resumption;
	if (resume_open(resumption, options->out, err))
		return -1;
	return is_bare(given) ? recall_experiments(options, experiments, given, err) : 0;
}

enum status run_as_given(const struct given_options *given, const struct strv *command_line,
			 bool reports)
{
	AUTO_EXPERIMENTS struct experiments experiments = { 0 };
	__attribute__((cleanup(resume_close))) struct resumption resumption = { .writer.fd = -1 };
	struct run_options options = { .command_line = command_line };
	struct error err;

	if (experiments_make(&experiments, given, "", &err))
		return refuse(&err);
	options.out = experiments.items[0].args.out;
	if (experiments.items[0].args.resume &&
	    start_resuming(&resumption, &options, &experiments, given, &err))
		return refuse(&err);
	options.quiet = experiments.items[0].args.quiet;
	options.preview = reports && !options.quiet ? preview : NULL;
	return plan_and_run(&experiments, &options, reports);
}

enum status command_run(int argc, char **argv)
{
	AUTO_GIVEN_OPTIONS struct given_options given = { 0 };
	AUTO_STRV struct strv command_line = { 0 };
	struct error err;
	const enum parsed parsed = experiments_scan(argc, argv, &given, &err);

	if (parsed)
		return status_of_parsing(parsed, &err);
	strv_add(&command_line, "contest");
	strv_extend(&command_line, &(struct strv){ argv, (size_t)argc });
	return run_as_given(&given, &command_line, true);
}
