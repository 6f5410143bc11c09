/* Finished rows from CSV with contest's column names, as a script writes it or a spreadsheet saves
 * it. */
#include "harness/import/readers.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "harness/import/posted_prose.h"
#include "harness/import/posted_runs.h"
#include "harness/record/bounds.h"
#include "kernels/jobs.h"
#include "lib/util/text.h"

#define MOST_COLUMNS 512
#define SEPARATORS ",;\t"
#define DIGITS "0123456789"
#define LABEL_NAMES "label fs"
#define TIME_NAMES "time_s time"

static const char *const figure_names[POSTED_FIELDS] = {
	[POSTED_TIME] = TIME_NAMES, [POSTED_CPU] = "cpu_pct cpu cpu%",
	[POSTED_LOADS] = "loads",   [POSTED_LCPU] = "lcpu_pct lcpu lcpu%",
	[POSTED_RATIO] = "ratio",   [POSTED_SPREAD] = "time_sd_pct sd sd%",
};

struct reader {
	struct posted_runs runs;
	char separator;
	bool decimal_commas; /* some field of these rows has one */
	size_t line; /* its number */
	struct strv titles;
	struct strv fields; /* of the row at hand */
	bool failed;
	struct error *err;
};

/* "Time (s)" is time. */
static char *title_of(const char *field)
{
	return text_trim(must(strndup(field, strcspn(field, "("))));
}

static bool are_titles(const struct strv *fields)
{
	static const char *const needed[] = { LABEL_NAMES, "job", TIME_NAMES };
	uint32_t found = 0;

	for (size_t k = 0; k < fields->count; k++) {
		AUTO_FREE char *title = title_of(fields->items[k]);

		for (size_t i = 0; i < COUNT_OF(needed); i++)
			found |= (uint32_t)text_names_any(title, needed[i]) << i;
	}
	return found == (1U << COUNT_OF(needed)) - 1;
}

/* Of a line of titles; 0 for any other. */
static char separator_of(const char *line)
{
	for (const char *c = SEPARATORS; *c && strcasestr(line, "job"); c++) {
		AUTO_STRV struct strv fields = { 0 };

		strv_split(&fields, line, (char[]){ *c, '"', '\0' });
		if (are_titles(&fields))
			return *c;
	}
	return 0;
}

/* "" without such a column. */
static const char *field_of(const struct reader *reader, const char *names)
{
	for (size_t i = 0; i < reader->titles.count && i < reader->fields.count; i++)
		if (text_names_any(reader->titles.items[i], names))
			return reader->fields.items[i];
	return "";
}

static void remove_all(char *text, char unwanted)
{
	for (char *at; (at = strchr(text, unwanted));)
		memmove(at, at + 1, strlen(at));
}

/* With a decimal point or comma, grouped digits, and a unit. NaN for an empty field. */
static int parse_figure(const struct reader *reader, const char *field, double *value,
			struct error *err)
{
	AUTO_FREE char *text = xstrdup(field);
	const char *doubtful;
	const char *point;
	char *comma;
	char *end;

	*value = NAN;
	if (!*field || text_names_any(field, "n/a -"))
		return 0;
	remove_all(text, ' ');
	comma = strrchr(text, ',');
	point = strrchr(text, '.');
	doubtful = comma && point	    ? NULL :
		   reader->decimal_commas   ? point :
		   reader->separator == ';' ? NULL :
					      comma;
	if (doubtful && *text != '0' && strspn(doubtful + 1, DIGITS) == 3)
		return fail(err,
			    "the %s in \"%s\" may mark decimals or thousands; give a fourth "
			    "decimal, or no mark",
			    *doubtful == ',' ? "comma" : "point", field);
	if (comma && (!point || point < comma)) {
		*comma = ';';
		remove_all(text, '.');
		*strrchr(text, ';') = '.';
	} else {
		remove_all(text, ',');
	}
	*value = strtod(text, &end);
	if (end == text || !isfinite(*value) || strpbrk(text, "xX") ||
	    (*end && !text_names_any(end, "s %")))
		return fail(err, "\"%s\" is not a number", field);
	return 0;
}

static int read_figures(const struct reader *reader, struct posted_row *row, struct error *err)
{
	double runs;

	for (size_t i = 0; i < POSTED_FIELDS; i++) {
		const char *names = figure_names[i];

		if (names && parse_figure(reader, field_of(reader, names), &row->figures[i], err))
			return fail_within(err, "%.*s", (int)strcspn(names, " "), names);
		if (row->figures[i] < 0 || (i == POSTED_TIME && row->figures[i] == 0))
			return fail(err, "\"%s\" cannot have been measured",
				    field_of(reader, names));
	}
	if (parse_figure(reader, field_of(reader, "runs"), &runs, err))
		return fail_within(err, "runs");
	if (runs < 0 || runs > UINT32_MAX || runs > floor(runs))
		return fail(err, "runs: \"%s\" is no count", field_of(reader, "runs"));
	row->runs_unknown = isnan(runs);
	row->runs = row->runs_unknown ? 0 : (uint32_t)runs;
	return 0;
}

/* Any other number may be one of the job's own. */
static void read_other_figures(const struct reader *reader, struct posted_row *row)
{
	for (size_t i = 0; i < reader->titles.count && i < reader->fields.count; i++) {
		const char *title = reader->titles.items[i];
		bool other = *title && !text_names_any(title, "label kernel fs job runs");
		struct error ignored;
		double value;

		for (size_t k = 0; k < POSTED_FIELDS; k++)
			other = other &&
				!(figure_names[k] && text_names_any(title, figure_names[k]));
		if (other && parse_figure(reader, reader->fields.items[i], &value, &ignored) == 0)
			posted_add_figure(row, title, value);
	}
}

static void read_names(const struct reader *reader, struct posted_row *row)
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
	const char *given = field_of(reader, "load");
	AUTO_FREE char *load = prose_load_named(given, strlen(given));
	const struct job *known = job_find(field_of(reader, "job"));
	const char *job = known ? known->work.name : field_of(reader, "job");
	struct posted_row row = posted_blank_row();
	struct pairs params = { 0 };
	struct posted_row *added;
	struct run *run;

	read_names(reader, &row);
	if (!*row.label || !*job)
		return fail(err, "this row has no %s", *job ? "label" : "job");
	if (read_figures(reader, &row, err))
		return -1;
	read_other_figures(reader, &row);
	posted_parse_params(field_of(reader, "job_params"), &params);
	run = posted_runs_add(&reader->runs, job, &params, row, err);
	pairs_free(&params);
	if (!run)
		return -1;
	added = &run->posted[run->posted_count - 1];
	added->load = imported_load(run,
				    load   ? load :
				    *given ? given :
					     BASELINE_LOAD,
				    field_of(reader, "load_params"));
	if (!run->header.plan.loads[added->load].params.names.count)
		posted_parse_params(field_of(reader, "load_params"),
				    &run->header.plan.loads[added->load].params);
	return 0;
}

static int take_row(struct reader *reader, struct error *err)
{
	struct strv *fields = &reader->fields;

	while (fields->count && !*fields->items[fields->count - 1])
		text_replace(&fields->items[--fields->count], NULL);
	if (!reader->titles.count) {
		for (size_t i = 0; i < fields->count; i++)
			strv_take(&reader->titles, title_of(fields->items[i]));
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
		results_warn(reader->runs.results, reader->runs.name, reader->line,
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
	reader->failed = reader->failed || take_row(reader, reader->err);
	strv_free(&reader->fields);
}

static bool is_like_row(const char *line, char separator)
{
	return strchr(line, separator) != strrchr(line, separator) && strpbrk(line, DIGITS);
}

/* The rows end at other titles, or at an empty line that prose follows. */
static size_t end_of_rows(const struct text_lines *lines, size_t first, char separator)
{
	bool after_gap = false;
	size_t end = first + 1;

	for (; end < lines->count; end++) {
		const char *line = prose_unquoted(lines->items[end].text);

		if (separator_of(line) || text_is(line, "-- ") ||
		    (*line && *line != separator && after_gap && !is_like_row(line, separator)))
			break;
		after_gap = !*line;
	}
	return end;
}

static bool has_decimal_comma(const char *line)
{
	for (const char *comma = line; (comma = strchr(comma, ',')); comma++)
		if (comma > line && strchr(DIGITS, comma[-1]) && strspn(comma + 1, DIGITS) &&
		    strspn(comma + 1, DIGITS) != 3)
			return true;
	return false;
}

static void read_rows(struct reader *reader, struct text_lines *lines, size_t first, size_t end)
{
	const char *titles = lines->items[first].text;
	const bool quoted = prose_unquoted(titles) != titles + strspn(titles, " \t");
	struct csv_parser parser;

	reader->decimal_commas = false;
	for (size_t i = first; i < end && reader->separator != ','; i++)
		reader->decimal_commas |= has_decimal_comma(lines->items[i].text);
	csv_init(&parser, 0);
	csv_set_delim(&parser, (unsigned char)reader->separator);
	for (struct text_line *at = &lines->items[first];
	     at < &lines->items[end] && !reader->failed; at++) {
		AUTO_FREE char *line =
			xprintf("%s\n", quoted ? prose_unquoted(at->text) : at->text);

		*at->text = '\0';
		if (!parser.quoted)
			reader->line = at->number;
		if (csv_parse(&parser, line, strlen(line), on_field, on_row, reader) !=
		    strlen(line))
			reader->failed = fail(reader->err, "%s", csv_strerror(csv_error(&parser)));
	}
	if (!reader->failed && parser.quoted)
		reader->failed = fail(reader->err, "a quote is never closed");
	csv_free(&parser);
	strv_free(&reader->titles);
	strv_free(&reader->fields);
}

int csv_take_rows(struct results *results, struct text_lines *lines, const char *name,
		  size_t *count, struct error *err)
{
	struct reader reader = { .runs = { .results = results, .name = name }, .err = err };

	for (size_t i = 0; i < lines->count && !reader.failed; i++) {
		reader.separator = separator_of(prose_unquoted(lines->items[i].text));
		if (reader.separator)
			read_rows(&reader, lines, i, end_of_rows(lines, i, reader.separator));
	}
	*count += reader.runs.rows;
	posted_runs_end(&reader.runs);
	return reader.failed ? fail_within(err, "%s:%zu", name, reader.line) : 0;
}
