/* Finished rows from CSV with contest's column names, from a script or a spreadsheet. */
#include "harness/import/readers.h"

#include <csv.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "harness/import/posted_line.h"
#include "harness/record/bounds.h"
#include "kernels/jobs.h"
#include "lib/util/text.h"

#define MOST_COLUMNS 512
#define SEPARATORS ",;\t"
#define DIGITS "0123456789"
#define BRACKETS "()[]"
#define LABEL_NAMES "label fs"
/* Each ends in a unit of two letters. "time_min" could as well be the least time. */
#define TIME_NAMES_WITH_UNIT "time_ms time_us time_ns"
#define TIME_NAMES ("time_s time " TIME_NAMES_WITH_UNIT)
/* 31 years. More than that is a date. */
#define LONGEST_TIME_S 1e9

/* Of a column's names, the earlier counts. */
static const char *const figure_names[POSTED_FIELDS] = {
	[POSTED_TIME] = TIME_NAMES, [POSTED_CPU] = "cpu_pct cpu cpu%",
	[POSTED_LOADS] = "loads",   [POSTED_LCPU] = "lcpu_pct lcpu lcpu%",
	[POSTED_RATIO] = "ratio",   [POSTED_SPREAD] = "time_sd_pct sd sd%",
};

/* What may follow a figure, or stand in brackets in its title. */
static const struct {
	enum posted_field field;
	const char *names;
	double scale;
} units[] = {
	{ POSTED_TIME, "s sec secs seconds", 1 },
	{ POSTED_TIME, "ms msec milliseconds", 1e-3 },
	{ POSTED_TIME, "us µs usec microseconds", 1e-6 },
	{ POSTED_TIME, "ns nsec nanoseconds", 1e-9 },
	{ POSTED_TIME, "min minutes", 60 },
	{ POSTED_TIME, "h hours", 3600 },
	{ POSTED_CPU, "%", 1 },
	{ POSTED_LCPU, "%", 1 },
	{ POSTED_SPREAD, "%", 1 },
	{ POSTED_RATIO, "x", 1 },
	{ POSTED_OTHER, "s %", 1 },
};

/* What the figures of one table show about the point, or about the comma. */
struct mark {
	bool decimal; /* as in 1.5 */
	const char *doubtful; /* the first field like 1.234, interned, or NULL */
	const char *column;
	size_t line;
};

struct reader {
	struct posted_runs *runs;
	char separator;
	struct mark point;
	struct mark comma;
	size_t line; /* its number */
	struct strv titles;
	struct strv units; /* of each title */
	struct strv fields; /* of the row at hand */
	bool failed;
	struct error *err;
};

static bool has_title(const struct strv *fields, const char *names)
{
	/* "Time (s)" is time. */
	for (size_t i = 0; i < fields->count; i++)
		if (text_names_any(text_before(fields->items[i], BRACKETS), names))
			return true;
	return false;
}

/* The separator in a line of titles; 0 for any other line. */
static char separator_of(const char *line)
{
	for (const char *c = SEPARATORS; *c && strcasestr(line, "job"); c++) {
		AUTO_STRV struct strv fields = { 0 };

		strv_split(&fields, line, (char[]){ *c, '"', '\0' });
		if (has_title(&fields, LABEL_NAMES) && has_title(&fields, "job") &&
		    has_title(&fields, TIME_NAMES))
			return *c;
	}
	return 0;
}

/* The column with the earliest of the names, or SIZE_MAX. Two with that name are refused. */
static size_t column_of(struct reader *reader, const char *names)
{
	AUTO_STRV struct strv list = { 0 };
	size_t found = SIZE_MAX;

	strv_split(&list, names, " ");
	for (size_t k = 0; k < list.count && found == SIZE_MAX; k++) {
		for (size_t i = 0; i < reader->titles.count; i++) {
			if (!text_names(reader->titles.items[i], list.items[k]))
				continue;
			if (found != SIZE_MAX)
				reader->failed = fail(reader->err,
						      "two columns are called \"%s\"; rename one",
						      list.items[k]);
			found = i;
		}
	}
	return found;
}

/* "" without such a column, or for an unknown value. */
static const char *field_at(const struct reader *reader, size_t column)
{
	return column < reader->fields.count && !posted_is_unknown(reader->fields.items[column]) ?
		       reader->fields.items[column] :
		       "";
}

static const char *field_of(struct reader *reader, const char *names)
{
	return field_at(reader, column_of(reader, names));
}

static void remove_all(char *text, char unwanted)
{
	for (char *at; (at = strchr(text, unwanted));)
		memmove(at, at + 1, strlen(at));
}

/* A file with semicolons has decimal commas and any other has points, unless it shows otherwise. */
static bool is_decimal(const struct reader *reader, const struct mark *mark)
{
	const struct mark *usual = reader->separator == ';' ? &reader->comma : &reader->point;
	const struct mark *other = mark == &reader->comma ? &reader->point : &reader->comma;

	return !other->decimal && (mark->decimal || mark == usual);
}

/* Whether the mark in a number such as 1.234 could as well part thousands. */
static bool could_group(const char *text, const char *mark)
{
	return *text != '0' && mark > text && mark - text <= 3 && strspn(mark + 1, DIGITS) == 3 &&
	       strpbrk(text, ".,") == mark && !g_ascii_isxdigit(mark[4]);
}

/*
 * Reads a figure, which may have a decimal point or comma, grouped digits, and a unit. An empty
 * field is NaN. The last mark is taken for the decimal one, and check_marks() refuses the table if
 * that stays in doubt.
 */
static int parse_figure(struct reader *reader, size_t column, enum posted_field kind, double *value,
			struct error *err)
{
	const char *field = field_at(reader, column);
	AUTO_FREE char *text = xstrdup(field);
	const char *unit;
	struct mark *mark;
	char *last = NULL;
	char *end;

	*value = NAN;
	if (!*field || text_names_any(field, "- – — ? null none inf"))
		return 0;
	remove_all(text, ' ');
	for (char *c = text; (c = strpbrk(c, ".,")); c++)
		last = c;
	if (last) {
		mark = *last == ',' ? &reader->comma : &reader->point;
		if (kind == POSTED_OTHER && could_group(text, last) && !is_decimal(reader, mark))
			return 0;
		if (kind != POSTED_OTHER && !could_group(text, last))
			mark->decimal = true;
		else if (kind != POSTED_OTHER && !mark->doubtful)
			*mark = (struct mark){ mark->decimal, text_intern(field),
					       text_intern(reader->titles.items[column]),
					       reader->line };
		remove_all(text, *last == ',' ? '.' : ',');
		g_strdelimit(text, ",", '.');
	}
	*value = strtod(text, &end);
	if (end == text || !isfinite(*value) || strcasestr(text, "0x") == text)
		return fail(err, "\"%s\" is not a number", field);
	unit = *end ? end : reader->units.items[column];
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (units[i].field == kind && text_names_any(unit, units[i].names)) {
			*value *= units[i].scale;
			return 0;
		}
	}
	if (*end)
		return fail(err, "\"%s\" is not a number, or has an unknown unit", field);
	return *unit ? fail(err, "\"%s\" in the title is no unit of this column", unit) : 0;
}

static int check_marks(struct reader *reader, const struct mark *mark, const char *name)
{
	if (!mark->doubtful || is_decimal(reader, mark))
		return 0;
	reader->line = mark->line;
	return fail(reader->err,
		    "%s: the %s in \"%s\" may mark decimals or thousands; give a fourth decimal, "
		    "or no mark",
		    mark->column, name, mark->doubtful);
}

static int read_figures(struct reader *reader, struct posted_row *row, struct error *err)
{
	double runs;

	for (enum posted_field i = 0; i < POSTED_FIELDS; i++) {
		const char *names = figure_names[i];
		double *value = &row->figures[i];

		if (names && parse_figure(reader, column_of(reader, names), i, value, err))
			return fail_within(err, "%.*s", (int)strcspn(names, " "), names);
		if (*value < 0 || (i == POSTED_TIME && (*value == 0 || *value > LONGEST_TIME_S)))
			return fail(err, "\"%s\" cannot have been measured",
				    field_of(reader, names));
	}
	if (parse_figure(reader, column_of(reader, "runs"), POSTED_LOADS, &runs, err))
		return fail_within(err, "runs");
	if (runs < 0 || runs > UINT32_MAX || runs > floor(runs))
		return fail(err, "runs: \"%s\" is no count", field_of(reader, "runs"));
	row->runs_unknown = isnan(runs);
	row->runs = row->runs_unknown ? 0 : (uint32_t)runs;
	return 0;
}

/* Any other number may be one of the job's own. */
static void read_other_figures(struct reader *reader, struct posted_row *row)
{
	for (size_t i = 0; i < reader->titles.count && i < reader->fields.count; i++) {
		const char *title = reader->titles.items[i];
		bool other = *title && !text_names_any(title, "label kernel fs job runs");
		double value;

		for (size_t k = 0; k < POSTED_FIELDS; k++)
			other = other &&
				!(figure_names[k] && text_names_any(title, figure_names[k]));
		if (other && parse_figure(reader, i, POSTED_OTHER, &value, IGNORED_ERROR) == 0)
			posted_add_figure(row, title, value);
	}
}

static void read_names(struct reader *reader, struct posted_row *row)
{
	const char *label = field_of(reader, "label");
	const char *fs = field_of(reader, "fs");

	row->label = text_intern(*label ? label : fs);
	row->of_filesystem = !*label;
	row->fs = text_intern(fs);
	row->release = text_intern(field_of(reader, "kernel"));
	row->cache = text_intern(field_of(reader, "cache"));
	row->remark = text_intern(field_of(reader, "notes"));
	row->heading = text_intern_taken(text_trim(
		xprintf("%s %s", text_is(fs, row->label) ? "" : fs, field_of(reader, "varied"))));
}

static int add_row(struct reader *reader, struct error *err)
{
	const char *load = field_of(reader, "load");
	const char *known_load = *load ? prose_load_named(load, strlen(load)) : BASELINE_LOAD;
	const struct job *known_job = job_find(field_of(reader, "job"));
	const struct posted_work work = {
		.job = known_job ? known_job->work.name : field_of(reader, "job"),
		.job_params = field_of(reader, "job_params"),
		.load = known_load ? known_load : load,
		.load_params = field_of(reader, "load_params"),
		.load_details = field_of(reader, "load_params"),
	};
	struct posted_row row = posted_blank_row();

	read_names(reader, &row);
	if (!*row.label || !*work.job)
		return fail(err, "this row has no %s", *work.job ? "label" : "job");
	if (read_figures(reader, &row, err))
		return -1;
	read_other_figures(reader, &row);
	return posted_runs_add(reader->runs, &work, row, err) ? 0 : -1;
}

static int take_row(struct reader *reader, struct error *err)
{
	struct strv *fields = &reader->fields;

	while (fields->count && !*fields->items[fields->count - 1])
		text_replace(&fields->items[--fields->count], NULL);
	if (!reader->titles.count) {
		for (size_t i = 0; i < fields->count; i++) {
			const char *bracket = strpbrk(fields->items[i], BRACKETS);
			const char *unit = bracket ? bracket + 1 : "";
			const char *title = text_before(fields->items[i], BRACKETS);

			if (text_names_any(title, TIME_NAMES_WITH_UNIT))
				unit = title + strlen(title) - 2;
			strv_add(&reader->units, text_before(unit, BRACKETS));
			strv_add(&reader->titles, title);
		}
		return 0;
	}
	if (fields->count > reader->titles.count)
		return fail(err,
			    "this row has %zu fields and the titles %zu; put quotes around a field "
			    "with a \"%c\"",
			    fields->count, reader->titles.count, reader->separator);
	if (fields->count > 2)
		return add_row(reader, err);
	if (fields->count)
		results_warn(reader->runs->results, reader->runs->name, reader->line,
			     "this line is no row, and is left out");
	return 0;
}

/* contest puts an apostrophe before what a spreadsheet would take for a formula. */
static void on_field(void *data, size_t size, void *arg)
{
	struct reader *reader = arg;
	AUTO_FREE char *field = must(strndup(size ? data : "", size));
	const char *text = text_skip_bom(text_trim(field));

	if (reader->failed)
		return;
	if (reader->fields.count == MOST_COLUMNS || size > LONGEST_NAME_BYTES)
		reader->failed = fail(reader->err, "a row may have %d fields, each of %d bytes",
				      MOST_COLUMNS, LONGEST_NAME_BYTES);
	strv_take(&reader->fields,
		  text_utf8(text + (*text == '\'' && text[1] && strchr("=+-@", text[1]))));
}

static void on_row(int end, void *arg)
{
	struct reader *reader = arg;

	(void)end;
	if (!reader->failed && take_row(reader, reader->err))
		reader->failed = true;
	strv_free(&reader->fields);
}

static bool is_like_row(const char *line, char separator)
{
	return strchr(line, separator) != strrchr(line, separator) && strpbrk(line, DIGITS);
}

/* A sentence may have commas and digits too, but hardly a number alone between them. */
static bool has_figure(const char *line, char separator)
{
	AUTO_FREE char *pattern = xprintf(
		"%c *\"?(\\d[\\d.,:eE+-]*( ?\\S{1,3})?|#?N/?A)\"? *(%c|$)", separator, separator);

	return g_regex_match_simple(pattern, line, G_REGEX_RAW, 0);
}

/* The rows end at other titles or a signature. They may go on after prose. */
static size_t end_of_rows(const struct text_lines *lines, size_t first)
{
	struct posted_titles layout;
	size_t end = first + 1;

	for (; end < lines->count; end++) {
		const char *line = prose_unquoted(lines->items[end].text);

		if (separator_of(line) || text_is(line, "-- ") ||
		    posted_parse_header(line, &layout) == HEADER_WHOLE)
			break;
	}
	return end;
}

static int read_table(struct posted_runs *runs, struct text_lines *lines, size_t first,
		      char separator, struct error *err)
{
	struct reader reader = { .runs = runs, .separator = separator, .err = err };
	const size_t end = end_of_rows(lines, first);
	const char *titles = lines->items[first].text;
	const bool quoted = prose_unquoted(titles) != titles + strspn(titles, " \t");
	struct csv_parser parser;
	bool after_gap = false;
	bool in_prose = false;

	csv_init(&parser, 0);
	csv_set_delim(&parser, (unsigned char)separator);
	for (struct text_line *at = &lines->items[first]; at < &lines->items[end] && !reader.failed;
	     at++) {
		const char *text = prose_unquoted(at->text);
		AUTO_FREE char *line = xprintf("%s\n", quoted ? text : at->text);

		if (in_prose)
			in_prose = !is_like_row(text, separator) || !has_figure(text, separator);
		else if (after_gap && !parser.quoted)
			in_prose = *text && *text != separator && !is_like_row(text, separator);
		after_gap = !*text;
		if (in_prose)
			continue;
		*at->text = '\0';
		if (!parser.quoted)
			reader.line = at->number;
		if (csv_parse(&parser, line, strlen(line), on_field, on_row, &reader) !=
		    strlen(line))
			reader.failed = fail(err, "%s", csv_strerror(csv_error(&parser)));
	}
	if (!reader.failed && parser.quoted)
		reader.failed = fail(err, "a quote is never closed");
	reader.failed = reader.failed || check_marks(&reader, &reader.point, "point") ||
			check_marks(&reader, &reader.comma, "comma");
	csv_free(&parser);
	strv_free(&reader.titles);
	strv_free(&reader.units);
	strv_free(&reader.fields);
	return reader.failed ? fail_within(err, "%s:%zu", runs->name, reader.line) : 0;
}

int csv_take_rows(struct posted_runs *runs, struct text_lines *lines, struct error *err)
{
	int result = 0;

	for (size_t i = 0; i < lines->count && result == 0; i++) {
		const char separator = separator_of(prose_unquoted(lines->items[i].text));

		if (separator)
			result = read_table(runs, lines, i, separator, err);
	}
	posted_runs_end(runs, true);
	return result;
}
