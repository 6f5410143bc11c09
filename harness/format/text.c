/* For a terminal: a block per load and a row per filesystem, then a legend and the caveats. */
#include "lib/util/text.h"

#include "harness/format/bars.h"
#include "harness/format/formats.h"
#include "harness/report/explain.h"
#include "harness/report/failures.h"
#include "harness/report/fields.h"
#include "harness/report/findings.h"
#include "harness/report/grid.h"
#include "harness/report/setting.h"
#include "harness/report/views.h"

#define GAP 2
#define SHORTEST_BARS 6
#define GOOD_BARS 12
#define LONGEST_BARS 40

struct printer {
	const struct report *report;
	const struct fields *fields;
	struct terminal terminal;
	size_t paragraph_width;
	FILE *out;
	/* Of the page at hand. */
	const struct page *page;
	size_t figures_width;
	size_t bars_width; /* 0 for none */
};

static void print_paragraphs(const struct printer *printer, const struct strv *paragraphs)
{
	for (size_t i = 0; i < paragraphs->count; i++)
		paragraph_print_within(paragraphs->items[i], printer->paragraph_width, "  ",
				       printer->out);
}

/* All blocks are laid out together, so that their columns line up down the page. */
static size_t lay_out(const struct printer *printer, struct strv *lines)
{
	const struct page *page = printer->page;
	const struct fields *fields = printer->fields;
	AUTO_SHEET struct sheet sheet = { 0 };
	struct strv *cells = sheet_add_row(&sheet);

	sheet_add_column(&sheet, 'l');
	strv_add(cells, page_rows_title(page));
	for (const struct field *field = fields->items; field < fields->items + fields->count;
	     field++) {
		const bool padded = text_is(field->name, "time") || text_is(field->name, "cpu");

		sheet_add_column(&sheet, field_alignment(field));
		strv_addf(cells, "%s%s", padded ? " " : "", field_title(field));
	}
	for (size_t i = 0; i < page->section_count; i++) {
		for (size_t k = 0; k < page->sections[i].line_count; k++) {
			const struct line *line = &page->sections[i].lines[k];

			cells = sheet_add_row(&sheet);
			strv_add(cells, page_row_name(page, line));
			for (size_t f = 0; f < fields->count; f++)
				strv_take(cells, field_shown(&fields->items[f], line));
		}
	}
	return sheet_lay_out(&sheet, true, 1, sheet.column_count, lines);
}

/* The bars leave room for the remarks, unless that would make them too short to read. */
static size_t room_for_bars(const struct printer *printer)
{
	const struct page *page = printer->page;
	const size_t taken = printer->figures_width + GAP;
	size_t remarks = 0;
	size_t room;

	if (!printer->terminal.present || taken + SHORTEST_BARS > printer->terminal.width)
		return 0;
	room = printer->terminal.width - taken;
	for (size_t i = 0; i < page->section_count; i++) {
		for (size_t k = 0; k < page->sections[i].line_count; k++) {
			AUTO_FREE char *remark = page_remark(page, &page->sections[i].lines[k]);

			remarks = max_u64(remarks, *remark ? GAP + grid_width_of(remark) : 0);
		}
	}
	return min_u64(room >= remarks + GOOD_BARS ? room - remarks : room, LONGEST_BARS);
}

static void pad(size_t from, size_t to, FILE *out)
{
	fprintf(out, "%*s", (int)(to - from), "");
}

static void print_row(const struct printer *printer, const struct bars *bars,
		      const struct line *line, const char *figures)
{
	AUTO_FREE char *remark = page_remark(printer->page, line);
	size_t column = grid_width_of(figures);
	size_t start = printer->figures_width + GAP;

	fputs(figures, printer->out);
	if (bars_cover(bars, line->cell)) {
		pad(column, start, printer->out);
		column = start + bars_print(bars, line->cell, printer->out);
	}
	start += bars->longest > 0 ? bars->width + GAP : 0;
	text_replace(&remark, text_printable(remark));
	if (*remark && start + grid_width_of(remark) > printer->terminal.width) {
		fprintf(printer->out, "\n  (%s)", remark);
	} else if (*remark) {
		pad(column, start, printer->out);
		fputs(remark, printer->out);
	}
	fputc('\n', printer->out);
}

/* Returns whether a figure is marked "~". */
static bool print_section(const struct printer *printer, const struct section *section,
			  const char *titles, char *const *rows)
{
	const bool drawn =
		fields_have(printer->fields, block_is_baseline(section->block) ? "time" : "ratio");
	const struct bars bars = bars_of(printer->page, section, &printer->terminal,
					 drawn ? printer->bars_width : 0);
	AUTO_FREE char *title = block_title(section->block);
	AUTO_STRV struct strv findings = { 0 };
	AUTO_SHEETS struct sheets sheets = { 0 };
	const bool marked = views_add_sheets(section, &sheets);

	text_replace(&title, text_printable(title));
	fprintf(printer->out, "\n%s:\n%s", title, titles);
	if (bars.longest > 0) {
		pad(grid_width_of(titles), printer->figures_width + GAP, printer->out);
		fputs(bars_title(&bars), printer->out);
	}
	fputc('\n', printer->out);
	for (size_t i = 0; i < section->line_count; i++)
		print_row(printer, &bars, &section->lines[i], rows[i]);
	findings_of(section, &findings);
	print_paragraphs(printer, &findings);
	explain_add_sheets(section, printer->report->explain, &sheets);
	sheets_print(&sheets, printer->terminal.width, printer->out);
	return marked;
}

static void print_failures(const struct printer *printer)
{
	AUTO_FAILURES struct failures failures = failures_of(printer->page, false);

	for (size_t i = 0; i < failures.sentences.count; i++) {
		AUTO_FREE char *text = xprintf("Void: %s", failures.sentences.items[i]);

		paragraph_print_within(text, printer->paragraph_width, "  ", printer->out);
		fputs(failures.consoles.items[i], printer->out);
	}
}

static void print_sections(struct printer *printer, const struct page *page)
{
	AUTO_STRV struct strv lines = { 0 };
	bool marked = false;

	printer->page = page;
	printer->figures_width = lay_out(printer, &lines);
	printer->bars_width = room_for_bars(printer);
	for (size_t i = 0, next = 1;
	     i < page->section_count && next + page->sections[i].line_count <= lines.count;
	     next += page->sections[i++].line_count)
		marked |= print_section(printer, &page->sections[i], lines.items[0],
					lines.items + next);
	if (marked)
		fputs("\n" VIEWS_LEGEND, printer->out);
}

static void print_page(struct printer *printer, const struct page *page)
{
	AUTO_STRV struct strv head = { 0 };
	AUTO_STRV struct strv notes = { 0 };

	setting_of_page(page, &head);
	print_paragraphs(printer, &head);
	print_sections(printer, page);
	page_notes(page, &notes);
	if (notes.count)
		fputc('\n', printer->out);
	print_paragraphs(printer, &notes);
	print_failures(printer);
	fputc('\n', printer->out);
}

void report_tables(const struct report *report, FILE *out)
{
	AUTO_PAGES struct pages pages = pages_of(report->summary);
	AUTO_FIELDS struct fields fields = fields_for_people(report, USUAL_FIELDS);
	struct printer printer = {
		.report = report, .fields = &fields, .terminal = terminal_of(out), .out = out
	};

	printer.paragraph_width = min_u64(printer.terminal.width, PAGE_WIDTH);
	if (pages.count)
		print_sections(&printer, &pages.items[pages.count - 1]);
}

void report_text(const struct report *report, FILE *out)
{
	AUTO_PAGES struct pages pages = pages_of(report->summary);
	AUTO_FIELDS struct fields fields = fields_for_people(report, USUAL_FIELDS " ci sd");
	AUTO_FREE char *legend = fields_legend(&fields);
	struct printer printer = {
		.report = report, .fields = &fields, .terminal = terminal_of(out), .out = out
	};

	printer.paragraph_width = min_u64(printer.terminal.width, PAGE_WIDTH);
	for (size_t i = 0; i < pages.count; i++)
		print_page(&printer, &pages.items[i]);
	if (pages.count)
		paragraph_print_within(legend, printer.paragraph_width, "", out);
	if (pages.count && report->explain)
		fputs(explain_legend, out);
}
