/* The report of contest 0.61, with its tabs. For 0.61's logs it has 0.61's arithmetic too. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/format/layout.h"
#include "harness/import/logline.h"
#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "lib/util/text.h"

#define FIRST_TITLE "Kernel"

struct named_line {
	char *name;
	const struct line *line;
};

static char *one_word_name(const struct line *line)
{
	char *name = text_printable(line_kernel_name(line));

	for (char *c = name; *c; c++)
		if (isspace((unsigned char)*c))
			*c = '-';
	return name;
}

static void print_figure(double value, int digits, int decimals, FILE *out)
{
	AUTO_FREE char *text = figure_shown(value, digits, decimals);

	fprintf(out, "\t%s", text);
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

static void print_posted(const struct cell *cell, FILE *out)
{
	if (cell->figures.runs_unknown)
		fprintf(out, "%6s", UNKNOWN_SHOWN);
	else
		fprintf(out, "%6u", cell->figures.runs);
	for (size_t i = 0; i < posted_usual_layout.count; i++) {
		const enum posted_field field = posted_usual_layout.fields[i];

		if (cell->posted->cells[field])
			fprintf(out, "\t%s", cell->posted->cells[field]);
		else
			print_figure(posted_figure(cell->posted, field), 0, 2, out);
	}
}

static void print_estimate(const struct estimate *estimate, int digits, int decimals, FILE *out)
{
	AUTO_FREE char *text = figure_shown(estimate->value, digits, decimals);

	fprintf(out, "\t%s%s", bound_sign(estimate), text);
}

static void print_measured(const struct cell *cell, FILE *out)
{
	const struct figures *figures = &cell->figures;

	fprintf(out, "%6u", figures->runs);
	print_estimate(&cell->estimates[MEASURE_TIME], 3, 0, out);
	print_figure(figures->cpu_pct, 0, 1, out);
	print_figure(figures->loads, 2, 1, out);
	print_figure(figures->lcpu_pct, 0, 1, out);
	print_estimate(&cell->estimates[MEASURE_RATIO], 0, 2, out);
}

static void print_entry(const struct page *page, const struct named_line *entry, int width,
			FILE *out)
{
	const struct cell *cell = entry->line->cell;
	AUTO_FREE char *shown = text_printable(entry->line->origin);

	fprintf(out, "%-*s", width + 1, entry->name);
	if (cell->posted)
		print_posted(cell, out);
	else if (table_origin(entry->line->table) == ORIGIN_LOGS)
		print_logged(cell, out);
	else
		print_measured(cell, out);
	if (*shown && page->mixed)
		fprintf(out, "\t(%s)", shown);
	fputc('\n', out);
}

static int by_name(const void *first, const void *second)
{
	const struct named_line *a = first;
	const struct named_line *b = second;
	const int order = strcmp(a->name, b->name);

	return order ? order : (a->line > b->line) - (a->line < b->line);
}

static void print_group(const struct page *page, const struct group *group, int width, FILE *out)
{
	AUTO_FREE struct named_line *entries = xcalloc(group->line_count, sizeof(*entries));
	AUTO_FREE char *shown = text_printable(group->name);

	for (size_t i = 0; i < group->line_count; i++)
		entries[i] =
			(struct named_line){ one_word_name(&group->lines[i]), &group->lines[i] };
	if (!group->lines[0].table->ordered)
		qsort(entries, group->line_count, sizeof(*entries), by_name);
	fprintf(out, "%s:\n%-*s[runs]\tTime\tCPU%%\tLoads\tLCPU%%\tRatio\n", shown, width + 1,
		FIRST_TITLE);
	for (size_t i = 0; i < group->line_count; i++) {
		print_entry(page, &entries[i], width, out);
		free(entries[i].name);
	}
}

static int longest_name(const struct page *page)
{
	size_t longest = 0;

	for (size_t i = 0; i < page->line_count; i++) {
		AUTO_FREE char *name = one_word_name(page->lines[i]);

		longest = max_u64(longest, strlen(name));
	}
	return (int)longest;
}

/* There are no notes that could say it. */
static void print_mark(const struct group *group, const struct metric *metric, FILE *out)
{
	AUTO_STRV struct strv names = { 0 };
	AUTO_FREE char *text = NULL;

	for (size_t i = 0; i < group_span(group, 0); i++)
		if (cell_earns_mark(group->lines[i].cell, metric))
			strv_add(&names, group->lines[i].row->name);
	text = strv_join(&names, ", ");
	text_replace(&text, xprintf("%s: %s", metric->mark, text));
	text_replace(&text, text_printable(text));
	if (names.count)
		fprintf(out, "  %s\n", text);
}

/* A job's own tables have no classic form. */
static void print_views(const struct report *report, const struct page *page,
			const struct group *group, struct strv *legend, FILE *out)
{
	AUTO_DOCUMENT struct document document = { 0 };
	struct section *section = chapter_add(document_add(&document, NULL), "", "");

	add_views(report, page, group, section, legend);
	for (size_t i = 0; i < section->item_count; i++) {
		fputc('\n', out);
		text_table_print(&section->items[i].table, out);
	}
	for (size_t i = MEASURE_METRICS; i < table_measures(group->lines->table); i++)
		print_mark(group, table_metric(group->lines->table, i), out);
}

static void print(const struct report *report, FILE *out)
{
	for (size_t i = 0; i < report->page_count; i++) {
		const struct page *page = &report->pages[i];
		const int width = longest_name(page);
		AUTO_STRV struct strv legend = { 0 };
		AUTO_FREE char *job = job_text(page->table);

		text_replace(&job, text_printable(job));
		if (report->page_count > 1)
			fprintf(out, "%sJob: %s\n", i ? "\n" : "", job);
		for (size_t k = 0; k < page->group_count; k++) {
			print_group(page, &page->groups[k], width, out);
			print_views(report, page, &page->groups[k], &legend, out);
		}
		for (size_t k = 0; k < legend.count; k++)
			fprintf(out, "%s\n", legend.items[k]);
	}
}

const struct format format_classic = {
	.name = "classic",
	.summary = "the report of contest 0.61, with tabs and no notes",
	.print = print,
	.fixed_columns = true,
};
