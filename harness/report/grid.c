#include "harness/report/grid.h"

#include <libsmartcols/libsmartcols.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "lib/util/text.h"

size_t grid_width_of(const char *text)
{
	mbstate_t state = { 0 };
	size_t width = 0;

	for (size_t left = strlen(text), length; left; left -= length, text += length) {
		wchar_t character;

		length = mbrtowc(&character, text, left, &state);
		if (length > left)
			return width + left;
		width += wcwidth(character) < 0 ? 1 : (size_t)wcwidth(character);
	}
	return width;
}

struct grid grid_new(const char *alignments)
{
	struct libscols_table *table = must(scols_new_table());

	scols_table_enable_noheadings(table, 1);
	scols_table_enable_noencoding(table, 1);
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table, "  ");
	for (; *alignments; alignments++)
		must(scols_table_new_column(table, "", 0, *alignments == 'r' ? SCOLS_FL_RIGHT : 0));
	return (struct grid){ table };
}

void grid_add_list(struct grid *grid, const struct strv *cells)
{
	struct libscols_line *line = must(scols_table_new_line(grid->table, NULL));

	for (size_t i = 0; i < cells->count; i++) {
		/* Without a UTF-8 locale, libsmartcols can loop for ever on other bytes. */
		AUTO_FREE char *text =
			(MB_CUR_MAX > 1 ? text_printable : text_ascii)(cells->items[i]);

		scols_line_set_data(line, i, text);
	}
}

void grid_add(struct grid *grid, ...)
{
	AUTO_STRV struct strv cells = { 0 };
	va_list args;

	va_start(args, grid);
	while (cells.count < scols_table_get_ncols(grid->table))
		strv_add(&cells, va_arg(args, const char *));
	va_end(args);
	grid_add_list(grid, &cells);
}

void grid_finish(struct grid *grid, struct strv *lines)
{
	AUTO_FREE char *text = NULL;

	scols_print_table_to_string(grid->table, &text);
	scols_unref_table(grid->table);
	strv_split(lines, text ? text : "", "\n");
	for (size_t i = 0; i < lines->count; i++) {
		char *line = lines->items[i];

		for (size_t end = strlen(line); end > 0 && line[end - 1] == ' '; end--)
			line[end - 1] = '\0';
	}
}

void grid_print(struct grid *grid, const char *indent, FILE *out)
{
	AUTO_STRV struct strv lines = { 0 };

	grid_finish(grid, &lines);
	for (size_t i = 0; i < lines.count; i++)
		fprintf(out, "%s%s\n", indent, lines.items[i]);
}

void paragraph_print_within(const char *text, size_t width, const char *indent, FILE *out)
{
	AUTO_FREE char *printable = text_printable(text);
	AUTO_STRV struct strv words = { 0 };
	size_t column = 0;

	strv_split(&words, printable, " ");
	for (size_t i = 0; i < words.count; i++) {
		const size_t length = strlen(words.items[i]);
		const bool breaks = i && column + 1 + length > width;

		fprintf(out, "%s%s%s",
			breaks ? "\n" :
			i      ? " " :
				 "",
			breaks ? indent : "", words.items[i]);
		column = (breaks ? strlen(indent) : column + (i > 0)) + length;
	}
	fputc('\n', out);
}

void paragraph_print(const char *text, FILE *out)
{
	paragraph_print_within(text, PAGE_WIDTH, "  ", out);
}

void paragraph_printf(FILE *out, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvprintf(format, args);
	va_end(args);
	paragraph_print(text, out);
}
