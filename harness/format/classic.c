/* The report of contest 0.61, with its tabs. For 0.61's logs it has 0.61's arithmetic too. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/import/logline.h"
#include "harness/report/page.h"
#include "harness/report/setting.h"
#include "harness/report/views.h"
#include "lib/util/text.h"

#define FIRST_TITLE "Kernel"

struct entry {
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

static void print_posted(const struct posted_row *row, FILE *out)
{
	fprintf(out, "%6u", row->runs);
	for (size_t i = 0; i < posted_usual_layout.count; i++) {
		const char *cell = row->cells[posted_usual_layout.fields[i]];

		fprintf(out, "\t%s", cell ? cell : UNKNOWN_SHOWN);
	}
}

static void print_measured(const struct figures *figures, FILE *out)
{
	fprintf(out, "%6u", figures->runs);
	print_figure(figures->time_s, 3, 0, out);
	print_figure(figures->cpu_pct, 0, 1, out);
	print_figure(figures->loads, 2, 1, out);
	print_figure(figures->lcpu_pct, 0, 1, out);
	print_figure(figures->ratio, 0, 2, out);
}

static void print_entry(const struct page *page, const struct entry *entry, int width, FILE *out)
{
	const struct cell *cell = entry->line->cell;
	AUTO_FREE char *origin = page_origin_of(page, entry->line);
	AUTO_FREE char *shown = text_printable(origin);

	fprintf(out, "%-*s", width + 1, entry->name);
	if (cell->posted)
		print_posted(cell->posted, out);
	else if (table_origin(entry->line->table) == ORIGIN_LOGS)
		print_logged(cell, out);
	else
		print_measured(&cell->figures, out);
	if (*shown && page->table_count > 1)
		fprintf(out, "\t(%s)", shown);
	fputc('\n', out);
}

static int by_name(const void *first, const void *second)
{
	const struct entry *a = first;
	const struct entry *b = second;
	const int order = strcmp(a->name, b->name);

	return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* The parameters appear only where two blocks would otherwise have one title. */
static char *title_of(const struct page *page, const struct section *section)
{
	const char *name = section->block->load->name;

	for (size_t i = 0; i < page->section_count; i++)
		if (&page->sections[i] != section &&
		    text_is(name, page->sections[i].block->load->name))
			return block_title(section->block);
	return xstrdup(name);
}

static void print_section(const struct page *page, const struct section *section, int width,
			  FILE *out)
{
	AUTO_FREE struct entry *entries = xcalloc(section->line_count, sizeof(*entries));
	AUTO_FREE char *title = title_of(page, section);
	AUTO_FREE char *shown = text_printable(title);

	for (size_t i = 0; i < section->line_count; i++)
		entries[i] =
			(struct entry){ one_word_name(&section->lines[i]), &section->lines[i] };
	if (!section->lines[0].table->ordered)
		qsort(entries, section->line_count, sizeof(*entries), by_name);
	fprintf(out, "%s:\n%-*s[runs]\tTime\tCPU%%\tLoads\tLCPU%%\tRatio\n", shown, width + 1,
		FIRST_TITLE);
	for (size_t i = 0; i < section->line_count; i++) {
		print_entry(page, &entries[i], width, out);
		free(entries[i].name);
	}
}

static int longest_name(const struct page *page)
{
	size_t longest = 0;

	for (size_t i = 0; i < page->section_count; i++) {
		for (size_t k = 0; k < page->sections[i].line_count; k++) {
			AUTO_FREE char *name = one_word_name(&page->sections[i].lines[k]);

			longest = max_u64(longest, strlen(name));
		}
	}
	return (int)longest;
}

void report_classic(const struct report *report, FILE *out)
{
	AUTO_PAGES struct pages pages = pages_of(report->summary);

	for (size_t i = 0; i < pages.count; i++) {
		const struct page *page = &pages.items[i];
		const int width = longest_name(page);
		bool marked = false;
		AUTO_FREE char *job = setting_of_job(page->tables[0]);
		AUTO_FREE char *shown = text_printable(job);

		if (pages.count > 1)
			fprintf(out, "%sJob: %s\n", i ? "\n" : "", shown);
		for (size_t k = 0; k < page->section_count; k++) {
			print_section(page, &page->sections[k], width, out);
			marked |= views_print(&page->sections[k], SIZE_MAX, out);
		}
		if (marked)
			fputs(VIEWS_LEGEND, out);
	}
}
