/* The report of contest 0.61, with its tabs. For 0.61's logs it has 0.61's arithmetic too. */
#include <glib.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/import/logline.h"
#include "harness/report/columns.h"
#include "harness/stats/figures.h"
#include "lib/util/text.h"

#define FIRST_TITLE "Kernel"

static const char *one_word_name(const struct cell *cell)
{
	return text_intern_taken(g_strdelimit(text_printable(cell_kernel_name(cell)), " ", '-'));
}

static void print_figure(double value, int digits, int decimals, FILE *out)
{
	fprintf(out, "\t%s", figure_shown(value, digits, decimals));
}

/* Each field's mean is cut to a whole number first, and the columns come from those. */
static struct logline whole_means(const struct cell *cell)
{
	const int64_t count = (int64_t)cell->sample_count;
	struct logline sums = { 0 };

	for (size_t i = 0; i < cell->sample_count; i++) {
		struct logline line = logline_of_sample("", "", cell->samples[i]);

		for (size_t k = 0; k <= LOG_WALL; k++) {
			sums.job[k] += line.job[k];
			sums.background[k] += line.background[k];
		}
		sums.progress += line.progress;
	}
	for (size_t k = 0; count && k <= LOG_WALL; k++) {
		sums.job[k] /= count;
		sums.background[k] /= count;
	}
	sums.progress /= count ? count : 1;
	return sums;
}

static double cpu_percent(const int64_t *fields)
{
	const int64_t seconds = fields[LOG_USER] + fields[LOG_SYSTEM];

	return (double)seconds * 100 / (double)fields[LOG_WALL];
}

static void print_logged(const struct cell *cell, FILE *out)
{
	const struct logline means = whole_means(cell);
	const double baseline_s =
		cell->baseline ? (double)whole_means(cell->baseline).job[LOG_WALL] : (double)NAN;
	const bool idle = !means.background[LOG_USER] && !means.background[LOG_SYSTEM];

	fprintf(out, "%6zu", cell->sample_count);
	print_figure((double)means.job[LOG_WALL], 0, 0, out);
	print_figure(cpu_percent(means.job), 0, 1, out);
	print_figure((double)means.progress / 100, 0, 1, out);
	print_figure(idle ? 0 : cpu_percent(means.background), 0, 1, out);
	print_figure((double)means.job[LOG_WALL] / baseline_s, 0, 2, out);
}

static void print_as_given(const struct cell *cell, FILE *out)
{
	static const char *const keys[] = { "time_s", "cpu_pct", "loads", "lcpu_pct", "ratio" };

	fprintf(out, "%6s", cell_shown(cell, "runs"));
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		fprintf(out, "\t%s", cell_shown(cell, keys[i]));
}

static void print_measured(const struct cell *cell, FILE *out)
{

	const struct estimate *time = &cell->figures[MEASURE_TIME];
	const struct estimate *ratio = &cell->figures[MEASURE_RATIO];

	fprintf(out, "%6u", cell->succeeded);
	fprintf(out, "\t%s", bound_shown(time, time->value, 3, 0));
	print_figure(figure_cpu_pct(cell), 0, 1, out);
	print_figure(figure_loads(cell), 2, 1, out);
	print_figure(figure_lcpu_pct(cell), 0, 1, out);
	fprintf(out, "\t%s", bound_shown(ratio, ratio->value, 0, 2));
}

static void print_entry(const struct table *table, const struct cell *cell, int width, FILE *out)
{
	fprintf(out, "%-*s", width + 1, one_word_name(cell));
	if (!cell->sample_count)
		print_as_given(cell, out);
	else if (cell->table->origin == ORIGIN_LOGS)
		print_logged(cell, out);
	else
		print_measured(cell, out);
	if (*cell->origin && table->mixed)
		fprintf(out, "\t(%s)", intern_printable(cell->origin));
	fputc('\n', out);
}

static int by_name(const void *first, const void *second, void *unused)
{
	(void)unused;
	return strcmp(one_word_name(*(const struct cell *const *)first),
		      one_word_name(*(const struct cell *const *)second));
}

static void print_block(const struct table *table, const struct block *block, int width, FILE *out)
{
	if (!block->table->ordered)
		cells_sort(block->shown, by_name, NULL);
	fprintf(out, "%s:\n%-*s[runs]\tTime\tCPU%%\tLoads\tLCPU%%\tRatio\n",
		intern_printable(block->name), width + 1, FIRST_TITLE);
	for_each(cell, block->shown)
		print_entry(table, cell, width, out);
}

static int longest_name(const struct table *table)
{
	size_t longest = 0;

	for_each(cell, table->shown)
		longest = max_u64(longest, strlen(one_word_name(cell)));
	return (int)longest;
}

static void print(const struct report *report, FILE *out)
{
	for_each(table, report->tables) {
		const int width = longest_name(table);

		if (report->tables.count > 1)
			fprintf(out, "%sJob: %s\n", table != report->tables.items[0] ? "\n" : "",
				intern_printable(job_text(table)));
		for_each(block, table->shown_blocks)
			print_block(table, block, width, out);
	}
}

const struct format format_classic = {
	.name = "classic",
	.summary = "the report of contest 0.61, with tabs and no notes",
	.print = print,
	.fixed_columns = true,
};
