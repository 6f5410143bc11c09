/* The parts of a page in HTML. Each prints nothing if the page has nothing for it. */
#pragma once

#include "harness/format/html/chart_rows.h"
#include "harness/format/html/markup.h"
#include "harness/report/page.h"
#include "harness/report/report.h"

#define for_each_section(one, page)                          \
	for (const struct section *(one) = (page)->sections; \
	     (one) < (page)->sections + (page)->section_count; (one)++)
#define for_each_line(one, section)                       \
	for (const struct line *(one) = (section)->lines; \
	     (one) < (section)->lines + (section)->line_count; (one)++)

/* A row of the page, under whichever load. Its index chooses its marker in every chart. */
struct html_series {
	const struct table *table;
	size_t row;
	char *name;
};

struct html_page {
	const struct report *report;
	const struct page *page;
	struct html_series *series;
	size_t series_count;
	size_t page_count; /* in the document, which they share */
};

struct html_page html_page_of(const struct report *report, const struct page *page,
			      size_t page_count);
void html_page_free(struct html_page *html);
size_t html_series_of(const struct html_page *html, const struct line *line);
/* With the line's name and marker. */
struct chart_label html_label_of(const struct html_page *html, const struct line *line);
/* Each marker with its name, and with `numbered` its number, counted from 1. */
void html_series_legend(const struct html_page *html, bool numbered, FILE *out);

const char *html_load_name(const struct section *section);
/* Its load's settings in brackets, or "". */
char *html_load_details(const struct section *section);
/* The name, and the settings too if another section has the same name. */
char *html_load_label(const struct html_page *html, const struct section *own);
/* Opens a <details> for the section. */
void html_fold_begin(const struct section *section, bool open, FILE *out);

/* The grave caveats, for the top of the page. html_notes() has them all. */
void html_cautions(const struct html_page *html, FILE *out);
void html_heat_map(const struct html_page *html, FILE *out);
void html_ratios(const struct html_page *html, FILE *out);
void html_times(const struct html_page *html, FILE *out);
void html_views(const struct html_page *html, FILE *out);
void html_tradeoff(const struct html_page *html, FILE *out);
void html_causes(const struct html_page *html, FILE *out);
void html_timelines(const struct html_page *html, FILE *out);
void html_tables(const struct html_page *html, FILE *out);
void html_notes(const struct html_page *html, FILE *out);
void html_environment(const struct html_page *html, FILE *out);
