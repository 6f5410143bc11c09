/* contest report */
#include "harness/cli/commands.h"
#include "harness/cli/report_options.h"
#include "harness/format/formats.h"

static const struct option_row rows[] = {
	{ .type = OPTION_HEADING, .help = "Options" },
	REPORT_OPTION_ROWS(0),
};

static const struct usage usage = {
	.command = "report",
	.synopsis =
		"[--format F] PATH...\n\n"
		"Prints the tables of results files, contest 0.61's logs, and mails or text with\n"
		"posted tables. A PATH is a file, a directory of *.jsonl and *.log files, or -\n"
		"for standard input. Only samples that are alike are averaged.\n",
	.rows = rows,
	.row_count = COUNT_OF(rows),
	.closing = "Examples:\n"
		   "  contest report results/\n"
		   "  contest report --sort ratio --reference ext4 --show-loads -no_load results/\n"
		   "  contest report --format classic saved-mail.txt results/\n"
		   "  contest report --format csv before.jsonl after.jsonl > both.csv\n",
};

static void free_request(struct report_request *request)
{
	options_free(&usage, request);
}

enum status command_report(int argc, char **argv)
{
	AUTO_STRV struct strv paths = { 0 };
	__attribute__((cleanup(free_request))) struct report_request request = { 0 };
	struct error err;
	const enum parsed parsed = options_parse(&usage, argc, argv, &request, &paths, &err);

	if (parsed)
		return status_of_parsing(parsed, &err);
	if (!paths.count) {
		error_set(&err, "report needs a results file, or a directory such as results/");
		return refuse(&err);
	}
	return report_print(&request, &paths, &err) ? refuse(&err) : STATUS_DONE;
}
