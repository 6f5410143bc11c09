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
