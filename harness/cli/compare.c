/* contest compare */
#include "harness/cli/commands.h"
#include "harness/format/formats.h"
#include "harness/report/report.h"
#include "harness/stats/summary.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define MISMATCHES_SHOWN 8

struct arguments {
	const char *old_choice;
	const char *new_choice;
	const char *threshold;
	const char *format;
	bool bisect;
	bool identities;
	struct strv paths;
};

#define AT(member) offsetof(struct arguments, member)

static const struct option_row rows[] = {
	{ .type = OPTION_HEADING, .help = "Options" },
	{ "old", 0, OPTION_TEXT, AT(old_choice), "NAME",
	  .help = "where OLD holds several: a label, release or host" },
	{ "new", 0, OPTION_TEXT, AT(new_choice), "NAME", .help = "the same for NEW" },
	{ "threshold", 0, OPTION_TEXT, AT(threshold), "PCT",
	  .help = "the slowdown that matters (default 3%)" },
	{ "format", 0, OPTION_TEXT, AT(format), "F",
	  .help = "text (default), mail, markdown, html, csv or json" },
	{ "bisect", 0, OPTION_FLAG, AT(bisect), NULL,
	  .help = "exit as \"git bisect run\" expects" },
	{ "identities", 0, OPTION_FLAG, AT(identities), NULL, .help = IDENTITIES_HELP },
};

static const struct usage usage = {
	.command = "compare",
	.synopsis =
		"[OPTION...] OLD NEW\n\n"
		"Says for each cell whether Time, Ratio and the load's rate are better, worse,\n"
		"the same or inconclusive. OLD and NEW are results files, or directories of them\n"
		"or of 0.61 logs. With --old and --new, one path can serve as both.\n",
	.rows = rows,
	.row_count = COUNT_OF(rows),
	.closing = "Examples:\n"
		   "  contest compare before.jsonl after.jsonl\n"
		   "  contest compare --old 6.1 --new 6.1-patched results/\n"
		   "\n"
		   "Exit status: 0 no regression was found; 1 NEW has a void sample, or no loaded\n"
		   "cell could be compared; 2 refused; 3 a regression. With --bisect: 0 same or\n"
		   "better; 1 worse; 125 inconclusive, or NEW is missing or has a void sample;\n"
		   "128 refused, or no loaded cell could be compared.\n",
};

struct input {
	struct results results;
	struct summary summary;
	struct side side;
};

#define AUTO_INPUT __attribute__((cleanup(input_free)))

static void input_free(struct input *input)
{
	side_free(&input->side);
	summary_free(&input->summary);
	results_free(&input->results);
}

static int read_side(struct input *input, const char *path, const char *choice, const char *option,
		     struct error *err)
{
	AUTO_STRV struct strv paths = { 0 };

	strv_add(&paths, path);
	if (report_read(&input->results, &paths, err))
		return -1;
	input->summary = summary_of(&input->results);
	return side_choose(&input->side, &input->summary, choice, option, err) ?
		       fail_within(err, "%s", path) :
		       0;
}

static int read_options(const struct arguments *args, double *threshold,
			const struct format **format, struct error *err)
{
	if (args->paths.count != 2 &&
	    !(args->paths.count == 1 && args->old_choice && args->new_choice))
		return fail(err, "compare needs OLD and NEW, or one path with --old and --new");
	if (args->threshold && parse_percent(args->threshold, threshold, err))
		return fail_within(err, "--threshold");
	*format = format_for_comparison(args->format, err);
	return *format ? 0 : -1;
}

static void explain_mismatch(const struct comparison *comparison, struct error *err)
{
	AUTO_STRV struct strv lines = { 0 };

	error_set(err,
		  "no %s of the old has just one like it in the new; all but kernel, label and "
		  "machine must agree",
		  comparison->count ? "loaded cell" : "cell");
	comparison_mismatches(comparison, &lines);
	for (size_t i = 0; i < min_u64(lines.count, MISMATCHES_SHOWN); i++) {
		AUTO_FREE char *shown = text_printable(lines.items[i]);

		error_append(err, "\n  %s", shown);
	}
}

static bool has_void_samples(const struct side *side, bool with_timeouts)
{
	for (size_t i = 0; i < side->count; i++)
		if (side->cells[i].cell->figures.failed >
		    (with_timeouts ? 0 : side->cells[i].cell->timed_out))
			return true;
	return false;
}

static enum status bisect_status(const struct comparison *comparison)
{
	if (has_void_samples(comparison->new_side, false) ||
	    comparison->verdict == VERDICT_INCONCLUSIVE)
		return STATUS_BISECT_SKIP;
	return comparison->verdict >= VERDICT_STARVED ? STATUS_BISECT_BAD : STATUS_DONE;
}

static enum status plain_status(const struct comparison *comparison)
{
	if (comparison->verdict >= VERDICT_STARVED)
		return STATUS_REGRESSION;
	return has_void_samples(comparison->new_side, true) ? STATUS_FAILED : STATUS_DONE;
}

static enum status compare(const struct arguments *args)
{
	AUTO_INPUT struct input old_input = { 0 };
	AUTO_INPUT struct input new_input = { 0 };
	AUTO_COMPARISON struct comparison comparison = { 0 };
	const struct results *const both[] = { &old_input.results, &new_input.results };
	double threshold = DEFAULT_THRESHOLD;
	const struct format *format = NULL;
	const char *new_path;
	struct error err;

	if (read_options(args, &threshold, &format, &err) ||
	    read_side(&old_input, args->paths.items[0], args->old_choice, "--old", &err))
		return refuse(&err);
	new_path = args->paths.items[args->paths.count - 1];
	if (read_side(&new_input, new_path, args->new_choice, "--new", &err)) {
		const bool unbuilt =
			!file_exists("%s", new_path) ||
			(new_input.results.run_count && !new_input.summary.table_count);

		error_print(&err);
		return args->bisect && unbuilt ? STATUS_BISECT_SKIP : STATUS_REFUSED;
	}
	comparison = comparison_of(&old_input.side, &new_input.side, threshold);
	comparison.identities = args->identities;
	if (!args->identities)
		identities_hide(both, COUNT_OF(both));
	if (comparison.count)
		format_print_comparison(format, &comparison, stdout);
	if (comparison.count && !comparison_misses_loads(&comparison))
		return (args->bisect ? bisect_status : plain_status)(&comparison);
	fflush(stdout);
	explain_mismatch(&comparison, &err);
	error_print(&err);
	return comparison.count && !args->bisect ? STATUS_FAILED : STATUS_REFUSED;
}

enum status command_compare(int argc, char **argv)
{
	struct arguments args = { 0 };
	bool bisect = false;
	struct error err;
	enum parsed parsed;
	enum status status;

	/* The parser may stop before it comes to --bisect. */
	for (int i = 1; i < argc; i++)
		bisect = bisect || text_starts(argv[i], "--bisect");
	if (bisect)
		exit_when_out_of_memory(STATUS_BISECT_ABORT);
	parsed = options_parse(&usage, argc, argv, &args, &args.paths, &err);
	status = parsed ? status_of_parsing(parsed, &err) : compare(&args);
	strv_free(&args.paths);
	/* To git, a status of 1 or 2 would mean that this commit is bad. */
	if (bisect && (status == STATUS_REFUSED || fflush(stdout) || ferror(stdout)))
		return STATUS_BISECT_ABORT;
	return status;
}
