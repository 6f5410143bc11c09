/* contest report */
#include "harness/cli/commands.h"
#include "harness/cli/experiments.h"
#include "harness/cli/report_options.h"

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
