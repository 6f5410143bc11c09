/* contest history */
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "harness/cli/commands.h"
#include "harness/format/formats.h"
#include "harness/import/input.h"
#include "harness/report/history.h"
#include "lib/util/text.h"

#define MOST_FILES 20000
#define FRESH_S (20 * 3600L)

struct arguments {
	double threshold;
	const char *format;
	bool news;
	bool identities;
};

#define AT(member) offsetof(struct arguments, member)

static const struct field rows[] = {
	{ "threshold", 0, FIELD_NUMBER, AT(threshold), "PCT", .flags = PERCENTAGE,
	  .help = "the least step that matters (default 3%)" },
	{ "news", 0, FIELD_FLAG, AT(news), NULL,
	  .help = "only steps that the last night has brought to\nlight, and otherwise nothing; "
		  "for cron" },
	{ "format", 0, FIELD_TEXT, AT(format), "F",
	  .help = "text (default), mail, markdown, html, csv or json" },
	{ "identities", 0, FIELD_FLAG, AT(identities), NULL, .help = IDENTITIES_HELP },
};

static const struct usage usage = {
	.command = "history",
	.synopsis =
		"[OPTION...] PATH...\n\n"
		"Shows each cell over time, across kernels and labels, and names the runs between\n"
		"which a figure changed for good. A PATH is a results file, or a directory of\n"
		"them. A damaged file is named and passed over.\n",
	.rows = rows,
	.row_count = COUNT_OF(rows),
	.closing =
		"Examples:\n"
		"  contest history results/\n"
		"  contest history --format html results/ > history.html\n"
		"\n"
		"Exit status: 0 done; 2 refused; 3 the latest step of some cell is for the worse,\n"
		"or a cell has begun to fail (with --news, only if that is new).\n",
};

/* Each file has its own, so that a damaged one leaves nothing behind. */
struct files {
	struct results **items;
	size_t count;
};

static void files_free(struct files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		results_free(files->items[i]);
		free(files->items[i]);
	}
	free(files->items);
}

/* Under --news, a file is complained of on one night, and not on all that follow. */
static bool is_quiet_about(const char *path, bool news_only)
{
	struct stat st;

	return news_only && stat(path, &st) == 0 && st.st_mtime < time(NULL) - FRESH_S;
}

static void read_file(struct files *files, const char *path, bool quiet)
{
	struct results *results = *ARRAY_PUSH(files->items, files->count) =
		xcalloc(1, sizeof(*results));
	AUTO_STRV struct strv paths = { 0 };
	struct error err;

	results->drop_timelines = true;
	strv_add(&paths, path);
	if ((quiet ? input_read : report_read)(results, &paths, &err) == 0) {
		if (results->run_count && results->runs->origin == ORIGIN_RESULTS &&
		    *results->runs->header.started)
			return;
		error_set(&err, "%s has no run with a date", intern_printable(path));
	}
	if (!quiet)
		notice("warning: %s; this file is passed over", err.text);
	results_free(results);
}

static int read_files(struct files *files, const struct strv *given, bool news_only,
		      struct error *err)
{
	AUTO_STRV struct strv paths = { 0 };
	struct stat st;

	if (!given->count)
		return fail(err, "history needs results files, or a directory such as results/");
	for (size_t i = 0; i < given->count; i++) {
		const bool piped = text_is(given->items[i], "-");

		if (!piped && stat(given->items[i], &st))
			return fail_errno(err, "cannot read %s", given->items[i]);
		if (!piped && S_ISDIR(st.st_mode))
			input_find_results(given->items[i], &paths);
		else
			strv_add(&paths, given->items[i]);
	}
	if (paths.count > MOST_FILES)
		return fail(err, "there are more than %d files; take fewer at a time", MOST_FILES);
	for (size_t i = 0; i < paths.count; i++)
		read_file(files, paths.items[i], is_quiet_about(paths.items[i], news_only));
	return 0;
}

static enum status print(const struct history *history, const struct format *format, bool news_only)
{
	AUTO_DOCUMENT struct document document = { 0 };
	bool worse = false;
	bool news = false;

	for_each(track, history->tracks) {
		worse |= (news_only ? track_newly_failing : track_got_worse)(history, track);
		for (size_t i = 0; news_only && i < track->step_count; i++) {
			news = news || track->steps[i].news;
			worse = worse ||
				(track->steps[i].news && text_is(track->steps[i].change, "worse"));
		}
	}
	if (news_only && !news && !worse)
		return STATUS_DONE;
	if (format->draw) {
		document = document_of_history(history, news_only, format->medium);
		format->draw(&document, stdout);
	} else {
		format->print_history(history, stdout);
	}
	return worse ? STATUS_REGRESSION : STATUS_DONE;
}

enum status command_history(int argc, char **argv)
{
	AUTO_STRV struct strv paths = { 0 };
	__attribute__((cleanup(files_free))) struct files files = { 0 };
	AUTO_HISTORY struct history history = { 0 };
	struct arguments args = { .threshold = DEFAULT_THRESHOLD };
	const struct format *format;
	struct error err;
	const enum parsed parsed = options_parse(&usage, argc, argv, &args, &paths, &err);

	if (parsed)
		return status_of_parsing(parsed, &err);
	format = format_for_comparison(args.format, &err);
	if (!format || read_files(&files, &paths, args.news, &err))
		return refuse(&err);
	history =
		history_of((const struct results *const *)files.items, files.count, args.threshold);
	if (!history.runs.count)
		return refuse_because("there is no results file (*.jsonl) with samples");
	history.identities = args.identities;
	if (!args.identities)
		identities_hide((const struct results *const *)files.items, files.count);
	for_each(table, history.runs)
		table_name_rows(table);
	return print(&history, format, args.news);
}
