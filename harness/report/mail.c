/* A mail for a list, as "git send-email" takes it: ASCII without tabs, in 72 columns. */
#include <string.h>

#include "harness/report/caveats.h"
#include "harness/report/findings.h"
#include "harness/report/grid.h"
#include "harness/report/headline.h"
#include "harness/report/repeat.h"
#include "harness/report/setting.h"
#include "harness/report/views.h"
#include "lib/text.h"

#define WIDTH 72
#define LONGEST_NAME (WIDTH - 8)

static const char legend[] =
	"Time: the job's mean wall seconds. CPU%, LCPU%: CPU time of the job and of the load "
	"during "
	"it (100 is one CPU). Loads: passes of the load during the job. Ratio: Time over the job's "
	"no_load Time; lower is better. 95%CI: where the true Ratio lies, with 95% confidence.";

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

static void print_subject(const struct pages *pages, FILE *out)
{
	AUTO_STRV struct strv jobs = { 0 };
	AUTO_STRV struct strv rows = { 0 };
	AUTO_FREE char *what = NULL;
	AUTO_FREE char *where = NULL;
	AUTO_FREE char *subject = NULL;

	for (const struct page *page = pages->items; page < pages->items + pages->count; page++) {
		strv_add_once(&jobs, get_text(table_job(page->tables[0]), "name"));
		for (size_t i = 0; i < page->names->rows.count; i++)
			strv_add_once(&rows, page->names->rows.items[i]);
	}
	what = strv_join(&jobs, ", ");
	where = strv_join(&rows, ", ");
	subject = xprintf("Subject: [BENCHMARK] contest: %s%s%s", what, *what ? " on " : "", where);
	text_replace(&subject, text_ascii(subject));
	/* "=?" would start an encoded word, which a mailer would turn into other text. */
	if (strlen(subject) > WIDTH || strstr(subject, "=?"))
		text_replace(&subject, xprintf("Subject: [BENCHMARK] contest: %zu configuration%s",
					       rows.count, rows.count == 1 ? "" : "s"));
	fprintf(out, "%s\n\n", subject);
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

static void print_rows(const struct page *page, const struct section *section, FILE *out)
{
	const char *first_title = page_rows_are_filesystems(page) ? "Filesystem" : "Kernel";
	struct grid grid = grid_new("rrrrrrr");
	AUTO_STRV struct strv names = { 0 };
	AUTO_STRV struct strv lines = { 0 };
	size_t name_width = strlen(first_title);

	grid_add(&grid, "[runs]", "Time", "CPU%", "Loads", "LCPU%", "Ratio", "95%CI");
	for (size_t i = 0; i < section->line_count; i++) {
		AUTO_STRV struct strv cells = { 0 };

		strv_take(&names, name_of(page, &section->lines[i]));
		strv_addf(&cells, "[%u]", section->lines[i].cell->figures.runs);
		page_add_figures(section->lines[i].cell, false, &cells);
		grid_add_list(&grid, &cells);
	}
	grid_finish(&grid, &lines);
	for (size_t i = 0; i < names.count && lines.count; i++)
		if (strlen(names.items[i]) + 1 + strlen(lines.items[0]) <= WIDTH)
			name_width = max_u64(name_width, strlen(names.items[i]));
	for (size_t i = 0; i < lines.count && i <= names.count; i++)
		print_row(i ? names.items[i - 1] : first_title, (int)name_width, lines.items[i],
			  out);
}

static bool print_section(const struct report *report, const struct page *page,
			  const struct section *section, FILE *out)
{
	AUTO_FREE char *title = block_title(section->block);
	const char *details = strstr(title, " (");
	AUTO_FREE char *heading = xprintf("%s:", get_text(section->block->load, "name"));
	AUTO_STRV struct strv sentences = { 0 };

	fputc('\n', out);
	print_paragraph(heading, out);
	if (details)
		print_paragraph(details, out);
	print_rows(page, section, out);
	findings_of(section, &sentences);
	for (size_t i = 0; i < section->line_count; i++) {
		AUTO_FREE char *remark = page_remark(page, &section->lines[i]);

		if (*remark)
			strv_addf(&sentences, "Remark on %s: %s.",
				  page_row_name(page, &section->lines[i]), remark);
	}
	print_list(&sentences, out);
	return views_print(report, section, WIDTH, out);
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
}

static void print_commands(const struct summary *summary, FILE *out)
{
	AUTO_STRV struct strv commands = { 0 };

	for (const struct table *table = summary->tables;
	     table < summary->tables + summary->table_count; table++) {
		for (size_t i = 0; i < table->run_count && table_origin(table) == ORIGIN_RESULTS;
		     i++) {
			AUTO_FREE char *command = repeat_command(table->runs[i], WIDTH);

			strv_add_once(&commands, command);
		}
	}
	for (size_t i = 0; i < commands.count; i++)
		fprintf(out, "%s%s\n", i ? "" : "\nTo repeat it:\n\n", commands.items[i]);
}

static void print_mail(const struct report *report, FILE *out)
{
	AUTO_PAGES struct pages pages = pages_of(report->summary);

	print_subject(&pages, out);
	for (size_t i = 0; i < pages.count; i++) {
		AUTO_FREE char *headline = headline_of(&pages.items[i]);

		print_paragraph(headline, out);
		fputc('\n', out);
	}
	for (size_t i = 0; i < pages.count; i++)
		print_page(report, &pages.items[i], out);
	print_paragraph(legend, out);
	print_commands(report->summary, out);
}

/* A single word, or a column's title, may still be too wide or not ASCII. */
void report_mail(const struct report *report, FILE *out)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *draft = must(open_memstream(&text, &size));

	print_mail(report, draft);
	fclose(draft);
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;) {
		AUTO_FREE char *ascii = text_ascii(line);
		const size_t length = strlen(ascii);

		for (size_t at = 0; at < max_u64(length, 1); at += WIDTH)
			fprintf(out, "%.*s\n", WIDTH, ascii + at);
	}
}
