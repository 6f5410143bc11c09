/* Aligned columns and wrapped paragraphs for people to read. Control characters are spelled out. */
#pragma once

#include <stdio.h>

#include "lib/util/strv.h"

#define PAGE_WIDTH 79

/* The columns that printable text takes on a terminal. */
size_t grid_width_of(const char *text);

struct grid {
	struct libscols_table *table;
};

/* One letter for each column: l or r, for its alignment. */
struct grid grid_new(const char *alignments);
/* Adds a row from strings, as many as there are columns. */
void grid_add(struct grid *grid, ...);
void grid_add_list(struct grid *grid, const struct strv *cells);
/* Adds the finished lines, without spaces at their ends, to `lines` and frees the grid. */
void grid_finish(struct grid *grid, struct strv *lines);
/* Prints them, each behind `indent`, and frees the grid. */
void grid_print(struct grid *grid, const char *indent, FILE *out);

/* Breaks at spaces. Lines after the first get the indent. */
void paragraph_print_within(const char *text, size_t width, const char *indent, FILE *out);
/* The same in 79 columns, indented by two. */
void paragraph_print(const char *text, FILE *out);
void paragraph_printf(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);
