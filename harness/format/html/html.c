/* One file for a browser, with no script and nothing to fetch: each page's findings, then its
 * parts. */
#include <stdlib.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/format/html/parts.h"
#include "harness/report/headline.h"
#include "harness/report/setting.h"
#include "lib/util/text.h"

#define LONGEST_TITLE_NAMES 60
#define DATE_LENGTH 10

__asm__(".pushsection .rodata\n"
	"html_style: .incbin \"harness/format/html/style.css\"\n"
	".byte 0\n"
	".popsection");
extern const char html_style[] __attribute__((visibility("hidden")));

static const struct part {
	const char *anchor;
	const char *title;
	void (*print)(const struct html_page *html, FILE *out);
} parts[] = {
	{ "overview", "Overview", html_heat_map },
	{ "ratios", "Slowdown", html_ratios },
	{ "times", "With no load", html_times },
	{ "views", "The job's own figures", html_views },
	{ "tradeoff", "Job against load", html_tradeoff },
	{ "causes", "Where the time went", html_causes },
	{ "timelines", "Timelines", html_timelines },
	{ "tables", "Tables", html_tables },
	{ "notes", "Caveats", html_notes },
	{ "environment", "Environment", html_environment },
};

/* "compile on ext4 and xfs". */
static char *title_of(const struct html_page *html)
{
	const char *job = table_job(html->page->tables[0])->name;
	AUTO_STRV struct strv names = { 0 };
	AUTO_FREE char *where = NULL;
	size_t count = 0;

	for (size_t i = 0; i < html->series_count; i++) {
		if (row_is_other(&html->series[i].table->rows[html->series[i].row]))
			continue;
		strv_add_once(&names, html->series[i].name);
		count++;
	}
	where = strv_join_prose(&names);
	if (strlen(where) > LONGEST_TITLE_NAMES)
		text_replace(&where, xprintf("%zu configuration%s", count, count == 1 ? "" : "s"));
	return xprintf("%s%s%s", job, *job ? " on " : "", where);
}

static void print_byline(const struct page *page, FILE *out)
{
	const struct table *table = page->tables[0];
	const char *started = table->runs[0]->header.started;
	AUTO_STRV struct strv facts = { 0 };
	size_t samples = 0;

	if (table_origin(table) != ORIGIN_RESULTS)
		return;
	for (size_t i = 0; i < table->row_count; i++) {
		AUTO_FREE char *engine = engine_text(table->rows[i].kernel);
		AUTO_FREE char *kernel =
			xprintf(text_is(engine, "host") ? "Linux %s%.0s" : "Linux %s in %s",
				table->rows[i].kernel->release, engine);

		strv_add_once(&facts, kernel);
	}
	for (size_t i = 0; i < table->row_count; i++)
		if (*table->rows[i].machine->cpu)
			strv_add_once(&facts, table->rows[i].machine->cpu);
	for (size_t i = 0; i < table->cell_count; i++)
		samples += table->cells[i].figures.runs;
	strv_addf(&facts, "%zu good sample%s", samples, samples == 1 ? "" : "s");
	if (*started)
		strv_addf(&facts, "%.*s", DATE_LENGTH, started);
	fputs("<ul class=byline>", out);
	html_elements(out, "li", &facts);
	fputs("</ul>\n", out);
}

static char *rendered(const struct part *part, const struct html_page *html)
{
	char *text;
	size_t size;
	FILE *draft = must(open_memstream(&text, &size));

	part->print(html, draft);
	fclose(draft);
	return must(text);
}

/* They are drafted first, since the links above them go only to those that have something. */
static void print_parts(const struct html_page *html, size_t number, FILE *out)
{
	AUTO_STRV struct strv bodies = { 0 };

	fputs("<nav>", out);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		strv_take(&bodies, rendered(&parts[i], html));
		if (*bodies.items[i])
			fprintf(out, "<a href=#%s-%zu>%s</a>", parts[i].anchor, number,
				parts[i].title);
	}
	fputs("</nav>\n", out);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (*bodies.items[i])
			fprintf(out, "<section id=%s-%zu><h2>%s</h2>\n%s</section>\n",
				parts[i].anchor, number, parts[i].title, bodies.items[i]);
}

static void print_page(const struct html_page *html, size_t number, FILE *out)
{
	AUTO_FREE char *title = title_of(html);
	AUTO_FREE char *headline = headline_of(html->page);
	AUTO_FREE char *job = setting_of_job(html->page->tables[0]);

	fprintf(out, "<article id=page-%zu>", number);
	html_element(out, "h1", title);
	print_byline(html->page, out);
	if (table_origin(html->page->tables[0]) == ORIGIN_RESULTS)
		html_element(out, "p class=hint", job);
	html_element(out, "p class=headline", headline);
	html_cautions(html, out);
	print_parts(html, number, out);
	fputs("</article>\n", out);
}

static void print_contents(const struct html_page *pages, size_t count, FILE *out)
{
	fprintf(out,
		"<h1>%zu experiments</h1><p class=hint>They differ in the job or its settings, so "
		"nothing is averaged across them.</p><ol class=contents>\n",
		count);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *title = title_of(&pages[i]);
		AUTO_FREE char *job = setting_of_job(pages[i].page->tables[0]);
		AUTO_FREE char *headline = headline_of(pages[i].page);
		AUTO_FREE char *link = xprintf("a href=#page-%zu", i + 1);

		fputs("<li>", out);
		html_element(out, link, title);
		html_element(out, "p", headline);
		html_element(out, "p class=hint", job);
		fputs("</li>\n", out);
	}
	fputs("</ol>\n", out);
}

static void print_head(const struct html_page *pages, size_t count, FILE *out)
{
	AUTO_FREE char *title = count == 1 ? title_of(pages) : xprintf("%zu experiments", count);

	/* The policy is a second guard, behind the escaping. */
	fputs("<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
	      "<meta http-equiv=Content-Security-Policy "
	      "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n",
	      out);
	html_elementf(out, "title", "contest: %s", title);
	fprintf(out, "\n<style>\n%s</style></head>\n", html_style);
}

void report_html(const struct report *report, FILE *out)
{
	AUTO_PAGES struct pages pages = pages_of(report->summary);
	AUTO_FREE struct html_page *html = xcalloc(pages.count, sizeof(*html));

	for (size_t i = 0; i < pages.count; i++)
		html[i] = html_page_of(report, &pages.items[i], pages.count);
	print_head(html, pages.count, out);
	fputs("<body>", out);
	svg_define_patterns(out);
	fputs("<header><b>contest</b> real work under filesystem load</header>\n<main>\n", out);
	if (!pages.count)
		fputs("<p class=headline>There are no samples to report.</p>\n", out);
	if (pages.count > 1)
		print_contents(html, pages.count, out);
	for (size_t i = 0; i < pages.count; i++) {
		print_page(&html[i], i + 1, out);
		html_page_free(&html[i]);
	}
	fputs("</main><footer>Made by contest " CONTEST_VERSION ".</footer></body></html>\n", out);
}
