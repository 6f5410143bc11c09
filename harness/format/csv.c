#include "harness/format/csv.h"

#include <math.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/report/fields.h"
#include "harness/report/views.h"
#include "lib/util/text.h"

#define SIGNIFICANT_DIGITS 6

/* A spreadsheet would run it as a formula, and some trim a cell before they look. */
static bool looks_like_formula(const char *text)
{
	const char *first = text + strspn(text, " \n");

	return *first && strchr("=+-@\t\r", *first);
}

/*
 * Line ends and tabs are data within quotes; other control characters could drive a terminal. A
 * spreadsheet that expects semicolons does not see the quotes, and starts a cell within the text.
 */
static void print_harmless(const char *text, FILE *out)
{
	while (*text) {
		const size_t length = strcspn(text, "\";\t\r\n");
		AUTO_FREE char *piece = must(strndup(text, length));
		AUTO_FREE char *printable = text_printable(piece);

		fputs(printable, out);
		text += length;
		if (!*text)
			break;
		fputc(*text, out);
		if (*text == '"')
			fputc('"', out);
		else if (text[1] && strchr("=+-@", text[1]))
			fputc('\'', out);
		text++;
	}
}

static void print_text(const char *text, FILE *out)
{
	const char *quote = strpbrk(text, ",;\"\t\r\n") ? "\"" : "";

	fprintf(out, "%s%s", quote, looks_like_formula(text) ? "'" : "");
	print_harmless(text, out);
	fputs(quote, out);
}

static void print_number(double value, bool whole, FILE *out)
{
	AUTO_FREE char *text = figure_shown(value, whole ? 0 : SIGNIFICANT_DIGITS, 0);

	if (isfinite(value))
		fputs(text, out);
}

static void print_value(const struct column *column, const struct line *line, FILE *out)
{
	AUTO_FREE char *text = column->type == COLUMN_TEXT ? column->text(line) : NULL;
	const struct posted_row *posted = column->posted ? line->cell->posted : NULL;

	if (text)
		print_text(text, out);
	else if (posted && isfinite(column_number(column, line)))
		fputs(posted->cells[column->posted], out);
	else
		print_number(column_number(column, line), column->type == COLUMN_COUNT, out);
}

static void print_line(const struct line *line, const struct fields *fields, FILE *out)
{
	json_auto_t *own = views_columns(line);

	for (size_t i = 0; i < fields->count; i++) {
		const struct field *field = &fields->items[i];

		if (i)
			fputc(',', out);
		if (field->column)
			print_value(field->column, line, out);
		else
			print_number(get_figure(own, field->name),
				     json_is_integer(json_object_get(own, field->name)), out);
	}
	fputc('\n', out);
}

void report_csv(const struct report *report, FILE *out)
{
	AUTO_FIELDS struct fields fields = fields_for_scripts(report);

	for (size_t i = 0; i < fields.count; i++) {
		if (i)
			fputc(',', out);
		print_text(fields.items[i].name, out);
	}
	fputc('\n', out);
	for (size_t i = 0; i < report->summary->table_count; i++) {
		const struct table *table = &report->summary->tables[i];
		AUTO_ROW_NAMES struct row_names names = row_names_of(table);

		for (size_t k = 0; k < table->cell_count; k++)
			print_line(&(struct line){ table, &names, &table->cells[k] }, &fields, out);
	}
}

void csv_print_objects(json_t *objects, FILE *out)
{
	for (size_t row = 0; row <= json_array_size(objects); row++) {
		json_t *object = json_array_get(objects, row ? row - 1 : 0);
		const char *separator = "";
		const char *key;
		json_t *value;

		json_object_foreach(object, key, value) {
			fputs(separator, out);
			separator = ",";
			if (!row || json_is_string(value))
				print_text(row ? json_string_value(value) : key, out);
			else
				print_number(get_figure(object, key), json_is_integer(value), out);
		}
		fputc('\n', out);
	}
}
