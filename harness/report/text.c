/* For a terminal: a block per load and a row per filesystem, then a legend and the caveats. */
#include "lib/text.h"
#include "harness/report/explain.h"
#include "harness/report/findings.h"
#include "harness/report/grid.h"
#include "harness/report/page.h"
#include "harness/report/report.h"
#include "harness/report/setting.h"
#include "harness/report/views.h"

static const char legend[] =
	"Time: the job's mean wall seconds. CPU%, LCPU%: CPU time of the job and of the\n"
	"load during it (100 is one CPU). Loads: passes of the load during the job.\n"
	"Ratio: Time over the job's no_load Time; lower is better. 95%CI: where the true\n"
	"Ratio lies, with 95% confidence. SD%: the standard deviation of Time between\n"
	"runs. Differences are corrected for the number of comparisons in this report.\n";

static void add_row(struct grid *grid, const struct page *page, const struct line *line)
{
	const struct cell *cell = line->cell;
	AUTO_STRV struct strv cells = { 0 };

	strv_add(&cells, page_row_name(page, line));
	strv_addf(&cells, "%u", cell->figures.runs);
	page_add_figures(cell, true, &cells);
	strv_take(&cells, page_remark(page, line));
	grid_add_list(grid, &cells);
}

static void print_paragraphs(const struct strv *paragraphs, FILE *out)
{
	for (size_t i = 0; i < paragraphs->count; i++)
		paragraph_print(paragraphs->items[i], out);
}

/* All blocks are laid out as one grid, so that their columns line up down the page. */
static void print_blocks(const struct report *report, const struct page *page, FILE *out)
{
	struct grid grid = grid_new("lrrrrrrrrl");
	AUTO_STRV struct strv lines = { 0 };
	size_t next = 1;
	bool marked = false;

	grid_add(&grid, page_rows_are_filesystems(page) ? "Filesystem" : "Kernel", "[runs]",
		 " Time", " CPU%", "Loads", "LCPU%", "Ratio", "95%CI", "SD%", "");
	for (size_t i = 0; i < page->section_count; i++)
		for (size_t k = 0; k < page->sections[i].line_count; k++)
			add_row(&grid, page, &page->sections[i].lines[k]);
	grid_finish(&grid, &lines);

	for (size_t i = 0; i < page->section_count && next < lines.count; i++) {
		AUTO_FREE char *title = block_title(page->sections[i].block);
		AUTO_FREE char *printable = text_printable(title);
		AUTO_STRV struct strv findings = { 0 };

		fprintf(out, "\n%s:\n%s\n", printable, lines.items[0]);
		for (size_t k = 0; k < page->sections[i].line_count && next < lines.count; k++)
			fprintf(out, "%s\n", lines.items[next++]);
		findings_of(&page->sections[i], &findings);
		print_paragraphs(&findings, out);
		marked |= views_print(report, &page->sections[i], SIZE_MAX, out);
		explain_print(&page->sections[i], report->explain, out);
	}
	if (marked)
		fputs("\n" VIEWS_LEGEND, out);
}

static void print_page(const struct report *report, const struct page *page, FILE *out)
{
	AUTO_STRV struct strv head = { 0 };
	AUTO_STRV struct strv notes = { 0 };

	setting_of_page(page, &head);
	print_paragraphs(&head, out);
	print_blocks(report, page, out);
	page_notes(page, &notes);
	if (notes.count)
		fputc('\n', out);
	print_paragraphs(&notes, out);
}

void report_text(const struct report *report, FILE *out)
{
	AUTO_PAGES struct pages pages = pages_of(report->summary);

	for (size_t i = 0; i < pages.count; i++) {
		print_page(report, &pages.items[i], out);
		fputc('\n', out);
	}
	if (pages.count)
		fputs(legend, out);
	if (pages.count && report->explain)
		fputs(explain_legend, out);
}
