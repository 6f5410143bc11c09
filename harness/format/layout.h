/* Paragraphs, tables and commands as lines of plain text. Control characters are spelled out. */
#pragma once

#include <stdio.h>

#include "harness/report/document.h"

#define PAGE_WIDTH 79

struct layout {
	size_t width; /* of paragraphs */
	size_t table_width;
	bool ascii; /* other bytes are spelled out too */
	struct strv lines;
};

#define AUTO_LAYOUT __attribute__((cleanup(layout_free)))

void layout_free(struct layout *layout);
void layout_print(const struct layout *layout, FILE *out);
/* The columns that printable text takes on a terminal. */
size_t layout_width_of(const char *text);

/* Adds an empty line, except at the start or after another. */
void layout_gap(struct layout *layout);
/* Breaks at spaces. Lines after the first get the indent. */
void layout_paragraph(struct layout *layout, const char *text, const char *indent);
/* Columns that do not fit go into a further table. Remarks and bars are left to the caller. */
void layout_table(struct layout *layout, const struct text_table *table);
/* For pasting into a shell from plain ASCII mail. */
void layout_command(struct layout *layout, const struct strv *words);

/* What a format makes of a section's title, and of a main table. */
struct layout_style {
	void (*heading)(struct layout *layout, const struct section *section);
	void (*main_table)(struct layout *layout, const struct text_table *table, const void *arg);
	const void *arg;
};

void layout_document(struct layout *layout, const struct document *document,
		     const struct layout_style *style);

/* Prints a table of any width with its rows indented, and frees it. */
void text_table_print(struct text_table *table, FILE *out);
