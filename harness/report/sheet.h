/* A small table as plain cells, so that text, mail and Markdown can each lay it out. */
#pragma once

#include <stdio.h>

#include "lib/util/strv.h"

struct sheet {
	char *alignments; /* l or r for each column */
	size_t column_count;
	struct strv *rows; /* the first has the titles, and each starts with its name */
	size_t row_count;
	struct strv notes; /* to stand beneath it */
};

struct sheets {
	struct sheet *items;
	size_t count;
};

#define AUTO_SHEET __attribute__((cleanup(sheet_free)))
#define AUTO_SHEETS __attribute__((cleanup(sheets_free)))

void sheet_add_column(struct sheet *sheet, char alignment);
/* The row is valid until the next is added. */
struct strv *sheet_add_row(struct sheet *sheet);
/* Among the titles and the rows' names. Returns whether `name` was there. */
bool sheet_rename(struct sheet *sheet, const char *name, const char *other);
void sheet_free(struct sheet *sheet);
void sheets_free(struct sheets *sheets);

/* Replaces `lines` with the columns from `first` up to `end`. Returns the widest line's width. */
size_t sheet_lay_out(const struct sheet *sheet, bool with_names, size_t first, size_t end,
		     struct strv *lines);
/* Indented, each after an empty line. One that is wider than `width` is cut into several. */
void sheets_print(const struct sheets *sheets, size_t width, FILE *out);
