/* Paragraphs, tables and commands as lines of plain text. Control characters are spelled out. */
#pragma once

#include <stdio.h>

#include "harness/report/document.h"

#define PAGE_WIDTH 79
#define MAIL_WIDTH 72

struct layout {
	size_t width; /* of paragraphs */
	size_t table_width; /* at least MAIL_WIDTH */
	bool ascii; /* other bytes are spelled out too, and no word is wider than a line */
	bool answer_last; /* the set-up, matrix and findings come last, where a terminal stops */
	/* Lays out a table that has bars, in place of layout_table(); or NULL. */
	void (*table_with_bars)(struct layout *layout, const struct text_table *table);
	struct strv lines;
	struct strv abbreviated; /* the texts that were too wide for their tables */
};

#define AUTO_LAYOUT __attribute__((cleanup(layout_free)))

void layout_free(struct layout *layout);
void layout_print(const struct layout *layout, FILE *out);
/* The columns that printable text takes on a terminal. */
size_t layout_width_of(const char *text);

/*
 * Each row is one line. Where that would be too wide, spare columns go first, then the names are
 * shortened, and last the remaining columns go into a further table.
 */
void layout_table(struct layout *layout, const struct text_table *table);
/* The rows' remarks as a paragraph, for a table that has no room beside its rows. */
void layout_remarks(struct layout *layout, const struct text_table *table);
/* Adds a command that can be pasted into a shell from plain ASCII mail. */
void layout_command(struct layout *layout, const struct strv *words);
void layout_document(struct layout *layout, const struct document *document);

/* Prints a table of any width with its rows indented, and frees it. */
void text_table_print(struct text_table *table, FILE *out);
