/* contest report */
#include <sys/utsname.h>

#include "harness/cli/commands.h"
#include "harness/cli/experiments.h"
#include "harness/cli/report_options.h"
#include "harness/format/formats.h"
#include "harness/plan/record.h"
#include "harness/record/bounds.h"
#include "lib/util/text.h"
#include "lib/util/textfile.h"

struct arguments {
	struct report_request request;
	struct strv plans;
};

static const struct field rows[] = {
	REPORT_OPTION_ROWS(offsetof(struct arguments, request)),
	{ "plan", 0, FIELD_TEXTS, offsetof(struct arguments, plans), "FILE",
	  .help = "take those options that are not given from this plan" },
	{ "goal", 0, FIELD_TEXT, offsetof(struct arguments, request.goal), "'COLUMN<VALUE'",
	  .help = "name the varied setting that meets it and gives\nthe load the most; by default "
		  "the run's own" },
	{ "reply-to", 0, FIELD_TEXT, offsetof(struct arguments, request.reply_to), "FILE",
	  .help = "with --format mail: a follow-up to the mail in FILE" },
};

static const struct usage usage = {
	.command = "report",
	.synopsis =
		"[--format F] PATH...\n\n"
		"Prints the tables of results files, contest 0.61's logs, CSV, and mails or text\n"
		"with posted tables or PostMark's reports. A PATH is a file, a directory of\n"
		"*.jsonl and *.log files, or - for standard input. Only samples that are alike\n"
		"are averaged.\n",
	.rows = rows,
	.row_count = COUNT_OF(rows),
	.closing = "Examples:\n"
		   "  contest report results/\n"
		   "  contest report --sort ratio --reference ext4 --show-loads -no_load results/\n"
		   "  contest report --format classic saved-mail.txt results/\n"
		   "  contest report --format csv before.jsonl after.jsonl > both.csv\n"
		   "\n"
		   "Exit status: 0 done; 1 a directory has a file that could not be read; 2 "
		   "refused.\n",
};

static void free_arguments(struct arguments *args)
{
	options_free(&usage, args);
}

enum status command_report(int argc, char **argv)
{
	AUTO_STRV struct strv paths = { 0 };
	__attribute__((cleanup(free_arguments))) struct arguments args = { 0 };
	struct error err;
	const enum parsed parsed = options_parse(&usage, argc, argv, &args, &paths, &err);
	int bad_files;

	if (parsed)
		return status_of_parsing(parsed, &err);
	if (!paths.count)
		return refuse_because(
			"report needs a results file, or a directory such as results/");
	for (size_t i = 0; i < args.plans.count; i++)
		if (experiments_shape_report(args.plans.items[i], &args.request, &err))
			return refuse(&err);
	bad_files = report_print(&args.request, &paths, &err);
	if (bad_files < 0)
		return refuse(&err);
	return bad_files ? STATUS_FAILED : STATUS_DONE;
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
	struct sample sample = sample_blank();

	for (sample.kernel = 0; sample.kernel < (int64_t)run->header.kernel_count;
	     sample.kernel++) {
		for (size_t i = 0; i < plan->cell_count; i++) {
			sample.job = (int64_t)plan->cells[i].job;
			sample.load = (int64_t)plan->cells[i].load;
			sample.target = (int64_t)plan->cells[i].target;
			sample.job_target = (int64_t)plan->cells[i].job_target;
			if (bounds_count_sample(results, run, &sample, err))
				return -1;
		}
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

int report_check_plans(const struct report_request *request, const struct plans *plans,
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
