/* For an issue or a merge request: the text report, with its finding first. */
#include <string.h>

#include "harness/format/formats.h"
#include "harness/format/markup.h"
#include "harness/format/posting.h"
#include "harness/report/explain.h"
#include "harness/report/failures.h"
#include "harness/report/findings.h"
#include "harness/report/grid.h"
#include "harness/report/headline.h"
#include "harness/report/setting.h"
#include "harness/report/views.h"
#include "lib/util/text.h"

#define COMMAND_WIDTH 96
#define SHORTEST_RULE 3

/* Every block ends with an empty line. */
static void print_block(const char *prefix, const char *text, FILE *out)
{
	AUTO_FREE char *markup = markup_prose(text);

	fprintf(out, "%s%s\n\n", prefix, markup);
}

static void print_list(const struct strv *items, FILE *out)
{
	for (size_t i = 0; i < items->count; i++) {
		AUTO_FREE char *markup = markup_prose(items->items[i]);

		fprintf(out, "- %s\n%s", markup, i + 1 < items->count ? "" : "\n");
	}
}

/* Padded, so that the source reads as a table too. */
static void print_cells(const struct sheet *sheet, const struct strv *cells, const size_t *widths,
			FILE *out)
{
	for (size_t x = 0; x < sheet->column_count; x++) {
		const int spare = (int)(widths[x] - grid_width_of(cells->items[x]));
		const bool right = sheet->alignments[x] == 'r';

		fprintf(out, "| %*s%s%*s ", right ? spare : 0, "", cells->items[x],
			right ? 0 : spare, "");
	}
	fputs("|\n", out);
}

static void print_rule(const struct sheet *sheet, const size_t *widths, FILE *out)
{
	for (size_t x = 0; x < sheet->column_count; x++) {
		fputs("| ", out);
		for (size_t i = 1; i < widths[x]; i++)
			fputc('-', out);
		fputs(sheet->alignments[x] == 'r' ? ": " : "- ", out);
	}
	fputs("|\n", out);
}

/* Turns its cells into markup. */
static void print_sheet(struct sheet *sheet, FILE *out)
{
	AUTO_FREE size_t *widths = xcalloc(sheet->column_count, sizeof(*widths));

	for (size_t x = 0; x < sheet->column_count; x++) {
		widths[x] = SHORTEST_RULE + 1;
		for (size_t y = 0; y < sheet->row_count; y++) {
			char **cell = &sheet->rows[y].items[x];

			text_replace(cell, markup_cell(*cell));
			widths[x] = max_u64(widths[x], grid_width_of(*cell));
		}
	}
	for (size_t y = 0; y < sheet->row_count; y++) {
		print_cells(sheet, &sheet->rows[y], widths, out);
		if (!y)
			print_rule(sheet, widths, out);
	}
	fputc('\n', out);
	print_list(&sheet->notes, out);
}

static void add_remarks(struct sheet *sheet, const struct page *page, const struct section *section)
{
	bool any = false;

	strv_add(&sheet->rows[0], "Remarks");
	for (size_t i = 0; i < section->line_count; i++) {
		char *remark = page_remark(page, &section->lines[i]);

		any = any || *remark;
		strv_take(&sheet->rows[i + 1], remark);
	}
	if (any)
		sheet_add_column(sheet, 'l');
}

/* Returns whether a figure is marked "~". */
static bool print_section(const struct report *report, const struct page *page,
			  const struct section *section, FILE *out)
{
	AUTO_FIELDS struct fields fields = posting_fields(report, section, true);
	AUTO_SHEET struct sheet sheet = { 0 };
	AUTO_SHEETS struct sheets sheets = { 0 };
	AUTO_FREE char *title = block_title(section->block);
	const bool marked = views_add_sheets(section, &sheets);

	print_block("### ", title, out);
	posting_fill_sheet(&fields, page, section, &sheet);
	for (size_t i = 0; i < fields.count; i++)
		if (text_is(fields.items[i].name, "runs"))
			text_replace(&sheet.rows[0].items[i + 1], xstrdup("Runs"));
	add_remarks(&sheet, page, section);
	findings_of(section, &sheet.notes);
	print_sheet(&sheet, out);
	explain_add_sheets(section, report->explain, &sheets);
	for (size_t i = 0; i < sheets.count; i++)
		print_sheet(&sheets.items[i], out);
	return marked;
}

/* A console is indented, which makes it a block of code that nothing in it can end. */
static void print_failures(const struct page *page, FILE *out)
{
	AUTO_FAILURES struct failures failures = failures_of(page, false);

	for (size_t i = 0; i < failures.sentences.count; i++) {
		AUTO_STRV struct strv console = { 0 };

		print_block("Void: ", failures.sentences.items[i], out);
		strv_split(&console, failures.consoles.items[i], "\n");
		for (size_t k = 0; k < console.count; k++)
			fprintf(out, "  %s\n%s", console.items[k],
				k + 1 < console.count ? "" : "\n");
	}
}

static void print_page(const struct report *report, const struct pages *pages,
		       const struct page *page, FILE *out)
{
	AUTO_FREE char *job = setting_name_of_page(pages, page);
	AUTO_FREE char *title = xprintf("contest%s%s", *job ? ": " : "", job);
	AUTO_FREE char *headline = headline_of(page);
	AUTO_STRV struct strv head = { 0 };
	AUTO_STRV struct strv notes = { 0 };
	bool marked = false;

	print_block("## ", title, out);
	print_block("", headline, out);
	setting_of_page(page, &head);
	print_list(&head, out);
	for (size_t i = 0; i < page->section_count; i++)
		marked |= print_section(report, page, &page->sections[i], out);
	page_notes(page, &notes);
	if (marked || notes.count)
		print_block("### ", "Notes", out);
	if (marked)
		print_block("", VIEWS_SENTENCE, out);
	print_list(&notes, out);
	print_failures(page, out);
}

static void print_commands(const struct summary *summary, FILE *out)
{
	AUTO_STRV struct strv commands = { 0 };
	AUTO_FREE char *fence = xstrdup("```");
	AUTO_FREE char *joined = NULL;

	posting_commands(summary, COMMAND_WIDTH, &commands);
	joined = strv_join(&commands, "\n");
	while (strstr(joined, fence))
		text_replace(&fence, xprintf("%s`", fence));
	if (commands.count)
		fprintf(out, "To repeat it:\n\n%ssh\n%s\n%s\n", fence, joined, fence);
}

void report_markdown(const struct report *report, FILE *out)
{
	AUTO_PAGES struct pages pages = pages_of(report->summary);
	AUTO_STRV struct strv legend = { 0 };

	if (!pages.count)
		return;
	for (size_t i = 0; i < pages.count; i++)
		print_page(report, &pages, &pages.items[i], out);
	print_block("## ", "Legend", out);
	posting_legend(report, &pages, true, &legend);
	for (size_t i = 0; i < legend.count; i++)
		print_block("", legend.items[i], out);
	print_commands(report->summary, out);
}
