/* What the parts of a page share: the rows' names and markers, and the loads' titles. */
#include <stdlib.h>
#include <string.h>

#include "harness/format/html/parts.h"
#include "lib/util/text.h"

size_t html_series_of(const struct html_page *html, const struct line *line)
{
	size_t i = 0;

	while (i < html->series_count &&
	       (html->series[i].table != line->table || html->series[i].row != line->cell->row))
		i++;
	return i;
}

static char *series_name(const struct page *page, const struct line *line)
{
	AUTO_FREE char *origin = page_origin_of(page, line);

	if (*origin && page->table_count > 1)
		return xprintf("%s (%s)", page_row_name(page, line), origin);
	return xstrdup(page_row_name(page, line));
}

struct html_page html_page_of(const struct report *report, const struct page *page,
			      size_t page_count)
{
	struct html_page html = { .report = report, .page = page, .page_count = page_count };

	for_each_section(section, page) {
		for_each_line(line, section) {
			if (html_series_of(&html, line) == html.series_count)
				*ARRAY_PUSH(html.series, html.series_count) =
					(struct html_series){ line->table, line->cell->row,
							      series_name(page, line) };
		}
	}
	return html;
}

void html_page_free(struct html_page *html)
{
	for (size_t i = 0; i < html->series_count; i++)
		free(html->series[i].name);
	free(html->series);
}

struct chart_label html_label_of(const struct html_page *html, const struct line *line)
{
	const size_t series = html_series_of(html, line);

	return (struct chart_label){ .name = html->series[series].name, .series = series };
}

void html_series_legend(const struct html_page *html, bool numbered, FILE *out)
{
	fputs("<ul class=legend>", out);
	for (size_t i = 0; i < html->series_count; i++) {
		fputs("<li>", out);
		svg_marker_key(out, i);
		if (numbered)
			html_elementf(out, "b", "%zu", i + 1);
		html_element(out, "span", html->series[i].name);
		fputs("</li>", out);
	}
	fputs("</ul>\n", out);
}

const char *html_load_name(const struct section *section)
{
	return section->block->load->name;
}

char *html_load_details(const struct section *section)
{
	AUTO_FREE char *title = block_title(section->block);

	return xstrdup(text_trim(title + strlen(html_load_name(section))));
}

char *html_load_label(const struct html_page *html, const struct section *own)
{
	for_each_section(section, html->page) {
		if (section != own && text_is(html_load_name(section), html_load_name(own)))
			return block_title(own->block);
	}
	return xstrdup(html_load_name(own));
}

void html_fold_begin(const struct section *section, bool open, FILE *out)
{
	AUTO_FREE char *details = html_load_details(section);

	fprintf(out, "<details%s><summary>", open ? " open" : "");
	html_element(out, "b", html_load_name(section));
	html_elementf(out, "small", " %s", details);
	fputs("</summary>\n", out);
}
