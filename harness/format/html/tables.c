/* The figures of the text report, and behind a fold those of --explain. */
#include "harness/format/html/parts.h"
#include "harness/format/posting.h"
#include "harness/report/explain.h"
#include "lib/util/text.h"

static void print_heading(const struct section *section, size_t column_count, FILE *out)
{
	AUTO_FREE char *details = html_load_details(section);

	fprintf(out, "<tr class=group><th scope=rowgroup colspan=%zu>", column_count);
	html_element(out, "b", html_load_name(section));
	html_elementf(out, "small", " %s", details);
	fputs("</th></tr>\n", out);
}

static void print_section(const struct html_page *html, const struct section *section,
			  const struct fields *fields, FILE *out)
{
	AUTO_SHEET struct sheet sheet = { 0 };

	posting_fill_sheet(fields, html->page, section, &sheet);
	sheet_add_column(&sheet, 'l');
	strv_add(&sheet.rows[0], "");
	for (size_t i = 0; i < section->line_count; i++)
		strv_take(&sheet.rows[i + 1], page_remark(html->page, &section->lines[i]));
	sheet_rename(&sheet, "[runs]", "Runs");
	fputs("<tbody>", out);
	print_heading(section, sheet.column_count, out);
	for (size_t i = 0; i < sheet.row_count; i++)
		html_table_row(out, &sheet.rows[i], sheet.alignments, i == 0);
	fputs("</tbody>", out);
}

static void print_explanation(const struct section *section, bool open, FILE *out)
{
	AUTO_SHEETS struct sheets sheets = { 0 };

	explain_add_sheets(section, true, &sheets);
	if (!sheets.count)
		return;
	html_fold_begin(section, open, out);
	fputs("<div class=sheets>", out);
	for (size_t i = 0; i < sheets.count; i++)
		html_sheet(out, &sheets.items[i]);
	fputs("</div></details>\n", out);
}

static void print_explanations(const struct html_page *html, FILE *out)
{
	AUTO_STRV struct strv lines = { 0 };
	AUTO_FREE char *joined = NULL;

	fputs("<h3>What the monitors saw</h3>\n", out);
	for_each_section(section, html->page)
		print_explanation(section, html->report->explain, out);
	strv_split(&lines, explain_legend, "\n");
	joined = strv_join(&lines, " ");
	html_element(out, "p class=hint", joined);
}

/* All loads are in one table, so that their columns line up down the page. */
void html_tables(const struct html_page *html, FILE *out)
{
	AUTO_FIELDS struct fields fields = fields_for_people(html->report, USUAL_FIELDS " ci sd");
	AUTO_FREE char *legend = fields_legend(&fields);

	fputs("<div class=scroll><table class=\"figures remarked\">", out);
	for_each_section(section, html->page)
		print_section(html, section, &fields, out);
	fputs("</table></div>\n", out);
	html_element(out, "p class=hint", legend);
	if (table_origin(html->page->tables[0]) == ORIGIN_RESULTS)
		print_explanations(html, out);
}
