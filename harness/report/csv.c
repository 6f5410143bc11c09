#include "harness/report/csv.h"

#include <math.h>
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/views.h"

#define SIGNIFICANT_DIGITS 6

static void print_text(const char *text, FILE *out)
{
	const char *quote = strpbrk(text, ",;\"\r\n") ? "\"" : "";

	fputs(quote, out);
	/* A spreadsheet would run such a cell as a formula. */
	if (*text && strchr("=+-@\t\r", *text))
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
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

typedef void line_visit(const struct report *report, const struct line *line, json_t *keys,
			FILE *out);

static void each_line(const struct report *report, line_visit *visit, json_t *keys, FILE *out)
{
	for (size_t i = 0; i < report->summary->table_count; i++) {
		const struct table *table = &report->summary->tables[i];
		AUTO_ROW_NAMES struct row_names names = row_names_of(table);

		for (size_t k = 0; k < table->cell_count; k++)
			visit(report, &(struct line){ table, &names, &table->cells[k] }, keys, out);
	}
}

static void print_new_keys(const struct report *report, const struct line *line, json_t *keys,
			   FILE *out)
{
	json_auto_t *own = views_columns(report, line);
	const char *key;
	json_t *value;

	json_object_foreach(own, key, value) {
		if (json_object_get(keys, key))
			continue;
		put_flag(keys, key, true);
		fputc(',', out);
		print_text(key, out);
	}
}

static void print_line(const struct report *report, const struct line *line, json_t *keys,
		       FILE *out)
{
	json_auto_t *own = views_columns(report, line);
	const char *key;
	json_t *unused;

	for (size_t k = 0; k < columns_count; k++) {
		if (k)
			fputc(',', out);
		print_value(&columns[k], line, out);
	}
	json_object_foreach(keys, key, unused) {
		fputc(',', out);
		print_number(get_figure(own, key), json_is_integer(json_object_get(own, key)), out);
	}
	fputc('\n', out);
}

/* The jobs' own columns follow the fixed ones. */
void report_csv(const struct report *report, FILE *out)
{
	json_auto_t *keys = must(json_object());

	for (size_t k = 0; k < columns_count; k++)
		fprintf(out, "%s%s", k ? "," : "", columns[k].key);
	each_line(report, print_new_keys, keys, out);
	fputc('\n', out);
	each_line(report, print_line, keys, out);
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
