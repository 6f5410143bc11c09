#include "harness/report/page.h"

#include <stdlib.h>

#include "harness/report/caveats.h"
#include "lib/util/text.h"

static struct section *section_for(struct page *page, const struct block *block, bool by_name)
{
	struct section *section;

	for (size_t i = 0; i < page->section_count; i++) {
		section = &page->sections[i];
		if (section->block == block ||
		    (by_name && text_is(section->block->load->name, block->load->name)))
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
	const char *job = table_origin(table) == ORIGIN_POSTED ? table_job(table)->name : "";

	for (size_t i = 0; i < pages->count; i++)
		if (!*job || text_is(job, table_job(pages->items[i].tables[0])->name))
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
	return xprintf("posted in %s", line->table->rows[0].machine->source);
}

const char *line_kernel_name(const struct line *line)
{
	if (table_all_rows(line->table) > 1 || line->table->rows[0].name)
		return line_name(line);
	return line->table->rows[0].kernel->label;
}

char *page_remark(const struct page *page, const struct line *line)
{
	const struct cell *cell = line->cell;
	AUTO_FREE char *origin = page_origin_of(page, line);
	AUTO_STRV struct strv remarks = { 0 };

	if (*origin)
		strv_add(&remarks, origin);
	if (cell->figures.failed)
		strv_addf(&remarks, "%u void", cell->figures.failed);
	if (cell->unreached)
		strv_addf(&remarks, "%u did not reach the device", cell->unreached);
	if (cell->figures.outliers)
		strv_addf(&remarks, "%u outlier%s", cell->figures.outliers,
			  cell->figures.outliers == 1 ? "" : "s");
	if (cell->disturbances & ~(1U << DISTURBED_BY_WARNING))
		strv_addf(&remarks, "%u disturbed", cell->disturbed);
	if (cell->warned)
		strv_addf(&remarks, "%u with a kernel warning", cell->warned);
	return strv_join(&remarks, ", ");
}

char *page_figure(const struct cell *cell, enum posted_field field)
{
	const struct figures *figures = &cell->figures;

	if (cell->posted)
		return xstrdup(cell->posted->cells[field] ? cell->posted->cells[field] :
							    UNKNOWN_SHOWN);
	switch (field) {
	case POSTED_TIME:
		return figure_shown(figures->time_s, 3, 2);
	case POSTED_CPU:
		return figure_shown(figures->cpu_pct, 0, 1);
	case POSTED_LOADS:
		return figure_shown(figures->loads, 2, 2);
	case POSTED_LCPU:
		if (isnan(figures->lcpu_pct) && !isnan(figures->lcpu_pct_hi))
			return xprintf("%.0f-%.0f", floor(figures->lcpu_pct_lo),
				       ceil(figures->lcpu_pct_hi));
		return figure_shown(figures->lcpu_pct, 0, 1);
	case POSTED_RATIO:
		return figure_shown(figures->ratio, 0, 2);
	case POSTED_INTERVAL:
		return cell == cell->baseline ?
			       xstrdup("-") :
			       interval_shown(figures->ratio_lo, figures->ratio_hi);
	case POSTED_SPREAD:
		return figure_shown(100 * figures->time_sd_s / figures->time_s, 0, 1);
	default:
		return xstrdup(UNKNOWN_SHOWN);
	}
}

bool page_rows_are_filesystems(const struct page *page)
{
	for (size_t i = 0; i < page->table_count; i++) {
		const struct table *table = page->tables[i];
		const struct posted_row *posted = table->cells[0].posted;

		if (posted ? !posted->of_filesystem :
			     page->names[i].kernels_differ || table_origin(table) == ORIGIN_LOGS)
			return false;
	}
	return true;
}

const char *page_rows_title(const struct page *page)
{
	return page_rows_are_filesystems(page) ? "Filesystem" : "Kernel";
}

const char *page_row_name(const struct page *page, const struct line *line)
{
	return page_rows_are_filesystems(page) ? line_name(line) : line_kernel_name(line);
}

void page_notes(const struct page *page, struct strv *notes)
{
	AUTO_STRV struct strv sentences = { 0 };

	for (size_t i = 0; i < page->table_count; i++)
		caveats_of_table(page->tables[i], &page->names[i], &sentences);
	for (size_t i = 0; i < sentences.count; i++)
		strv_addf(notes, "Note: %s", sentences.items[i]);
}
