/* A mail for a list, as "git send-email" takes it: ASCII without tabs, in 72 columns. */
#include <string.h>

#include "harness/format/formats.h"
#include "harness/format/posting.h"
#include "harness/report/explain.h"
#include "harness/report/failures.h"
#include "harness/report/findings.h"
#include "harness/report/grid.h"
#include "harness/report/headline.h"
#include "harness/report/setting.h"
#include "harness/report/views.h"
#include "lib/util/text.h"

#define WIDTH 72
#define LONGEST_NAME (WIDTH - 8)
/* What leaves room for a column beside it, in a job's own tables. */
#define LONGEST_SHORT_NAME 32
#define SUBJECT "Subject: [BENCHMARK] contest: "

static void print_paragraph(const char *text, FILE *out)
{
	AUTO_FREE char *ascii = text_ascii(text);

	paragraph_print_within(ascii, WIDTH, "", out);
}

static void print_list(const struct strv *sentences, FILE *out)
{
	for (size_t i = 0; i < sentences->count; i++) {
		AUTO_FREE char *ascii = text_ascii(sentences->items[i]);

		paragraph_print_within(ascii, WIDTH, "  ", out);
	}
}

/* "=?" would start an encoded word, which a mailer would turn into other text. */
static bool fits_subject(const char *ascii)
{
	return strlen(SUBJECT) + strlen(ascii) <= WIDTH && !strstr(ascii, "=?");
}

static void print_subject(const struct pages *pages, FILE *out)
{
	AUTO_STRV struct strv jobs = { 0 };
	AUTO_STRV struct strv rows = { 0 };
	AUTO_FREE char *what = NULL;
	AUTO_FREE char *where = NULL;
	AUTO_FREE char *counted = NULL;

	for (const struct page *page = pages->items; page < pages->items + pages->count; page++) {
		if (*table_job(page->tables[0])->name)
			strv_add_once(&jobs, table_job(page->tables[0])->name);
		for (size_t i = 0; i < page->names->rows.count; i++)
			if (!row_is_other(&page->tables[0]->rows[i]))
				strv_add_once(&rows, page->names->rows.items[i]);
	}
	what = strv_join(&jobs, ", ");
	where = strv_join(&rows, ", ");
	counted = xprintf("%zu configuration%s", rows.count, rows.count == 1 ? "" : "s");
	for (size_t attempt = rows.count ? 0 : 1; attempt < 2; attempt++) {
		AUTO_FREE char *subject =
			xprintf("%s%s%s", what, *what ? " on " : "", attempt ? counted : where);

		text_replace(&subject, text_ascii(subject));
		if (fits_subject(subject)) {
			fprintf(out, SUBJECT "%s\n\n", subject);
			return;
		}
	}
	fprintf(out, SUBJECT "%s\n\n", counted);
}

/* A name too long for a line of its own loses its middle, and is told apart by its row's number. */
static char *name_of(const struct page *page, const struct line *line)
{
	char *name = text_ascii(page_row_name(page, line));
	const size_t length = strlen(name);

	if (length > LONGEST_NAME)
		text_replace(&name,
			     xprintf("%.*s...%s#%zu", LONGEST_NAME / 2, name,
				     name + length - (LONGEST_NAME / 2 - 3), line->cell->row + 1));
	return name;
}

static void print_row(const char *name, int name_width, const char *figures, FILE *out)
{
	if (strlen(name) > (size_t)name_width)
		fprintf(out, "%s\n%*s %s\n", name, name_width, "", figures);
	else
		fprintf(out, "%-*s %s\n", name_width, name, figures);
}

/* Before they are laid out, since spelling a byte out makes it wider. */
static void spell_out(struct sheet *sheet)
{
	for (size_t y = 0; y < sheet->row_count; y++)
		for (size_t x = 0; x < sheet->column_count; x++)
			text_replace(&sheet->rows[y].items[x], text_ascii(sheet->rows[y].items[x]));
	for (size_t i = 0; i < sheet->notes.count; i++)
		text_replace(&sheet->notes.items[i], text_ascii(sheet->notes.items[i]));
}

/* The names, and beside them lines that are `width` wide. */
static void print_part(const struct sheet *sheet, const struct strv *lines, size_t width, FILE *out)
{
	size_t name_width = 0;

	for (size_t i = 0; i < sheet->row_count; i++)
		if (strlen(sheet->rows[i].items[0]) + 1 + width <= WIDTH)
			name_width = max_u64(name_width, strlen(sheet->rows[i].items[0]));
	for (size_t i = 0; i < lines->count && i < sheet->row_count; i++)
		print_row(sheet->rows[i].items[0], (int)name_width, lines->items[i], out);
}

/* Columns that do not fit go into a further table, an interval together with its figure. */
static void print_parts(const struct sheet *sheet, const struct fields *fields, FILE *out)
{
	const size_t room = WIDTH - 1 - strlen(sheet->rows[0].items[0]);
	AUTO_STRV struct strv lines = { 0 };

	for (size_t first = 1, end; first < sheet->column_count; first = end) {
		size_t width;

		end = sheet->column_count;
		while ((width = sheet_lay_out(sheet, false, first, end, &lines)) > room &&
		       end > first + 1)
			end -= end > first + 2 && field_is_interval(&fields->items[end - 2]) ? 2 :
											       1;
		fputs(first > 1 ? "\n" : "", out);
		print_part(sheet, &lines, width, out);
	}
}

static void print_rows(const struct report *report, const struct page *page,
		       const struct section *section, FILE *out)
{
	AUTO_FIELDS struct fields fields = posting_fields(report, section, false);
	AUTO_SHEET struct sheet sheet = { 0 };

	posting_fill_sheet(&fields, page, section, &sheet);
	for (size_t i = 0; i < section->line_count; i++) {
		char **cells = sheet.rows[i + 1].items;

		text_replace(&cells[0], name_of(page, &section->lines[i]));
		for (size_t k = 0; k < fields.count; k++)
			if (text_is(fields.items[k].name, "runs"))
				text_replace(&cells[k + 1], xprintf("[%s]", cells[k + 1]));
	}
	spell_out(&sheet);
	print_parts(&sheet, &fields, out);
}

/* In these tables a name cannot have a line of its own, so a long one is replaced by a number. */
static void shorten_names(const struct section *section, struct sheets *sheets, struct strv *keys)
{
	for (size_t i = 0; i < section->line_count; i++) {
		AUTO_FREE char *name = text_ascii(line_name(&section->lines[i]));
		AUTO_FREE char *number = xprintf("row %zu", i + 1);
		bool used = false;

		for (size_t k = 0; k < sheets->count && strlen(name) > LONGEST_SHORT_NAME; k++)
			used |= sheet_rename(&sheets->items[k], name, number);
		if (used)
			strv_addf(keys, "Below, %s is %s.", number, name);
	}
}

static bool print_section(const struct report *report, const struct page *page,
			  const struct section *section, FILE *out)
{
	AUTO_FREE char *title = block_title(section->block);
	const char *details = strstr(title, " (");
	AUTO_FREE char *heading = xprintf("%s:", section->block->load->name);
	AUTO_STRV struct strv sentences = { 0 };
	AUTO_SHEETS struct sheets sheets = { 0 };
	const bool marked = views_add_sheets(section, &sheets);

	fputc('\n', out);
	print_paragraph(heading, out);
	if (details)
		print_paragraph(details, out);
	print_rows(report, page, section, out);
	findings_of(section, &sentences);
	for (size_t i = 0; i < section->line_count; i++) {
		AUTO_FREE char *remark = page_remark(page, &section->lines[i]);

		if (*remark)
			strv_addf(&sentences, "Remark on %s: %s.",
				  page_row_name(page, &section->lines[i]), remark);
	}
	explain_add_sheets(section, report->explain, &sheets);
	for (size_t i = 0; i < sheets.count; i++)
		spell_out(&sheets.items[i]);
	shorten_names(section, &sheets, &sentences);
	print_list(&sentences, out);
	sheets_print(&sheets, WIDTH, out);
	return marked;
}

static void print_failures(const struct page *page, FILE *out)
{
	AUTO_FAILURES struct failures failures = failures_of(page, false);

	for (size_t i = 0; i < failures.sentences.count; i++) {
		AUTO_FREE char *text = xprintf("Void: %s", failures.sentences.items[i]);

		print_paragraph(text, out);
		fprintf(out, "%s\n", failures.consoles.items[i]);
	}
}

static void print_page(const struct report *report, const struct page *page, FILE *out)
{
	AUTO_STRV struct strv head = { 0 };
	AUTO_STRV struct strv notes = { 0 };
	bool marked = false;

	setting_of_page(page, &head);
	print_list(&head, out);
	for (size_t i = 0; i < page->section_count; i++)
		marked |= print_section(report, page, &page->sections[i], out);
	fputs(marked ? "\n" VIEWS_LEGEND "\n" : "\n", out);
	page_notes(page, &notes);
	print_list(&notes, out);
	if (notes.count)
		fputc('\n', out);
	print_failures(page, out);
}

static void print_headline(const struct pages *pages, const struct page *page, FILE *out)
{
	AUTO_FREE char *headline = headline_of(page);
	AUTO_FREE char *job = setting_name_of_page(pages, page);

	if (pages->count > 1 && *job)
		text_replace(&headline, xprintf("%s: %s", job, headline));
	print_paragraph(headline, out);
	fputc('\n', out);
}

static void print_body(const struct report *report, const struct pages *pages, FILE *out)
{
	AUTO_STRV struct strv legend = { 0 };

	for (size_t i = 0; i < pages->count; i++)
		print_headline(pages, &pages->items[i], out);
	for (size_t i = 0; i < pages->count; i++)
		print_page(report, &pages->items[i], out);
	if (pages->count)
		posting_legend(report, pages, false, &legend);
	else
		strv_add(&legend, "There are no samples to report.");
	for (size_t i = 0; i < legend.count; i++)
		print_paragraph(legend.items[i], out);
}

/* git send-email copies the mail to whoever "Cc:" or "Acked-by:" names; "From " starts a mail. */
static bool means_more_than_text(const char *line)
{
	const size_t tag = strcspn(line, ": ");

	if (line[tag] != ':')
		return text_starts(line, "From ");
	return strncasecmp(line, "cc:", 3) == 0 ||
	       (tag > 3 && strncasecmp(line + tag - 3, "-by", 3) == 0);
}

/* A single word may still be too wide. */
static void print_line(const char *line, FILE *out)
{
	AUTO_FREE char *ascii = text_ascii(line);
	const char *rest = ascii;

	do {
		const char *indent = means_more_than_text(rest) ? " " : "";
		const size_t length = strnlen(rest, WIDTH - strlen(indent));

		fprintf(out, "%s%.*s\n", indent, (int)length, rest);
		rest += length;
	} while (*rest);
}

void report_mail(const struct report *report, FILE *out)
{
	AUTO_PAGES struct pages pages = pages_of(report->summary);
	AUTO_STRV struct strv commands = { 0 };
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *draft = must(open_memstream(&text, &size));

	print_subject(&pages, out);
	print_body(report, &pages, draft);
	fclose(draft);
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;)
		print_line(line, out);
	posting_commands(report->summary, WIDTH, &commands);
	for (size_t i = 0; i < commands.count; i++)
		fprintf(out, "%s%s\n", i ? "" : "\nTo repeat it:\n\n", commands.items[i]);
}
