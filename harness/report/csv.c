/* RFC 4180 quoting, with plain newlines between rows. */
#include <math.h>
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/report.h"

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

static void print_value(const struct column *column, const struct line *line, FILE *out)
{
	AUTO_FREE char *text = NULL;
	double value;

	if (column->type == COLUMN_TEXT) {
		text = column->text(line);
		print_text(text, out);
		return;
	}
	value = column_number(column, line);
	if (!isfinite(value))
		return;
	if (column->posted && line->cell->posted) {
		fputs(line->cell->posted->cells[column->posted], out);
		return;
	}
	text = column->type == COLUMN_COUNT ? xprintf("%.0f", value) :
					      figure_text(value, SIGNIFICANT_DIGITS, 0);
	fputs(text, out);
}

static void print_table(const struct table *table, FILE *out)
{
	AUTO_ROW_NAMES struct row_names names = row_names_of(table);

	for (size_t i = 0; i < table->cell_count; i++) {
		const struct line line = { table, &names, &table->cells[i] };

		for (size_t k = 0; k < columns_count; k++) {
			print_value(&columns[k], &line, out);
			fputc(k + 1 < columns_count ? ',' : '\n', out);
		}
	}
}

void report_csv(const struct summary *summary, FILE *out)
{
	for (size_t k = 0; k < columns_count; k++)
		fprintf(out, "%s%c", columns[k].key, k + 1 < columns_count ? ',' : '\n');
	for (size_t i = 0; i < summary->table_count; i++)
		print_table(&summary->tables[i], out);
}
