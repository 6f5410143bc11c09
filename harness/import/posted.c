/*
 * Finds contest's tables in a mail or in pasted text, among prose and other tables. After a line
 * "Job: ...", the text is a report of contest's own, whose other tables earn no warning.
 */
#include "harness/import/readers.h"

#include <ctype.h>
#include <glib.h>
#include <string.h>

#include "harness/import/posted_line.h"
#include "lib/util/text.h"

#define LONGEST_JOB_NAME 256
#define LONGEST_HEADING 32
#define MOST_WRAPPED_LINES 200
#define MOST_ABBREVIATIONS 1000
#define LONGEST_MARKDOWN_LINE 2000
#define UNNAMED "unknown"
#define OWN_JOB_LEAD "Job: "

enum state {
	BEFORE_ANY,
	INSIDE,
	INTERRUPTED, /* by prose, after which the table may go on */
	IN_ANOTHER, /* benchmark's table */
};

struct scanner {
	struct posted_runs runs;
	struct text_lines lines;
	size_t at;

	enum state state;
	struct posted_titles layout;
	double figures[MOST_TITLES]; /* of the row at hand, by column */
	/* Its job is "" unless contest wrote the text, and its load until one is named. */
	struct posted_work work;
	const char *heading;
	struct strv abbreviations; /* "~1 = NAME", for the names that a report has cut short */
	/* What has come since the last row. */
	bool titled;
	bool headed;
	struct prose last_prose;
	bool failed;
	struct error *err;
	size_t unreadable_header; /* its line's number, or 0 */
};

static const char *line_at(const struct scanner *scanner, size_t index)
{
	return index < scanner->lines.count ? prose_unquoted(scanner->lines.items[index].text) : "";
}

static size_t line_number(const struct scanner *scanner)
{
	return scanner->lines.items[scanner->at].number;
}

/* A mailer may have wrapped the line. */
static char *with_next_line(const struct scanner *scanner)
{
	return xprintf("%s %s", line_at(scanner, scanner->at), line_at(scanner, scanner->at + 1));
}

static void warn(struct scanner *scanner, const char *problem)
{
	AUTO_FREE char *shown = text_trim(text_printable(line_at(scanner, scanner->at)));

	results_warn(scanner->runs.results, scanner->runs.name, line_number(scanner), "%s: %.100s",
		     problem, shown);
}

static bool is_row(const char *line, const struct posted_titles *layout)
{
	double figures[MOST_TITLES];
	struct posted_row row;

	return posted_parse_row(line, layout, &row, figures);
}

static bool in_own_report(const struct scanner *scanner)
{
	return *scanner->work.job;
}

static bool under_no_load(const struct scanner *scanner)
{
	return text_is(scanner->work.load, BASELINE_LOAD);
}

static bool take_header(struct scanner *scanner)
{
	const char *line = line_at(scanner, scanner->at);
	const char *next = line_at(scanner, scanner->at + 1);
	AUTO_FREE char *joined = with_next_line(scanner);
	struct posted_titles layout;
	enum posted_header header = posted_parse_header(line, &layout);
	const char *own;

	if (header == HEADER_NONE)
		return false;
	if (header == HEADER_WITHOUT_RUNS) {
		layout.without_runs = !is_row(next, &layout);
		header = is_row(next, &layout) ? HEADER_WHOLE : header;
		/* A report's legend names the columns too, but in sentences. */
		if (header != HEADER_WHOLE && (in_own_report(scanner) || strpbrk(line, ".,;")))
			return false;
	} else if (header == HEADER_WITHOUT_RATIO &&
		   posted_parse_header(joined, &layout) == HEADER_WHOLE) {
		header = HEADER_WHOLE;
		scanner->at++;
	} else if (header == HEADER_WITHOUT_RATIO &&
		   (in_own_report(scanner) || (scanner->titled && under_no_load(scanner)))) {
		header = HEADER_WHOLE;
		posted_parse_header(line, &layout);
	}
	if (header != HEADER_WHOLE) {
		warn(scanner, "this table lacks Time, Ratio or rows that fit, and is left out");
		scanner->unreadable_header = line_number(scanner);
		scanner->state = IN_ANOTHER;
		return true;
	}
	own = prose_load_named(line, strcspn(line, ": \t["));
	if (own)
		scanner->work.load = own;
	scanner->titled |= own != NULL;
	scanner->headed = true;
	scanner->layout = layout;
	scanner->state = INSIDE;
	return true;
}

/* A title holds. Without one, the prose above may name the load; any doubt gets a warning. */
static void settle_load(struct scanner *scanner)
{
	const struct prose *prose = &scanner->last_prose;
	const bool new_table = scanner->headed || prose->kind == PROSE_HEADING;
	const bool other = prose->load && !text_is(prose->load, scanner->work.load);
	bool doubt;

	if (scanner->titled)
		return;
	if (prose->load && (new_table || !*scanner->work.load)) {
		scanner->work.load = prose->load;
		doubt = prose->several_loads;
	} else {
		doubt = !*scanner->work.load || other || (new_table && prose->kind != PROSE_RULE);
	}
	if (!*scanner->work.load)
		scanner->work.load = UNNAMED;
	if (doubt)
		warn(scanner,
		     intern_printf("no title names this row's load, which is taken as \"%s\"",
				   scanner->work.load));
}

/* "ext4:noatime,da~1" or "ionice=idle ~1" becomes the name that a line "~1 = ..." gives. */
static const char *unabbreviated(const struct scanner *scanner, const char *name)
{
	const char *mark = strrchr(name, '~');
	AUTO_FREE char *part = mark ? g_strchomp(must(strndup(name, (size_t)(mark - name)))) : NULL;
	const char *start = mark ? intern_printf("%s = ", mark) : NULL;

	for (size_t i = 0; start && i < scanner->abbreviations.count; i++)
		if (text_starts(scanner->abbreviations.items[i], start) &&
		    strstr(scanner->abbreviations.items[i] + strlen(start), part))
			return text_intern(scanner->abbreviations.items[i] + strlen(start));
	return name;
}

/* Under the title "fs,age", the row "ext4,1" is "ext4 age=1". */
static const char *full_name(const struct scanner *scanner, const char *label)
{
	const char *name = unabbreviated(scanner, label);
	AUTO_STRV struct strv keys = { 0 };
	AUTO_STRV struct strv values = { 0 };

	strv_split(&keys, unabbreviated(scanner, scanner->layout.corner), ",");
	strv_split(&values, name, ",");
	if (!in_own_report(scanner) || keys.count != values.count)
		return name;
	for (size_t i = 0; i < keys.count; i++)
		if (!text_names_any(keys.items[i], "Filesystem fs Kernel Setting"))
			text_replace(&values.items[i],
				     xprintf("%s=%s", keys.items[i], values.items[i]));
	return intern_join(&values, " ");
}

/* The load's rate, and the job's own figures. A run with those gets the job's table for them. */
static void add_other_figures(const struct scanner *scanner, struct run *run)
{
	struct posted_row *row = &run->posted[run->posted_count - 1];
	struct workload_record *job = &run->header.plan.job;
	const struct view view = posted_view_of(job->name, 0);
	bool viewed = false;

	for (size_t i = 0; i < scanner->layout.count; i++) {
		const char *title = scanner->layout.names[i];

		if (scanner->layout.fields[i] != POSTED_OTHER)
			continue;
		if (text_is(title, "MB/s"))
			posted_add_figure(row, "load_rate", scanner->figures[i]);
		for (size_t k = 0; k < view.metric_count; k++) {
			if (!text_is(title, view.metrics[k].title))
				continue;
			posted_add_figure(row, view.metrics[k].key, scanner->figures[i]);
			viewed = true;
		}
	}
	if (viewed && !job->view_count)
		*ARRAY_PUSH(job->views, job->view_count) = view;
	else
		free(view.metrics);
}

static void add_row(struct scanner *scanner, struct posted_row row)
{
	struct run *run;
	/* Some posted one kernel with a row for each load. */
	const char *own_load =
		scanner->titled ? NULL : prose_load_named(row.label, strlen(row.label));

	row.label = full_name(scanner, row.label);
	/* It was new when that mail was written. */
	if (text_ends(row.label, NEW_ROW_MARK))
		row.label = intern_printf("%.*s", (int)(strlen(row.label) - strlen(NEW_ROW_MARK)),
					  row.label);
	if (own_load) {
		scanner->work.load = own_load;
		row.label = UNNAMED;
	} else {
		settle_load(scanner);
	}
	row.heading = scanner->heading;
	/* A short report leaves out what is constant. */
	if (!row.cells[POSTED_RATIO] && under_no_load(scanner)) {
		row.cells[POSTED_RATIO] = "1.00";
		row.figures[POSTED_RATIO] = 1;
	}
	run = posted_runs_add(&scanner->runs, &scanner->work, row, scanner->err);
	scanner->failed = !run;
	if (run)
		add_other_figures(scanner, run);
	scanner->state = INSIDE;
	scanner->titled = scanner->headed = false;
	scanner->last_prose = (struct prose){ .kind = PROSE_RULE };
}

static bool has_decimals(const char *cell, size_t count)
{
	const char *point = cell ? strchr(cell, '.') : NULL;

	return point ? strlen(point + 1) == count : cell && !isdigit((unsigned char)*cell);
}

/* Every release printed Ratio with two decimals. Those that may leave it out give CPU% one. */
static bool has_usual_decimals(const struct posted_row *row)
{
	return row->cells[POSTED_RATIO] ? has_decimals(row->cells[POSTED_RATIO], 2) :
					  has_decimals(row->cells[POSTED_CPU], 1);
}

static bool parse_wrapped_row(struct scanner *scanner, struct posted_row *row)
{
	const char *line = line_at(scanner, scanner->at);
	const char *next = line_at(scanner, scanner->at + 1);
	const bool label_alone = *line && *next == '[' && line[strlen(line) - 1] != ':';
	AUTO_FREE char *joined = with_next_line(scanner);
	const bool found = *next && !is_row(next, &scanner->layout) &&
			   (label_alone || posted_likeness(line) != LIKE_NO_ROW) &&
			   posted_parse_row(joined, &scanner->layout, row, scanner->figures) &&
			   has_usual_decimals(row);

	scanner->at += found;
	return found;
}

/* Without brackets or a load's name, figures under a heading such as "tiobench:" are not ours. */
static bool belongs(const struct scanner *scanner, const struct posted_row *row)
{
	const struct prose *prose = &scanner->last_prose;

	if (scanner->state != INTERRUPTED)
		return scanner->state == INSIDE || (scanner->state == BEFORE_ANY && row->bracketed);
	if (row->bracketed)
		return true;
	return has_usual_decimals(row) &&
	       (scanner->titled || prose->load || prose->kind != PROSE_HEADING);
}

static bool take_row(struct scanner *scanner)
{
	struct posted_row row;

	if (!posted_parse_row(line_at(scanner, scanner->at), &scanner->layout, &row,
			      scanner->figures) &&
	    !(scanner->state == INSIDE && parse_wrapped_row(scanner, &row)))
		return false;
	if (belongs(scanner, &row))
		add_row(scanner, row);
	else if (row.bracketed || (!in_own_report(scanner) &&
				   (has_usual_decimals(&row) || scanner->state == INTERRUPTED)))
		warn(scanner, "this could be a row, but is taken for another table's and left out");
	return true;
}

static bool take_damaged_row(struct scanner *scanner)
{
	static const enum posted_likeness least[] = {
		[BEFORE_ANY] = LIKE_BRACKETED_ROW,
		[INSIDE] = LIKE_FIGURES,
		[INTERRUPTED] = LIKE_ROW,
		[IN_ANOTHER] = LIKE_BRACKETED_ROW,
	};
	const char *line = line_at(scanner, scanner->at);
	/* In a report, a gap, "Remarks: ..." or "~1 = ..." ends a table. */
	const bool in_table = scanner->state == INSIDE && *line_at(scanner, scanner->at - 1) &&
			      *line != '~' && !strstr(line, ": ");

	if (posted_likeness(line) <
	    least[in_own_report(scanner) && !in_table ? IN_ANOTHER : scanner->state])
		return false;
	warn(scanner, "this row does not fit its table's columns, and is left out");
	return true;
}

static size_t indentation_at(const struct scanner *scanner, size_t index)
{
	return *line_at(scanner, index) ?
		       (size_t)(line_at(scanner, index) - scanner->lines.items[index].text) :
		       0;
}

/* The line from `start` on, with the indented lines that go on with it. Moves to the last. */
static char *take_paragraph(struct scanner *scanner, const char *start)
{
	const size_t first = scanner->at;
	g_autoptr(GString) joined = g_string_new(start);

	while (scanner->at + 1 - first < MOST_WRAPPED_LINES &&
	       indentation_at(scanner, scanner->at + 1) > indentation_at(scanner, first))
		g_string_append_printf(joined, " %s", line_at(scanner, ++scanner->at));
	/* A backslash ends a line that was broken within a word. */
	g_string_replace(joined, "\\ ", "", 0);
	return text_trim(text_utf8(joined->str));
}

/* "Job: postmark (number=500, ...); -j8; cache: remount". */
static void take_job(struct scanner *scanner, const char *name)
{
	const size_t length = min_u64(strcspn(name, " (;"), LONGEST_JOB_NAME);

	posted_runs_end(&scanner->runs, false);
	scanner->work.job = intern_printf("%.*s", (int)length, name);
	scanner->work.job_details = text_intern_taken(take_paragraph(scanner, name + length));
}

/* "(size=1G, sync=range)", in the title or on the line below. */
static void take_load_details(struct scanner *scanner)
{
	const char *start = strchr(line_at(scanner, scanner->at), '(');
	AUTO_FREE char *details = NULL;
	char *end;

	scanner->work.load_details = "";
	if (in_own_report(scanner) && !start && *line_at(scanner, scanner->at + 1) == '(')
		start = line_at(scanner, ++scanner->at);
	if (!in_own_report(scanner) || !start)
		return;
	details = take_paragraph(scanner, start + 1);
	end = strrchr(details, ')');
	if (end)
		*end = '\0';
	scanner->work.load_details = text_intern(details);
}

static void take_prose(struct scanner *scanner)
{
	const char *line = line_at(scanner, scanner->at);
	/* In a report, a title's settings may go on in indented lines. */
	const char *load = prose_load_named(line, strcspn(line, "("));
	const bool wrapped =
		load && in_own_report(scanner) &&
		indentation_at(scanner, scanner->at + 1) > indentation_at(scanner, scanner->at);
	const struct prose prose = prose_of(wrapped ? load : line);

	if (prose.kind == PROSE_RULE)
		return;
	scanner->last_prose = prose;
	if (text_starts(line, OWN_JOB_LEAD))
		take_job(scanner, line + strlen(OWN_JOB_LEAD));
	else if (prose.kind == PROSE_HEADING && !prose.load && text_ends(line, ":") &&
		 strlen(line) <= LONGEST_HEADING)
		scanner->heading = intern_printf("%.*s", (int)(strlen(line) - 1), line);
	if (prose.kind == PROSE_TITLE) {
		scanner->work.load = prose.load;
		take_load_details(scanner);
		scanner->titled = true;
		scanner->state = INSIDE;
	} else if (prose.kind == PROSE_COLUMN_TITLES && scanner->state != BEFORE_ANY) {
		scanner->state = IN_ANOTHER;
	} else if (scanner->state == INSIDE || (prose.kind == PROSE_HEADING && prose.load)) {
		scanner->state = INTERRUPTED;
	}
}

/* Markdown, which is known by the rule under a table's titles, loses the backticks of its code. */
static void unmark(struct text_lines *lines)
{
	g_autoptr(GRegex) code = must(g_regex_new("(?<!`)(`++) ?(.+?) ?\\1", G_REGEX_RAW, 0, NULL));
	bool markdown = false;

	for (size_t i = 0; i < lines->count && !markdown; i++)
		markdown = strstr(lines->items[i].text, "---: |");
	for (struct text_line *line = lines->items; markdown && line < lines->items + lines->count;
	     line++)
		if (strchr(line->text, '`') && strlen(line->text) <= LONGEST_MARKDOWN_LINE)
			text_replace(&line->text, must(g_regex_replace(code, line->text, -1, 0,
								       "\\2", 0, NULL)));
}

static void find_abbreviations(struct scanner *scanner)
{
	for (; scanner->at < scanner->lines.count; scanner->at++) {
		const char *line = line_at(scanner, scanner->at);

		if (*line == '~' && strstr(line, " =") &&
		    scanner->abbreviations.count < MOST_ABBREVIATIONS)
			strv_take(&scanner->abbreviations, take_paragraph(scanner, line));
	}
	scanner->at = 0;
}

static int scan(struct scanner *scanner, size_t last_line, struct error *err)
{
	unmark(&scanner->lines);
	find_abbreviations(scanner);
	for (; scanner->at < scanner->lines.count; scanner->at++) {
		if (!take_header(scanner) && !take_row(scanner) && !take_damaged_row(scanner))
			take_prose(scanner);
		if (scanner->failed)
			return fail_within(err, "%s:%zu", scanner->runs.name, line_number(scanner));
	}
	if (scanner->runs.rows)
		return 0;
	return fail(err,
		    "%s:%zu: no table was found, nor are these results, 0.61 logs or PostMark's "
		    "reports; a table has a "
		    "line such as \"Kernel [runs] Time CPU%% Loads LCPU%% Ratio\" or, in CSV, "
		    "\"label,job,time_s\", and rows",
		    scanner->runs.name,
		    scanner->unreadable_header ? scanner->unreadable_header : last_line);
}

int posted_read(struct results *results, const struct text_lines *lines, const char *name,
		struct error *err)
{
	struct scanner scanner = {
		.runs = { .results = results, .name = name },
		/* That of contest 0.61, for rows that have lost their titles. */
		.layout = { .corner = "",
			    .fields = { POSTED_TIME, POSTED_CPU, POSTED_LOADS, POSTED_LCPU,
					POSTED_RATIO },
			    .count = 5 },
		.work = { .job = "", .load = "", .load_details = "" },
		.heading = "",
		.err = err,
	};
	const size_t last_line = lines->count ? lines->items[lines->count - 1].number : 1;
	const bool failed = mail_unwrap(lines, name, &scanner.lines, err) ||
			    csv_take_rows(&scanner.runs, &scanner.lines, err) ||
			    postmark_take_reports(&scanner.runs, &scanner.lines, err) ||
			    scan(&scanner, last_line, err);

	/* Most headings only say "Results:". */
	posted_runs_end(&scanner.runs, false);
	text_lines_free(&scanner.lines);
	strv_free(&scanner.abbreviations);
	return failed ? -1 : 0;
}
