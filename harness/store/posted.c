#include "harness/store/posted.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "harness/store/import.h"
#include "harness/store/mail.h"
#include "lib/text.h"
#include "loads/loads.h"

#define MOST_ROWS 5000
#define MOST_INITIALS 4
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
#define UNNAMED_LOAD "unknown"
#define OWN_JOB_LEAD "Job: "

enum place {
	OUTSIDE, /* before the first table, or in another benchmark's */
	INSIDE,
	INTERRUPTED, /* by prose, after which the table may go on */
};

struct scanner {
	struct results *results;
	const char *name;
	struct text_lines lines;
	size_t at;

	enum place place;
	struct posted_layout layout;
	char *job;
	char *load;
	char *mentioned; /* by the last prose: the load, if column titles come next */
	size_t run; /* SIZE_MAX until this job has a row */
	size_t rows;
	size_t unreadable_header; /* its line's number, or 0 */
};

/* Takes away "> > ", "| ", "AB> " and the "- " of a signed mail. */
static const char *unquoted(const char *line)
{
	for (;;) {
		size_t initials = 0;

		line += strspn(line, " \t>|");
		while (isalpha((unsigned char)line[initials]))
			initials++;
		if (initials && initials <= MOST_INITIALS && line[initials] == '>')
			line += initials;
		else if (text_starts(line, "- ") || text_starts(line, ": "))
			line++;
		else
			return line;
	}
}

static const char *line_at(const struct scanner *scanner, size_t index)
{
	return index < scanner->lines.count ? unquoted(scanner->lines.items[index].text) : "";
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

	strv_addf(&scanner->results->warnings, "%s:%zu: %s: %.100s", scanner->name,
		  line_number(scanner), problem, shown);
}

/* Some releases had loads that are gone, such as tar_load. Returns NULL for any other word. */
static char *load_named(const char *text, size_t length)
{
	AUTO_FREE char *name = text_trim(must(strndup(text, length)));
	const struct load *load;

	for (char *c = name; *c; c++)
		*c = (char)(*c == ' ' ? '_' : tolower((unsigned char)*c));
	load = load_find(name);
	if (load)
		return xstrdup(load->work.name);
	if (!strchr(name, '_') || name[strspn(name, NAME_CHARACTERS)] || memchr(text, ' ', length))
		return NULL;
	return strstr(name, "load") || text_starts(name, "io_") ? xstrdup(name) : NULL;
}

/* "io_load:", "*IO Load*", "io_load (size=1G):". */
static char *title_in(const char *line)
{
	const char *start = line + strspn(line, "*#=-[ ");
	size_t length = strcspn(start, ":(*=]\t");

	while (length && strchr(" -", start[length - 1]))
		length--;
	return load_named(start, length);
}

/* The load that a line of prose names, if it names just one. */
static char *mention_in(const char *line)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_STRV struct strv loads = { 0 };

	strv_split(&words, line, " \t,.:;()*\"'");
	for (size_t i = 0; i < words.count; i++) {
		AUTO_FREE char *load = load_named(words.items[i], strlen(words.items[i]));

		if (load)
			strv_add_once(&loads, load);
	}
	return loads.count == 1 ? xstrdup(loads.items[0]) : NULL;
}

static bool take_header(struct scanner *scanner)
{
	const char *line = line_at(scanner, scanner->at);
	AUTO_FREE char *joined = with_next_line(scanner);
	const enum posted_header header = posted_parse_header(line, &scanner->layout);
	char *own;

	if (header == HEADER_NONE)
		return false;
	if (header == HEADER_WITHOUT_RATIO &&
	    posted_parse_header(joined, &scanner->layout) == HEADER_WHOLE) {
		scanner->at++;
	} else if (header != HEADER_WHOLE) {
		warn(scanner, "this table lacks run counts or a Ratio column, and is left out");
		scanner->unreadable_header = line_number(scanner);
		scanner->place = OUTSIDE;
		return true;
	}
	own = load_named(line, strcspn(line, ": \t["));
	if (own || scanner->mentioned)
		text_replace(&scanner->load, own ? own : xstrdup(scanner->mentioned));
	text_replace(&scanner->mentioned, NULL);
	scanner->place = INSIDE;
	return true;
}

static void add_row(struct scanner *scanner, struct posted_row *row)
{
	struct sample sample = sample_blank();
	struct run *run;

	if (!scanner->load) {
		warn(scanner,
		     "no load is named above this row, so it is called \"" UNNAMED_LOAD "\"");
		scanner->load = xstrdup(UNNAMED_LOAD);
	}
	if (scanner->run == SIZE_MAX)
		scanner->run = import_run(scanner->results, ORIGIN_POSTED, scanner->name,
					  scanner->job ? scanner->job : "");
	run = &scanner->results->runs[scanner->run];
	row->of_filesystem = scanner->layout.of_filesystems;
	sample.posted = row;
	sample.load = import_load(run, scanner->load);
	for (int64_t copy = 1, taken = true; taken; copy++) {
		sample.kernel = import_kernel(run, row->label, copy);
		taken = false;
		for (size_t i = 0; i < run->sample_count; i++)
			taken |= run->samples[i].load == sample.load &&
				 run->samples[i].kernel == sample.kernel;
	}
	import_sample(run, sample);
	scanner->rows++;
	scanner->place = INSIDE;
	text_replace(&scanner->mentioned, NULL);
}

/* Every release printed its ratios with two decimals. */
static bool has_usual_ratio(const struct posted_row *row)
{
	const char *ratio = row->cells[POSTED_RATIO];
	const char *point = ratio ? strchr(ratio, '.') : NULL;

	return point ? strlen(point) == 3 : ratio && !isdigit((unsigned char)*ratio);
}

static struct posted_row *parse_wrapped_row(struct scanner *scanner)
{
	const char *next = line_at(scanner, scanner->at + 1);
	AUTO_FREE char *joined = with_next_line(scanner);
	struct posted_row *own = posted_parse_row(next, &scanner->layout);
	struct posted_row *row = NULL;

	if (!own && *next && posted_likeness(line_at(scanner, scanner->at)) != LIKE_NO_ROW)
		row = posted_parse_row(joined, &scanner->layout);
	posted_row_free(own);
	if (row && !has_usual_ratio(row)) {
		posted_row_free(row);
		return NULL;
	}
	scanner->at += row != NULL;
	return row;
}

static bool take_row(struct scanner *scanner)
{
	struct posted_row *row = posted_parse_row(line_at(scanner, scanner->at), &scanner->layout);

	if (!row && scanner->place == INSIDE)
		row = parse_wrapped_row(scanner);
	if (!row)
		return false;
	if (row->bracketed || scanner->place == INSIDE ||
	    (scanner->place == INTERRUPTED && has_usual_ratio(row))) {
		add_row(scanner, row);
		return true;
	}
	if (has_usual_ratio(row) || scanner->place == INTERRUPTED)
		warn(scanner, "this could be a row, but is taken for another table's and left out");
	posted_row_free(row);
	return true;
}

static bool take_title(struct scanner *scanner)
{
	char *load = title_in(line_at(scanner, scanner->at));

	if (!load)
		return false;
	text_replace(&scanner->load, load);
	text_replace(&scanner->mentioned, NULL);
	scanner->place = INSIDE;
	return true;
}

static bool is_rule(const char *line)
{
	return !line[strspn(line, "-=_+|:. \t")];
}

/* Three or more fields with wide gaps between them, none of which ends a sentence. */
static bool is_columnar(const char *line)
{
	size_t gaps = 0;

	for (const char *c = line; *c && c[1]; c++) {
		const size_t gap = strspn(c + 1, " \t");

		gaps += !strchr(" \t.?!", *c) && (gap > 1 || c[1] == '\t') && c[1 + gap];
	}
	return gaps >= 2;
}

static void take_other_line(struct scanner *scanner)
{
	const char *line = line_at(scanner, scanner->at);
	const enum posted_likeness likeness = posted_likeness(line);

	if (likeness == LIKE_ROW || (likeness == LIKE_FIGURES && scanner->place == INSIDE)) {
		warn(scanner, "this row does not fit its table's columns, and is left out");
		return;
	}
	if (text_starts(line, OWN_JOB_LEAD)) {
		line += strlen(OWN_JOB_LEAD);
		text_replace(&scanner->job, must(strndup(line, strspn(line, NAME_CHARACTERS))));
		scanner->run = SIZE_MAX;
	}
	text_replace(&scanner->mentioned, mention_in(line));
	if (is_columnar(line) && likeness == LIKE_NO_ROW)
		scanner->place = OUTSIDE;
	else if (scanner->place == INSIDE)
		scanner->place = INTERRUPTED;
}

static int scan(struct scanner *scanner, size_t last_line, struct error *err)
{
	for (; scanner->at < scanner->lines.count; scanner->at++) {
		if (!is_rule(line_at(scanner, scanner->at)) && !take_header(scanner) &&
		    !take_row(scanner) && !take_title(scanner))
			take_other_line(scanner);
		if (scanner->rows > MOST_ROWS)
			return fail(err, "%s:%zu: there are more than %d rows", scanner->name,
				    line_number(scanner), MOST_ROWS);
	}
	if (scanner->rows)
		return 0;
	return fail(err,
		    "%s:%zu: no table was found, nor are these results or 0.61 logs; a table has a "
		    "line such as \"Kernel [runs] Time CPU%% Loads LCPU%% Ratio\", and rows",
		    scanner->name,
		    scanner->unreadable_header ? scanner->unreadable_header : last_line);
}

int posted_read(struct results *results, const struct text_lines *lines, const char *name,
		struct error *err)
{
	struct scanner scanner = {
		.results = results,
		.name = name,
		.layout = posted_usual_layout,
		.run = SIZE_MAX,
	};
	int result;

	mail_unwrap(lines, &scanner.lines);
	result = scan(&scanner, lines->count ? lines->items[lines->count - 1].number : 1, err);
	text_lines_free(&scanner.lines);
	free(scanner.job);
	free(scanner.load);
	free(scanner.mentioned);
	return result;
}
