#include "harness/report/page.h"

#include <stdlib.h>

#include "lib/text.h"

static struct section *section_for(struct page *page, const struct block *block, bool by_name)
{
	struct section *section;

	for (size_t i = 0; i < page->section_count; i++) {
		section = &page->sections[i];
		if (section->block == block ||
		    (by_name && text_is(get_text(section->block->load, "name"),
					get_text(block->load, "name"))))
			return section;
	}
	section = ARRAY_PUSH(page->sections, page->section_count);
	section->block = block;
	return section;
}

static void lay_out(struct page *page)
{
	page->names = xcalloc(page->table_count, sizeof(*page->names));
	for (size_t i = 0; i < page->table_count; i++) {
		const struct table *table = page->tables[i];

		page->names[i] = row_names_of(table);
		for (size_t k = 0; k < table->cell_count; k++) {
			const struct cell *cell = &table->cells[k];
			struct section *section =
				section_for(page, &table->blocks[cell->block], i > 0);

			*ARRAY_PUSH(section->lines, section->line_count) =
				(struct line){ table, &page->names[i], cell };
		}
	}
}

/* A table that names its job joins only that job's page. */
static struct page *page_to_join(const struct pages *pages, const struct table *table)
{
	const char *job =
		table_origin(table) == ORIGIN_POSTED ? get_text(table_job(table), "name") : "";

	for (size_t i = 0; i < pages->count; i++)
		if (!*job || text_is(job, get_text(table_job(pages->items[i].tables[0]), "name")))
			return &pages->items[i];
	return NULL;
}

static void add_tables(struct pages *pages, const struct summary *summary, bool imported)
{
	for (size_t i = 0; i < summary->table_count; i++) {
		const struct table *table = &summary->tables[i];
		struct page *page;

		if ((table_origin(table) != ORIGIN_RESULTS) != imported)
			continue;
		page = imported ? page_to_join(pages, table) : NULL;
		if (!page)
			page = ARRAY_PUSH(pages->items, pages->count);
		*ARRAY_PUSH(page->tables, page->table_count) = table;
	}
}

struct pages pages_of(const struct summary *summary)
{
	struct pages pages = { 0 };

	add_tables(&pages, summary, false);
	add_tables(&pages, summary, true);
	for (size_t i = 0; i < pages.count; i++)
		lay_out(&pages.items[i]);
	return pages;
}

void pages_free(struct pages *pages)
{
	for (size_t i = 0; i < pages->count; i++) {
		struct page *page = &pages->items[i];

		for (size_t k = 0; k < page->table_count; k++)
			row_names_free(&page->names[k]);
		for (size_t k = 0; k < page->section_count; k++)
			free(page->sections[k].lines);
		free(page->tables);
		free(page->names);
		free(page->sections);
	}
	free(pages->items);
}

char *page_origin_of(const struct page *page, const struct line *line)
{
	size_t mails = 0;

	if (table_origin(line->table) != ORIGIN_POSTED)
		return xstrdup(table_origin(line->table) == ORIGIN_LOGS && page->table_count > 1 ?
				       "0.61 log" :
				       "");
	for (size_t i = 0; i < page->table_count; i++)
		mails += table_origin(page->tables[i]) == ORIGIN_POSTED;
	if (mails == 1)
		return xstrdup("posted");
	return xprintf("posted in %s", get_text(line->table->rows[0].machine, "source"));
}

const char *line_kernel_name(const struct line *line)
{
	if (line->table->row_count > 1)
		return line->names->rows.items[line->cell->row];
	return get_text(line->table->rows[0].kernel, "label");
}
