/*
 * What stands together in a report for people: a table, and with the first one all tables of
 * logs and mails, whose rows are set under the same loads. Nothing is averaged or divided across.
 */
#pragma once

#include "harness/report/columns.h"

struct section {
	const struct block *block;
	struct line *lines;
	size_t line_count;
};

struct page {
	const struct table **tables;
	struct row_names *names; /* of each table */
	size_t table_count;
	struct section *sections;
	size_t section_count;
};

struct pages {
	struct page *items;
	size_t count;
};

#define AUTO_PAGES __attribute__((cleanup(pages_free)))

struct pages pages_of(const struct summary *summary);
void pages_free(struct pages *pages);
/* For where the rows are taken as kernels: a lone row goes by its kernel's label. */
const char *line_kernel_name(const struct line *line);
/* Where the line comes from, if not from a results file: "posted", "0.61 log"; otherwise "". */
char *page_origin_of(const struct page *page, const struct line *line);

bool page_rows_are_filesystems(const struct page *page);
/* "Filesystem" or "Kernel". */
const char *page_rows_title(const struct page *page);
const char *page_row_name(const struct page *page, const struct line *line);
/* As it was posted, or with the digits that tables show. */
char *page_figure(const struct cell *cell, enum posted_field field);
/* Such as "posted" or "2 void, 1 outlier"; or "". */
char *page_remark(const struct page *page, const struct line *line);
/* Adds a paragraph for each caveat. */
void page_notes(const struct page *page, struct strv *notes);
