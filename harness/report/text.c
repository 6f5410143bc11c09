/* The classic table: a block per load and a row per filesystem, then a legend and the caveats. */
#include <math.h>

#include "harness/report/caveats.h"
#include "harness/report/columns.h"
#include "harness/report/grid.h"
#include "harness/report/report.h"
#include "harness/report/setting.h"
#include "lib/text.h"

static const char legend[] =
	"Time: the job's mean wall seconds. CPU%, LCPU%: CPU time of the job and of the\n"
	"load during it (100 is one CPU). Loads: passes of the load during the job.\n"
	"Ratio: Time over the job's no_load Time; lower is better. SD%: the standard\n"
	"deviation of Time between runs; a smaller difference may well be noise.\n";

/* With `digits`, more decimals are shown where a small figure would otherwise read as 0. */
static void add_figure(struct strv *cells, double value, int digits, int decimals)
{
	if (!isfinite(value))
		strv_add(cells, "n/a");
	else
		strv_take(cells, digits ? figure_text(value, digits, decimals) :
					  xprintf("%.*f", decimals, value));
}

static char *remark_on(const struct cell *cell)
{
	AUTO_STRV struct strv remarks = { 0 };

	if (cell->figures.failed)
		strv_addf(&remarks, "%u void", cell->figures.failed);
	if (cell->unreached)
		strv_addf(&remarks, "%u did not reach the device", cell->unreached);
	if (cell->warned)
		strv_addf(&remarks, "%u with a kernel warning", cell->warned);
	return strv_join(&remarks, ", ");
}

static void add_row(struct grid *grid, const char *name, const struct cell *cell)
{
	const struct figures *figures = &cell->figures;
	AUTO_STRV struct strv cells = { 0 };

	strv_add(&cells, name);
	strv_addf(&cells, "%u", figures->runs);
	add_figure(&cells, figures->time_s, 3, 2);
	add_figure(&cells, figures->cpu_pct, 0, 1);
	add_figure(&cells, figures->loads, 1, 2);
	add_figure(&cells, figures->lcpu_pct, 0, 1);
	add_figure(&cells, figures->ratio, 0, 2);
	add_figure(&cells, 100 * figures->time_sd_s / figures->time_s, 0, 1);
	strv_take(&cells, remark_on(cell));
	grid_add_list(grid, &cells);
}

/* All blocks are laid out as one grid, so that their columns line up down the page. */
static void print_blocks(const struct table *table, const struct row_names *names, FILE *out)
{
	struct grid grid = grid_new("lrrrrrrrl");
	AUTO_STRV struct strv lines = { 0 };

	grid_add(&grid, names->kernels_differ ? "Kernel" : "Filesystem", "[runs]", "  Time",
		 "  CPU%", " Loads", " LCPU%", " Ratio", "  SD%", "");
	for (size_t i = 0; i < table->cell_count; i++)
		add_row(&grid, names->rows.items[table->cells[i].row], &table->cells[i]);
	grid_finish(&grid, &lines);

	for (size_t i = 0; i < table->cell_count && i + 1 < lines.count; i++) {
		const size_t block = table->cells[i].block;

		if (i == 0 || block != table->cells[i - 1].block) {
			AUTO_FREE char *title = block_title(&table->blocks[block]);
			AUTO_FREE char *printable = text_printable(title);

			fprintf(out, "\n%s:\n%s\n", printable, lines.items[0]);
		}
		fprintf(out, "%s\n", lines.items[i + 1]);
	}
}

/* Frees `text`. */
static void print_titled(const char *title, char *text, FILE *out)
{
	AUTO_FREE char *owned = text;
	AUTO_FREE char *whole = xprintf("%s: %s", title, owned);

	paragraph_print(whole, out);
}

static void print_head(const struct table *table, const struct row_names *names, FILE *out)
{
	print_titled("Job", setting_of_job(table), out);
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

static void print_table(const struct table *table, FILE *out)
{
	AUTO_ROW_NAMES struct row_names names = row_names_of(table);
	AUTO_STRV struct strv sentences = { 0 };

	print_head(table, &names, out);
	print_blocks(table, &names, out);
	caveats_of_table(table, &names, &sentences);
	if (sentences.count)
		fputc('\n', out);
	for (size_t i = 0; i < sentences.count; i++)
		print_titled("Note", xstrdup(sentences.items[i]), out);
}

void report_text(const struct summary *summary, FILE *out)
{
	for (size_t i = 0; i < summary->table_count; i++) {
		print_table(&summary->tables[i], out);
		fputc('\n', out);
	}
	if (summary->table_count)
		fputs(legend, out);
}
