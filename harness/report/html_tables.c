/* The figures of the text report, and behind a fold those of --explain. */
#include "harness/report/explain.h"
#include "harness/report/html_parts.h"
#include "lib/text.h"

static const char *const titles[] = { "Runs",  "Time",	"CPU%", "Loads", "LCPU%",
				      "Ratio", "95%CI", "SD%",	"" };

static const char legend[] =
	"Time: the job's mean wall seconds. CPU%, LCPU%: CPU time of the job and of the load "
	"during it (100 is one CPU). Loads: passes of the load during the job. Ratio: Time over "
	"the job's no_load Time; lower is better. 95%CI: where the true Ratio lies, with 95% "
	"confidence. SD%: the standard deviation of Time between runs. Differences are corrected "
	"for the number of comparisons in this report.";

static void print_section(const struct html_page *html, const struct section *section,
			  size_t column_count, FILE *out)
{
	AUTO_FREE char *details = html_load_details(section);

	fprintf(out, "<tbody><tr class=group><th scope=rowgroup colspan=%zu>", column_count);
	html_element(out, "b", html_load_name(section));
	html_elementf(out, "small", " %s", details);
	fputs("</th></tr>\n", out);
	for_each_line(line, section) {
		AUTO_STRV struct strv cells = { 0 };

		strv_add(&cells, page_row_name(html->page, line));
		strv_addf(&cells, "%u", line->cell->figures.runs);
		page_add_figures(line->cell, true, &cells);
		strv_take(&cells, page_remark(html->page, line));
		html_table_row(out, &cells, false);
	}
	fputs("</tbody>", out);
}

static void print_explanation(const struct section *section, FILE *out)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *draft = must(open_memstream(&text, &size));

	explain_print(section, true, draft);
	fclose(draft);
	if (size)
		html_preformatted(out, "explanation", text);
}

static void print_explanations(const struct html_page *html, FILE *out)
{
	AUTO_STRV struct strv lines = { 0 };
	AUTO_FREE char *joined = NULL;

	fputs("<h3>What the monitors saw</h3>\n", out);
	for_each_section(section, html->page) {
		if (table_origin(section->lines[0].table) != ORIGIN_RESULTS)
			continue;
		html_fold_begin(section, html->report->explain, out);
		print_explanation(section, out);
		fputs("</details>\n", out);
	}
	strv_split(&lines, explain_legend, "\n");
	joined = strv_join(&lines, " ");
	html_element(out, "p class=hint", joined);
}

void html_tables(const struct html_page *html, FILE *out)
{
	AUTO_STRV struct strv cells = { 0 };

	strv_add(&cells, html_rows_title(html));
	for (size_t i = 0; i < COUNT_OF(titles); i++)
		strv_add(&cells, titles[i]);
	fputs("<div class=scroll><table class=\"figures remarked\"><thead>", out);
	html_table_row(out, &cells, true);
	fputs("</thead>", out);
	for_each_section(section, html->page)
		print_section(html, section, cells.count, out);
	fputs("</table></div>\n", out);
	html_element(out, "p class=hint", legend);
	if (table_origin(html->page->tables[0]) == ORIGIN_RESULTS)
		print_explanations(html, out);
}
