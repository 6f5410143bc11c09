#include "harness/report/sheet.h"

#include <stdlib.h>
#include <string.h>

#include "harness/report/grid.h"
#include "lib/util/text.h"

#define INDENT "  "

void sheet_add_column(struct sheet *sheet, char alignment)
{
	*ARRAY_PUSH(sheet->alignments, sheet->column_count) = alignment;
}

struct strv *sheet_add_row(struct sheet *sheet)
{
	return ARRAY_PUSH(sheet->rows, sheet->row_count);
}

/* A title may end in a space, which lines it up with figures that may be marked. */
static bool rename_cell(char **cell, const char *name, const char *other)
{
	const char *rest = text_starts(*cell, name) ? *cell + strlen(name) : NULL;

	if (!rest || (*rest && !text_is(rest, " ")))
		return false;
	text_replace(cell, xprintf("%s%s", other, rest));
	return true;
}

bool sheet_rename(struct sheet *sheet, const char *name, const char *other)
{
	bool found = false;

	for (size_t y = 0; y < sheet->row_count; y++)
		for (size_t x = 0; x < (y ? 1 : sheet->column_count); x++)
			found |= rename_cell(&sheet->rows[y].items[x], name, other);
	return found;
}

void sheet_free(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->row_count; i++)
		strv_free(&sheet->rows[i]);
	free(sheet->rows);
	free(sheet->alignments);
	strv_free(&sheet->notes);
}

void sheets_free(struct sheets *sheets)
{
	for (size_t i = 0; i < sheets->count; i++)
		sheet_free(&sheets->items[i]);
	free(sheets->items);
}

size_t sheet_lay_out(const struct sheet *sheet, bool with_names, size_t first, size_t end,
		     struct strv *lines)
{
	AUTO_FREE char *alignments = xprintf("%s%.*s", with_names ? "l" : "", (int)(end - first),
					     sheet->alignments + first);
	struct grid grid = grid_new(alignments);
	size_t widest = 0;

	for (size_t y = 0; y < sheet->row_count; y++) {
		AUTO_STRV struct strv cells = { 0 };

		if (with_names)
			strv_add(&cells, sheet->rows[y].items[0]);
		for (size_t x = first; x < end; x++)
			strv_add(&cells, sheet->rows[y].items[x]);
		grid_add_list(&grid, &cells);
	}
	strv_free(lines);
	grid_finish(&grid, lines);
	for (size_t i = 0; i < lines->count; i++)
		widest = max_u64(widest, grid_width_of(lines->items[i]));
	return widest;
}

static void sheet_print(const struct sheet *sheet, size_t width, FILE *out)
{
	AUTO_STRV struct strv lines = { 0 };

	for (size_t first = 1, end; first < sheet->column_count; first = end) {
		end = sheet->column_count;
		while (strlen(INDENT) + sheet_lay_out(sheet, true, first, end, &lines) > width &&
		       end > first + 1)
			end = first + (end - first + 1) / 2;
		for (size_t i = 0; i < lines.count; i++)
			fprintf(out, "%s" INDENT "%s\n", i ? "" : "\n", lines.items[i]);
	}
	for (size_t i = 0; i < sheet->notes.count; i++) {
		fputs(INDENT, out);
		if (width == SIZE_MAX)
			paragraph_print(sheet->notes.items[i], out);
		else
			paragraph_print_within(sheet->notes.items[i], width - strlen(INDENT),
					       INDENT, out);
	}
}

void sheets_print(const struct sheets *sheets, size_t width, FILE *out)
{
	for (size_t i = 0; i < sheets->count; i++)
		sheet_print(&sheets->items[i], width, out);
}
