/* For a terminal: a block per load and a row per filesystem, then a legend and the caveats. */
#include "lib/text.h"
#include "harness/report/caveats.h"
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

static char *remark_on(const struct page *page, const struct line *line)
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

static void add_posted(struct strv *cells, const struct posted_row *row)
{
	static const enum posted_field fields[] = { POSTED_TIME,  POSTED_CPU,	POSTED_LOADS,
						    POSTED_LCPU,  POSTED_RATIO, POSTED_INTERVAL,
						    POSTED_SPREAD };

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		strv_add(cells, row->cells[fields[i]] ? row->cells[fields[i]] : UNKNOWN_SHOWN);
}

static void add_measured(struct strv *cells, const struct cell *cell)
{
	const struct figures *figures = &cell->figures;

	strv_take(cells, figure_shown(figures->time_s, 3, 2));
	strv_take(cells, figure_shown(figures->cpu_pct, 0, 1));
	strv_take(cells, figure_shown(figures->loads, 2, 2));
	strv_take(cells, figure_shown(figures->lcpu_pct, 0, 1));
	strv_take(cells, figure_shown(figures->ratio, 0, 2));
	strv_take(cells, cell == cell->baseline ?
				 xstrdup("-") :
				 interval_shown(figures->ratio_lo, figures->ratio_hi));
	strv_take(cells, figure_shown(100 * figures->time_sd_s / figures->time_s, 0, 1));
}

static bool rows_are_filesystems(const struct page *page)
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

static void add_row(struct grid *grid, const struct page *page, const struct line *line)
{
	const struct cell *cell = line->cell;
	AUTO_STRV struct strv cells = { 0 };

	strv_add(&cells, rows_are_filesystems(page) ? line->names->rows.items[cell->row] :
						      line_kernel_name(line));
	strv_addf(&cells, "%u", cell->figures.runs);
	if (cell->posted)
		add_posted(&cells, cell->posted);
	else
		add_measured(&cells, cell);
	strv_take(&cells, remark_on(page, line));
	grid_add_list(grid, &cells);
}

static void print_findings(const struct section *section, FILE *out)
{
	AUTO_STRV struct strv sentences = { 0 };

	findings_of(section, &sentences);
	for (size_t i = 0; i < sentences.count; i++)
		paragraph_print(sentences.items[i], out);
}

/* All blocks are laid out as one grid, so that their columns line up down the page. */
static void print_blocks(const struct report *report, const struct page *page, FILE *out)
{
	struct grid grid = grid_new("lrrrrrrrrl");
	AUTO_STRV struct strv lines = { 0 };
	size_t next = 1;
	bool marked = false;

	grid_add(&grid, rows_are_filesystems(page) ? "Filesystem" : "Kernel", "[runs]", " Time",
		 " CPU%", "Loads", "LCPU%", "Ratio", "95%CI", "SD%", "");
	for (size_t i = 0; i < page->section_count; i++)
		for (size_t k = 0; k < page->sections[i].line_count; k++)
			add_row(&grid, page, &page->sections[i].lines[k]);
	grid_finish(&grid, &lines);

	for (size_t i = 0; i < page->section_count && next < lines.count; i++) {
		AUTO_FREE char *title = block_title(page->sections[i].block);
		AUTO_FREE char *printable = text_printable(title);

		fprintf(out, "\n%s:\n%s\n", printable, lines.items[0]);
		for (size_t k = 0; k < page->sections[i].line_count && next < lines.count; k++)
			fprintf(out, "%s\n", lines.items[next++]);
		print_findings(&page->sections[i], out);
		marked |= views_print(report, &page->sections[i], out);
		explain_print(&page->sections[i], report->explain, out);
	}
	if (marked)
		fputs("\n" VIEWS_LEGEND, out);
}

/* Frees `text`. */
static void print_titled(const char *title, char *text, FILE *out)
{
	AUTO_FREE char *owned = text;

	paragraph_printf(out, "%s: %s", title, owned);
}

static void print_sources(const struct table *table, FILE *out)
{
	for (size_t i = 0; i < table->run_count; i++)
		print_titled(table_origin(table) == ORIGIN_LOGS ? "Logs" : "Posted",
			     xstrdup(get_text(json_object_get(table->runs[i]->header, "machine"),
					      "source")),
			     out);
}

static void print_head(const struct table *table, const struct row_names *names, FILE *out)
{
	for (size_t i = 0; i < table->row_count; i++) {
		const struct row *row = &table->rows[i];
		AUTO_FREE char *numbered = xprintf("System %zu", row->system + 1);

		if (table_first_row(table, row->system) == row)
			print_titled(names->kernels_differ ? numbered : "System",
				     setting_of_system(row), out);
	}
	for (size_t i = 0; i < table->row_count; i++) {
		AUTO_FREE char *title = xprintf("Target %s", names->rows.items[i]);

		if (table->rows[i].facts)
			print_titled(title, setting_of_target(table, i), out);
	}
}

static void print_page(const struct report *report, const struct page *page, FILE *out)
{
	AUTO_STRV struct strv sentences = { 0 };

	if (*get_text(table_job(page->tables[0]), "name"))
		print_titled("Job", setting_of_job(page->tables[0]), out);
	for (size_t i = 0; i < page->table_count; i++) {
		if (table_origin(page->tables[i]) == ORIGIN_RESULTS)
			print_head(page->tables[i], &page->names[i], out);
		else
			print_sources(page->tables[i], out);
		caveats_of_table(page->tables[i], &page->names[i], &sentences);
	}
	print_blocks(report, page, out);
	if (sentences.count)
		fputc('\n', out);
	for (size_t i = 0; i < sentences.count; i++)
		print_titled("Note", xstrdup(sentences.items[i]), out);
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
