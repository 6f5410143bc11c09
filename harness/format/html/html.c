/* One file for a browser, with no script and nothing to fetch. */
#include <string.h>

#include "harness/format/formats.h"
#include "harness/format/html/markup.h"
#include "harness/format/layout.h"
#include "lib/util/text.h"

#define LONGEST_TITLE 70
/* The anchor of the section that a page opens with. */
#define OVERVIEW "overview"

__asm__(".pushsection .rodata\n"
	"html_style: .incbin \"harness/format/html/style.css\"\n"
	".byte 0\n"
	".popsection");
extern const char html_style[] __attribute__((visibility("hidden")));

static void print_table(const struct text_table *table, FILE *out)
{
	fputs("<div class=scroll><table class=figures>\n", out);
	for (size_t y = 0; y < table->row_count; y++) {
		fputs("<tr>", out);
		for (size_t x = 0; x < table->column_count; x++) {
			const char *tag = !y ? "th scope=col" : x ? "td" : "th scope=row";

			html_element(
				out,
				intern_printf("%s%s", tag,
					      x && table->columns[x].left ? " class=words" : ""),
				text_before(table->rows[y].items[x], ""));
		}
		if (y && table->remarks.count && *table->remarks.items[y - 1])
			html_element(out, "td class=remark", table->remarks.items[y - 1]);
		fputs("</tr>\n", out);
	}
	fputs("</table></div>\n", out);
}

static void print_list(const char *class, const struct entries *entries, FILE *out)
{
	fprintf(out, "<ul class=%s>", class);
	for (size_t i = 0; i < entries->count; i++) {
		const struct entry *entry = &entries->items[i];

		fputs("<li>", out);
		if (entry->term)
			html_element(out, "b", intern_printf("%s: ", entry->term));
		html_element(out, "span", entry->text);
		for (size_t k = 0; k < entry->quoted.count; k++)
			html_element(out, "code", intern_printf("| %s", entry->quoted.items[k]));
		fputs("</li>\n", out);
	}
	fputs("</ul>\n", out);
}

static void print_terms(const struct entries *entries, FILE *out)
{
	fputs("<dl>", out);
	for (size_t i = 0; i < entries->count; i++) {
		html_element(out, "dt", entries->items[i].term);
		html_element(out, "dd", entries->items[i].text);
	}
	fputs("</dl>\n", out);
}

static void print_chart(const struct item *item, FILE *out)
{
	static void (*const drawers[])(const struct chart *, FILE *) = {
		[CHART_POINTS] = html_rows,   [CHART_BARS] = html_rows,
		[CHART_SPREADS] = html_rows,  [CHART_STACKS] = html_rows,
		[CHART_HEAT] = html_heat_map, [CHART_SCATTER] = html_scatter,
		[CHART_LEGEND] = html_legend, [CHART_HISTORY] = html_history,
	};

	fputs("<figure>", out);
	html_element(out, "figcaption", item->text);
	html_element(out, "p class=hint", item->chart.hint);
	drawers[item->chart.kind](&item->chart, out);
	fputs("</figure>\n", out);
}

static void print_command(const struct strv *words, FILE *out)
{
	AUTO_LAYOUT struct layout layout = { .width = SIZE_MAX };

	layout_command(&layout, words);
	html_elements(out, "pre class=command", &layout.lines);
}

static void print_item(const struct item *item, FILE *out)
{
	switch (item->kind) {
	case ITEM_PARAGRAPH:
	case ITEM_HINT:
		html_element(out, item->kind == ITEM_HINT ? "p class=hint" : "p", item->text);
		break;
	case ITEM_LIST:
		print_list("notes", &item->entries, out);
		break;
	case ITEM_TERMS:
		print_terms(&item->entries, out);
		break;
	case ITEM_TABLE:
		print_table(&item->table, out);
		break;
	case ITEM_CHART:
		print_chart(item, out);
		break;
	case ITEM_COMMAND:
		print_command(&item->words, out);
		break;
	}
}

/* The class of the box that it shares with neighbours of its kind, or NULL. */
static const char *box_of(const struct item *item)
{
	if (item->kind == ITEM_CHART && item->chart.panel)
		return "panels";
	return item->kind == ITEM_TABLE && item->fold ? "tables" : NULL;
}

/* Closes what `before` lay in, and opens what `after` does. */
static void print_between(const struct item *before, const struct item *after, FILE *out)
{
	const bool refolds = before->fold != after->fold;
	const bool reboxes = refolds || box_of(before) != box_of(after);

	if (reboxes && box_of(before))
		fputs("</div>\n", out);
	if (refolds && before->fold)
		fputs("</details>\n", out);
	if (refolds && after->fold) {
		fputs(after->unfolded ? "<details open>" : "<details>", out);
		html_element(out, "summary", after->fold);
	}
	if (reboxes && box_of(after))
		fprintf(out, "<div class=%s>\n", box_of(after));
}

/* "ratios-1" in the first chapter. A second section with that anchor is "ratios-1-2". */
static const char *id_of(const struct chapter *chapter, size_t number, size_t index)
{
	const char *anchor = chapter->sections[index].anchor;
	size_t earlier = 0;

	for (size_t i = 0; i < index; i++)
		earlier += text_is(chapter->sections[i].anchor, anchor);
	return earlier ? intern_printf("%s-%zu-%zu", anchor, number, earlier + 1) :
			 intern_printf("%s-%zu", anchor, number);
}

static void print_section(const struct section *section, const char *id, FILE *out)
{
	static const struct item outside;

	fprintf(out, "<section id=%s><h2>", id);
	html_text(out, section->title);
	fputc(' ', out);
	html_element(out, "small", section->detail);
	fputs("</h2>\n", out);
	for (size_t i = 0; i < section->item_count; i++) {
		print_between(i ? &section->items[i - 1] : &outside, &section->items[i], out);
		print_item(&section->items[i], out);
	}
	print_between(&section->items[section->item_count - 1], &outside, out);
	fputs("</section>\n", out);
}

static void print_links(const struct chapter *chapter, size_t number, FILE *out)
{
	for (size_t i = 0; i < chapter->section_count; i++)
		if (chapter->sections[i].item_count)
			html_element(out, intern_printf("a href=#%s", id_of(chapter, number, i)),
				     chapter->sections[i].title);
}

/* Several chapters each list their own sections. */
static void print_contents(const struct document *document, FILE *out)
{
	fputs("<nav>", out);
	for (size_t i = 0; i < document->chapter_count; i++) {
		const struct chapter *chapter = &document->chapters[i];

		if (chapter->title && document_has_chapters(document))
			html_element(out, intern_printf("a href=#page-%zu", i + 1), chapter->title);
		else
			print_links(chapter, i + 1, out);
	}
	fputs("</nav>\n", out);
}

/* Prints the first job's overview, which is then left out of its chapter, and returns it. */
static const struct section *print_opening(const struct document *document, FILE *out)
{
	for (size_t i = 0; i < document->chapter_count; i++) {
		const struct chapter *chapter = &document->chapters[i];
		const struct section *first = chapter->sections;

		if (!chapter->section_count || !text_is(first->anchor, OVERVIEW))
			continue;
		fputs("<div class=opening>\n", out);
		html_element(out, "b", document_has_chapters(document) ? chapter->title : NULL);
		fputc('\n', out);
		print_section(first, id_of(chapter, i + 1, 0), out);
		fputs("</div>\n", out);
		return first;
	}
	return NULL;
}

static void print_chapter(const struct chapter *chapter, size_t number, bool titled,
			  const struct section *opening, FILE *out)
{
	fprintf(out, "<article id=page-%zu%s>", number, titled ? " class=titled" : "");
	html_element(out, "h1", titled ? chapter->title : NULL);
	html_element(out, "p class=hint", chapter->subject);
	if (titled && chapter->title) {
		fputs("<nav>", out);
		print_links(chapter, number, out);
		fputs("</nav>", out);
	}
	fputc('\n', out);
	for (size_t i = 0; i < chapter->section_count; i++)
		if (chapter->sections[i].item_count && &chapter->sections[i] != opening)
			print_section(&chapter->sections[i], id_of(chapter, number, i), out);
	fputs("</article>\n", out);
}

static const char *title_of(const struct strv *titles)
{
	for (size_t i = 0; i < titles->count; i++)
		if (strlen(titles->items[i]) <= LONGEST_TITLE)
			return titles->items[i];
	return "no samples";
}

static void draw(const struct document *document, FILE *out)
{
	const struct section *opening;

	/* The policy is a second guard, behind the escaping. */
	fputs("<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
	      "<meta http-equiv=Content-Security-Policy "
	      "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n",
	      out);
	html_element(out, "title", intern_printf("contest: %s", title_of(&document->titles)));
	fprintf(out, "\n<style>\n%s</style></head>\n<body>", html_style);
	fputs("<header><b>contest</b> real work under filesystem load</header>\n<main>\n", out);
	html_element(out, "h1", title_of(&document->titles));
	opening = print_opening(document, out);
	fputs("<ul class=findings>", out);
	html_elements(out, "li", &document->findings);
	fputs("</ul>\n<ul class=byline>", out);
	html_element(out, "li", document->byline);
	fputs("</ul>\n", out);
	print_list("cautions", &document->cautions, out);
	print_contents(document, out);
	for (size_t i = 0; i < document->chapter_count; i++)
		print_chapter(&document->chapters[i], i + 1, document_has_chapters(document),
			      opening, out);
	fputs("</main><footer>Made by contest " CONTEST_VERSION ".</footer></body></html>\n", out);
}

const struct format format_html = {
	.name = "html",
	.summary = "the same with charts, as one page that works offline",
	.draw = draw,
	.medium = MEDIUM_PAGE,
};
