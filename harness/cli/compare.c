/* contest compare */
#include "harness/cli/compare.h"

#include "harness/format/formats.h"
#include "harness/report/report.h"
#include "harness/stats/summary.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

#define MISMATCHES_SHOWN 8

#define AT(member) offsetof(struct compare_request, member)

static const struct field rows[] = {
	{ "old", 0, FIELD_TEXT, AT(old_choice), "NAME",
	  .help = "where OLD holds several: a label, release or host" },
	{ "new", 0, FIELD_TEXT, AT(new_choice), "NAME", .help = "the same for NEW" },
	{ "threshold", 0, FIELD_NUMBER, AT(criteria.threshold), "PCT", .flags = PERCENTAGE,
	  .help = "the slowdown that matters (default: the run's, or 3%)" },
	{ "on", 0, FIELD_TEXT, AT(criteria.on), "FIGURE[,...]",
	  .help = "the columns that decide, such as time or commit_p99_ms" },
	{ "format", 0, FIELD_TEXT, AT(format), "F",
	  .help = "text (default), mail, markdown, html, csv or json" },
	{ "details", 0, FIELD_FLAG, AT(details), NULL, .help = "every figure and remark" },
	{ "bisect", 0, FIELD_FLAG, AT(bisect), NULL, .help = "exit as \"git bisect run\" expects" },
	{ "identities", 0, FIELD_FLAG, AT(identities), NULL, .help = IDENTITIES_HELP },
};

static const struct usage usage = {
	.command = "compare",
	.synopsis =
		"[OPTION...] OLD [NEW]\n\n"
		"Says for each cell whether the job and the load's rate are better, worse, the\n"
		"same or inconclusive. OLD and NEW are results files, or directories of them or\n"
		"of 0.61 logs. With one path, each of its kernels is set against the first.\n",
	.rows = rows,
	.row_count = COUNT_OF(rows),
	.closing =
		"Examples:\n"
		"  contest compare before.jsonl after.jsonl\n"
		"  contest compare --on commit_p99_ms two-kernels.jsonl\n"
		"  contest compare --old 6.1 --new 6.1-patched results/\n"
		"\n"
		"Exit status: 0 no regression was found; 1 NEW has a failed sample, or no loaded\n"
		"cell could be compared; 2 refused; 3 a regression. With --bisect: 0 same or\n"
		"better; 1 worse; 125 inconclusive, or NEW is missing or has a failed sample;\n"
		"128 refused, or no loaded cell could be compared.\n",
};

struct input {
	struct results results;
	struct summary summary;
	struct sides sides;
	const struct side *side; /* the chosen one */
};

#define AUTO_INPUT __attribute__((cleanup(input_free)))

static void input_free(struct input *input)
{
	sides_free(&input->sides);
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
	for (size_t i = 0; i < input->results.run_count; i++)
		if (input->results.runs[i].origin == ORIGIN_POSTED)
			return fail(err,
				    "%s: a posted table has no single samples, so it cannot be "
				    "compared; \"contest report\" sets it beside yours",
				    path);
	input->summary = summary_of(&input->results);
	input->sides = sides_of(&input->summary);
	input->side = sides_choose(&input->sides, choice, option, err);
	return input->side ? 0 : fail_within(err, "%s", path);
}

static void explain_mismatch(const struct comparison *comparison, struct error *err)
{
	AUTO_STRV struct strv lines = { 0 };

	error_set(err,
		  "no %s of the old has just one like it in the new; all but kernel, label and "
		  "machine must agree",
		  comparison->count ? "loaded cell" : "cell");
	comparison_mismatches(comparison, &lines);
	for (size_t i = 0; i < min_u64(lines.count, MISMATCHES_SHOWN); i++)
		error_append(err, "\n  %s", intern_printable(lines.items[i]));
}

static bool has_failed_samples(const struct side *side, bool with_timeouts)
{
	for_each(cell, side->cells)
		if (cell->failed > (with_timeouts ? 0 : cell->timed_out))
			return true;
	return false;
}

static enum status bisect_status(const struct comparison *comparison)
{
	if (has_failed_samples(comparison->new_side, false) ||
	    comparison->verdict == VERDICT_INCONCLUSIVE)
		return STATUS_BISECT_SKIP;
	return comparison->verdict >= VERDICT_STARVED ? STATUS_BISECT_BAD : STATUS_DONE;
}

static enum status plain_status(const struct comparison *comparison)
{
	if (comparison->verdict >= VERDICT_STARVED)
		return STATUS_REGRESSION;
	return has_failed_samples(comparison->new_side, true) ? STATUS_FAILED : STATUS_DONE;
}

static enum status print_comparison(const struct compare_request *request,
				    const struct format *format, const struct side *old_side,
				    const struct side *new_side)
{
	AUTO_COMPARISON struct comparison comparison =
		comparison_of(old_side, new_side, request->criteria);
	struct error err;

	if (comparison_check_figures(new_side->summary, intern_join(&comparison.on, ","), &err))
		return refuse(&err);
	comparison.identities = request->identities;
	comparison.details = request->details || format->medium == MEDIUM_PAGE;
	comparison.for_mail = format->medium == MEDIUM_POST;
	if (comparison.count)
		format_print_comparison(format, &comparison, stdout);
	if (comparison.count && !comparison_misses_loads(&comparison))
		return (request->bisect ? bisect_status : plain_status)(&comparison);
	fflush(stdout);
	explain_mismatch(&comparison, &err);
	error_print(&err);
	return comparison.count && !request->bisect ? STATUS_FAILED : STATUS_REFUSED;
}

/* Sets each other kernel of OLD's path against it. */
static enum status compare_within(const struct compare_request *request,
				  const struct format *format, const struct input *input,
				  const char *path)
{
	const struct sides sides = input->sides;
	enum status status = STATUS_DONE;

	if (sides.count < 2)
		return refuse_because(
			"%s has samples of only one kernel, so compare needs OLD and NEW", path);
	if (sides.count > 2 && (format != formats[0] || request->bisect))
		return refuse_because(
			"only plain text holds several comparisons; pick one with --new");
	if (!request->identities)
		identities_hide((const struct results *[]){ &input->results }, 1);
	for (size_t i = 0, printed = 0; i < sides.count; i++) {
		enum status own;

		if (&sides.items[i] == input->side)
			continue;
		fputs(printed++ ? "\n" : "", stdout);
		own = print_comparison(request, format, input->side, &sides.items[i]);
		status = own > status ? own : status;
	}
	return status;
}

enum status compare_carry_out(const struct compare_request *request, const struct strv *paths)
{
	const char *old_choice =
		request->old_choice || paths->count > 1 ? request->old_choice : "#1";
	AUTO_INPUT struct input old_input = { 0 };
	AUTO_INPUT struct input new_input = { 0 };
	struct error err;
	const struct format *format = format_for_comparison(request->format, &err);
	const char *new_path;

	if (paths->count < 1 || paths->count > 2)
		return refuse_because(
			"compare needs OLD and NEW, or one path with several kernels");
	if (!format || read_side(&old_input, paths->items[0], old_choice, "--old", &err))
		return refuse(&err);
	if (paths->count == 1 && !request->new_choice)
		return compare_within(request, format, &old_input, paths->items[0]);
	new_path = paths->items[paths->count - 1];
	if (read_side(&new_input, new_path, request->new_choice, "--new", &err)) {
		const bool unbuilt =
			!file_exists("%s", new_path) ||
			(new_input.results.run_count &&
			 new_input.results.runs->origin != ORIGIN_POSTED && !new_input.sides.count);

		error_print(&err);
		return request->bisect && unbuilt ? STATUS_BISECT_SKIP : STATUS_REFUSED;
	}
	if (!request->identities)
		identities_hide(
			(const struct results *[]){ &old_input.results, &new_input.results }, 2);
	return print_comparison(request, format, old_input.side, new_input.side);
}

enum status command_compare(int argc, char **argv)
{
	AUTO_STRV struct strv paths = { 0 };
	struct compare_request request = { .criteria = RECORDED_CRITERIA };
	struct error err;
	const enum parsed parsed = options_parse(&usage, argc, argv, &request, &paths, &err);

	return parsed ? status_of_parsing(parsed, &err) : compare_carry_out(&request, &paths);
}
