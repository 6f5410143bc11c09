/* The report of contest 0.61, with its tabs. For 0.61's logs it has 0.61's arithmetic too. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/import/logline.h"
#include "harness/report/columns.h"
#include "lib/util/intern.h"

#define FIRST_TITLE "Kernel"

static const char *one_word_name(const struct line *line)
{
	return text_intern_taken(g_strdelimit(text_printable(line_kernel_name(line)), " ", '-'));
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
		AUTO_LOGLINE struct logline line = logline_of_sample("", "", cell->samples[i]);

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

static void print_posted(const struct line *line, FILE *out)
{
	static const char *const keys[] = { "time_s", "cpu_pct", "loads", "lcpu_pct", "ratio" };

	fprintf(out, "%6s", line_shown(line, "runs"));
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		fprintf(out, "\t%s", line_shown(line, keys[i]));
}

static void print_measured(const struct cell *cell, FILE *out)
{
	const struct figures *figures = &cell->figures;
	const struct estimate *time = &cell->estimates[MEASURE_TIME];
	const struct estimate *ratio = &cell->estimates[MEASURE_RATIO];

	fprintf(out, "%6u", figures->runs);
	fprintf(out, "\t%s", bound_shown(time, time->value, 3, 0));
	print_figure(figures->cpu_pct, 0, 1, out);
	print_figure(figures->loads, 2, 1, out);
	print_figure(figures->lcpu_pct, 0, 1, out);
	fprintf(out, "\t%s", bound_shown(ratio, ratio->value, 0, 2));
}

static void print_entry(const struct page *page, const struct line *line, int width, FILE *out)
{
	const struct cell *cell = line->cell;
	const char *shown = intern_printable(line->origin);

	fprintf(out, "%-*s", width + 1, one_word_name(line));
	if (cell->posted)
		print_posted(line, out);
	else if (table_origin(line->table) == ORIGIN_LOGS)
		print_logged(cell, out);
	else
		print_measured(cell, out);
	if (*shown && page->mixed)
		fprintf(out, "\t(%s)", shown);
	fputc('\n', out);
}

static int by_name(const void *first, const void *second, void *unused)
{
	(void)unused;
	return strcmp(one_word_name(first), one_word_name(second));
}

static void print_group(const struct page *page, const struct group *group, int width, FILE *out)
{
	AUTO_FREE struct line *lines = g_memdup2(group->lines, group->line_count * sizeof(*lines));

	if (!group->lines[0].table->ordered)
		g_qsort_with_data(lines, (int)group->line_count, sizeof(*lines), by_name, NULL);
	fprintf(out, "%s:\n%-*s[runs]\tTime\tCPU%%\tLoads\tLCPU%%\tRatio\n",
		intern_printable(group->name), width + 1, FIRST_TITLE);
	for (size_t i = 0; i < group->line_count; i++)
		print_entry(page, &lines[i], width, out);
}

static int longest_name(const struct page *page)
{
	size_t longest = 0;

	for (size_t i = 0; i < page->line_count; i++) {
		const char *name = one_word_name(page->lines[i]);

		longest = max_u64(longest, strlen(name));
	}
	return (int)longest;
}

static void print(const struct report *report, FILE *out)
{
	for (size_t i = 0; i < report->page_count; i++) {
		const struct page *page = &report->pages[i];
		const int width = longest_name(page);

		if (report->page_count > 1)
			fprintf(out, "%sJob: %s\n", i ? "\n" : "",
				intern_printable(job_text(page->table)));
		for (size_t k = 0; k < page->group_count; k++)
			print_group(page, &page->groups[k], width, out);
	}
}

const struct format format_classic = {
	.name = "classic",
	.summary = "the report of contest 0.61, with tabs and no notes",
	.print = print,
	.fixed_columns = true,
};
