/* RFC 4180 quoting, with plain newlines between rows. */
#include <stdlib.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/report/changes.h"
#include "harness/report/chosen_columns.h"
#include "harness/report/history.h"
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

		fputs(intern_printable(piece), out);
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

static void print_value(const struct value *value, FILE *out)
{
	const int digits = value->type == COLUMN_COUNT ? 0 : SIGNIFICANT_DIGITS;

	if (value->type == COLUMN_TEXT)
		print_text(value->text, out);
	else if (value->text)
		fputs(value->text, out);
	else if (isfinite(value->number))
		fprintf(out, "%.*f", figure_decimals(value->number, digits, 0), value->number);
}

static void print_row(const struct values *values, bool keys, FILE *out)
{
	for (size_t i = 0; i < values->count; i++) {
		if (i)
			fputc(',', out);
		if (keys)
			print_text(values->items[i].key, out);
		else
			print_value(&values->items[i], out);
	}
	fputc('\n', out);
}

/* Prints a row, with the keys above it if it is the first. Frees the values. */
static void print_with_keys(struct values values, bool first, FILE *out)
{
	if (first)
		print_row(&values, true, out);
	print_row(&values, false, out);
	free(values.items);
}

static void print(const struct report *report, FILE *out)
{
	AUTO_LIST struct chosen_columns chosen = columns_for_scripts(report);
	AUTO_LIST struct values titles = { 0 };

	for (size_t i = 0; i < chosen.count; i++)
		values_add_text(&titles, chosen.items[i].name, NULL);
	print_row(&titles, true, out);
	for_each(cell, report->cells)
		print_with_keys(columns_values(&chosen, cell), false, out);
}

static void print_changes(const struct comparison *comparison, FILE *out)
{
	AUTO_STRV struct strv unmatched = { 0 };

	changes_unmatched(comparison, comparison->old_side, &unmatched);
	changes_unmatched(comparison, comparison->new_side, &unmatched);
	for_each(cell, unmatched)
		format_warn(intern_printf("not compared: %s", cell));
	for (size_t i = 0; i < comparison->count; i++)
		print_with_keys(changes_values(&comparison->matches[i]), !i, out);
}

static void print_history(const struct history *history, FILE *out)
{
	for_each(track, history->tracks)
		for (size_t i = 0; i < track->points.count; i++)
			print_with_keys(history_point_values(history, track, i),
					track->number == 1 && !i, out);
}

const struct format format_csv = {
	.name = "csv",
	.summary = "one row per cell, for spreadsheets and scripts",
	.print = print,
	.print_changes = print_changes,
	.print_history = print_history,
};
