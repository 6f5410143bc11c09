#include "harness/format/layout.h"

#include <glib.h>
#include <libsmartcols/libsmartcols.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "lib/util/intern.h"

#define INDENT "  "
#define CONTINUED " \\"
/* What leaves room for a column beside it. */
#define LONGEST_SHORT_NAME 32

void layout_free(struct layout *layout)
{
	strv_free(&layout->lines);
}

void layout_print(const struct layout *layout, FILE *out)
{
	for (size_t i = 0; i < layout->lines.count; i++)
		fprintf(out, "%s\n", layout->lines.items[i]);
}

size_t layout_width_of(const char *text)
{
	mbstate_t state = { 0 };
	size_t width = 0;

	for (size_t left = strlen(text), length; left; left -= length, text += length) {
		wchar_t character;

		length = mbrtowc(&character, text, left, &state);
		if (length > left)
			return width + left;
		width += wcwidth(character) < 0 ? 1 : (size_t)wcwidth(character);
	}
	return width;
}

/* Without a UTF-8 locale, libsmartcols can loop for ever on bytes beyond ASCII. */
static char *spelled(const struct layout *layout, const char *text)
{
	return layout->ascii || MB_CUR_MAX == 1 ? text_ascii(text) : text_printable(text);
}

void layout_gap(struct layout *layout)
{
	if (layout->lines.count && *layout->lines.items[layout->lines.count - 1])
		strv_add(&layout->lines, "");
}

void layout_paragraph(struct layout *layout, const char *text, const char *indent)
{
	AUTO_FREE char *printable = spelled(layout, text);
	AUTO_STRV struct strv words = { 0 };
	g_autoptr(GString) line = g_string_new_len(printable, (gssize)strspn(printable, " "));

	strv_split(&words, printable, " ");
	for (size_t i = 0; i < words.count; i++) {
		if (i && line->len + 1 + strlen(words.items[i]) > layout->width) {
			strv_add(&layout->lines, line->str);
			g_string_assign(line, indent);
		} else if (i) {
			g_string_append_c(line, ' ');
		}
		g_string_append(line, words.items[i]);
	}
	strv_add(&layout->lines, line->str);
}

/* Some of a table's columns. */
struct part {
	size_t first;
	size_t end;
	const char *gap;
	bool with_spare;
};

/* Replaces `lines` with one for each row. Returns the widest one's width. */
static size_t align(const struct text_table *table, const struct part *part, struct strv *lines)
{
	struct libscols_table *aligned = must(scols_new_table());
	AUTO_FREE char *text = NULL;
	char *rest;
	size_t widest = 0;
	int failed;

	scols_table_enable_noheadings(aligned, 1);
	scols_table_enable_noencoding(aligned, 1);
	scols_table_set_termforce(aligned, SCOLS_TERMFORCE_NEVER);
	failed = scols_table_set_column_separator(aligned, part->gap);
	for (size_t x = part->first; x < part->end; x++)
		if (part->with_spare || !table->columns[x].spare)
			must(scols_table_new_column(aligned, "", 0,
						    table->columns[x].left ? 0 : SCOLS_FL_RIGHT));
	for (size_t y = 0; y < table->row_count && scols_table_get_ncols(aligned); y++) {
		struct libscols_line *line = must(scols_table_new_line(aligned, NULL));

		for (size_t x = part->first, used = 0; x < part->end; x++)
			if (part->with_spare || !table->columns[x].spare)
				failed |=
					scols_line_set_data(line, used++, table->rows[y].items[x]);
	}
	if (failed ||
	    (scols_table_get_nlines(aligned) && scols_print_table_to_string(aligned, &text)))
		out_of_memory();
	scols_unref_table(aligned);
	strv_free(lines);
	for (rest = text; lines->count < table->row_count;) {
		strv_add(lines, rest ? g_strchomp(strsep(&rest, "\n")) : "");
		widest = max_u64(widest, layout_width_of(lines->items[lines->count - 1]));
	}
	return widest;
}

static size_t widest_name(const struct text_table *table, size_t most)
{
	size_t widest = 0;

	for (size_t y = 0; y < table->row_count; y++)
		if (layout_width_of(table->rows[y].items[0]) <= most)
			widest = max_u64(widest, layout_width_of(table->rows[y].items[0]));
	return widest;
}

static size_t less(size_t a, size_t b)
{
	return a > b ? a - b : 0;
}

/* A name that does not fit beside the figures gets a line of its own. */
static void add_rows(struct layout *layout, const struct text_table *table, const struct part *part,
		     const char *indent)
{
	AUTO_STRV struct strv figures = { 0 };
	const size_t taken = strlen(indent) + strlen(part->gap) + align(table, part, &figures);
	const size_t width = widest_name(table, max_u64(less(layout->table_width, taken),
							layout_width_of(table->rows[0].items[0])));

	for (size_t y = 0; y < figures.count; y++) {
		const char *name = table->rows[y].items[0];

		if (layout_width_of(name) > width) {
			strv_addf(&layout->lines, "%s%s", indent, name);
			name = "";
		}
		strv_take(&layout->lines, g_strchomp(xprintf("%s%s%*s%s%s", indent, name,
							     (int)(width - layout_width_of(name)),
							     "", part->gap, figures.items[y])));
	}
}

static bool fits(const struct text_table *table, const struct part *part, size_t room)
{
	AUTO_STRV struct strv lines = { 0 };

	return strlen(part->gap) + align(table, part, &lines) <= room;
}

/* One column is taken however wide it is. */
static void cut_to_fit(const struct text_table *table, struct part *part, size_t room)
{
	part->end = table->column_count;
	if (fits(table, part, room))
		return;
	for (struct part wider = { part->first, part->first + 1, part->gap, part->with_spare };
	     wider.end <= table->column_count; wider.end++) {
		if (wider.end > part->first + 1 && !fits(table, &wider, room))
			return;
		if (wider.end == part->first + 1 || wider.end == table->column_count ||
		    !table->columns[wider.end].follows)
			part->end = wider.end;
	}
}

/* A main table is squeezed before it is cut, and keeps room only for its titles. */
static void add_parts(struct layout *layout, const struct text_table *table)
{
	const char *indent = table->main ? "" : INDENT;
	size_t room =
		less(layout->table_width, strlen(indent) + widest_name(table, LONGEST_SHORT_NAME));
	struct part part = { 1, table->column_count, "  ", true };

	part.with_spare = fits(table, &part, room);
	if (table->main && !fits(table, &part, room)) {
		part.gap = " ";
		room = less(layout->table_width, layout_width_of(table->rows[0].items[0]));
	}
	do {
		cut_to_fit(table, &part, room);
		if (part.first > 1)
			layout_gap(layout);
		add_rows(layout, table, &part, indent);
		part.first = part.end;
	} while (part.first < table->column_count);
}

/* A title cannot have a line of its own, so a long one is replaced by a number. */
static char *title_shown(struct layout *layout, const struct text_table *table, size_t x)
{
	char *title = spelled(layout, table->rows[0].items[x]);

	if (table->columns[x].bracketed) {
		text_replace(&title, xprintf("[%s]", title));
		text_replace(&title, g_ascii_strdown(title, -1));
	} else if (x && layout->table_width < SIZE_MAX && strlen(title) > LONGEST_SHORT_NAME) {
		layout_paragraph(layout,
				 intern_printf("Below, row %zu is %s.", x, g_strchomp(title)),
				 INDENT);
		text_replace(&title, xprintf("row %zu", x));
	}
	return title;
}

void layout_table(struct layout *layout, const struct text_table *table)
{
	AUTO_TEXT_TABLE struct text_table shown = { .main = table->main };

	for (size_t x = 0; x < table->column_count; x++) {
		AUTO_FREE char *title = title_shown(layout, table, x);

		text_table_add_column(&shown, title, table->columns[x]);
	}
	for (size_t y = 1; y < table->row_count; y++) {
		struct strv *cells = text_table_add_row(&shown);

		for (size_t x = 0; x < table->column_count; x++)
			strv_take(cells, spelled(layout, table->rows[y].items[x]));
	}
	if (shown.row_count)
		add_parts(layout, &shown);
}

void text_table_print(struct text_table *table, FILE *out)
{
	AUTO_LAYOUT struct layout layout = { .width = PAGE_WIDTH, .table_width = SIZE_MAX };

	if (table->row_count)
		layout_table(&layout, table);
	layout_print(&layout, out);
	text_table_free(table);
}

/* POSIX shells have no $'...', so printf spells the bytes that are not printable ASCII. */
static char *quoted(const char *text, size_t length)
{
	AUTO_STRV struct strv word = { 0 };
	g_autoptr(GString) format = g_string_new("");
	bool plain = true;

	strv_take(&word, must(strndup(text, length)));
	for (const char *c = word.items[0]; *c; c++) {
		const bool literal =
			g_ascii_isprint(*c) && !strchr(c > word.items[0] ? "'\\%!" : "'\\%!-", *c);

		g_string_append_printf(format, literal ? "%c" : "\\%03o", (unsigned char)*c);
		plain = plain && g_ascii_isprint(*c);
	}
	return plain ? strv_join_words(&word) : xprintf("\"$(printf '%s')\"", format->str);
}

/* Quotes the longest start of the text's first line that fits the room. Returns its length. */
static size_t quote_start(const char *text, size_t room, char **piece)
{
	size_t length = min_u64(strcspn(text, "\n"), room);

	text_replace(piece, quoted(text, length));
	while (strlen(*piece) > room && length > 1)
		text_replace(piece, quoted(text, --length));
	/* It reads better if it ends with a word. */
	if (text[length] && text[length] != '\n' &&
	    memchr(text + length / 2, ' ', length - length / 2)) {
		while (text[length - 1] != ' ')
			length--;
		text_replace(piece, quoted(text, length));
	}
	return length;
}

/* A backslash at a line's end joins the next line to it, even within a word. */
void layout_command(struct layout *layout, const struct strv *words)
{
	const size_t room = layout->width - strlen(CONTINUED);
	g_autoptr(GString) line = g_string_new("");

	for (size_t i = 0; i < words->count; i++) {
		const char *rest = words->items[i];
		AUTO_FREE char *piece = quoted(rest, strlen(rest));

		if (i && line->len + 1 + strlen(piece) > room) {
			strv_addf(&layout->lines, "%s" CONTINUED, line->str);
			g_string_assign(line, INDENT);
		} else if (i) {
			g_string_append_c(line, ' ');
		}
		while (*(rest += quote_start(rest, room - line->len, &piece))) {
			/* $(...) would drop a newline at its end, so that goes between quotes. */
			const bool newline = *rest == '\n';

			strv_addf(&layout->lines, "%s%s%s", line->str, piece, newline ? "'" : "\\");
			g_string_assign(line, newline ? "'" : "");
			rest += newline;
		}
		g_string_append(line, piece);
	}
	strv_add(&layout->lines, line->str);
}

static void add_entry(struct layout *layout, const char *prefix, const struct entry *entry)
{
	layout_paragraph(layout,
			 prefix ? intern_printf("%s: %s", prefix, entry_text(entry)) :
				  entry_text(entry),
			 INDENT);
	for (size_t i = 0; i < entry->quoted.count; i++) {
		AUTO_FREE char *text = spelled(layout, entry->quoted.items[i]);

		strv_addf(&layout->lines, INDENT "| %s", text);
	}
}

static void add_item(struct layout *layout, const struct item *item,
		     const struct layout_style *style)
{
	switch (item->kind) {
	case ITEM_PARAGRAPH:
	case ITEM_HINT:
		layout_paragraph(layout, item->text, INDENT);
		break;
	case ITEM_LIST:
	case ITEM_TERMS:
		for (size_t i = 0; i < item->entries.count; i++)
			add_entry(layout, item->text, &item->entries.items[i]);
		break;
	case ITEM_TABLE:
		if (item->table.main) {
			style->main_table(layout, &item->table, style->arg);
		} else {
			layout_gap(layout);
			layout_table(layout, &item->table);
		}
		break;
	case ITEM_COMMAND:
		layout_gap(layout);
		layout_command(layout, &item->words);
		break;
	case ITEM_CHART:
		break;
	}
}

static void add_chapter(struct layout *layout, const struct chapter *chapter,
			const struct layout_style *style)
{
	if (chapter->subject.text) {
		layout_gap(layout);
		add_entry(layout, NULL, &chapter->subject);
	}
	for (size_t i = 0; i < chapter->section_count; i++) {
		const struct section *section = &chapter->sections[i];

		if (!section->item_count)
			continue;
		layout_gap(layout);
		if (!section->evident)
			style->heading(layout, section);
		for (size_t k = 0; k < section->item_count; k++)
			add_item(layout, &section->items[k], style);
	}
}

void layout_document(struct layout *layout, const struct document *document,
		     const struct layout_style *style)
{
	const char *bullet = document->findings.count > 1 ? "* " : "";

	for (size_t i = 0; i < document->findings.count; i++)
		layout_paragraph(layout, intern_printf("%s%s", bullet, document->findings.items[i]),
				 INDENT);
	if (document->cautions.count)
		layout_gap(layout);
	for (size_t i = 0; i < document->cautions.count; i++)
		add_entry(layout, NOTE_PREFIX, &document->cautions.items[i]);
	for (size_t i = 0; i < document->chapter_count; i++)
		add_chapter(layout, &document->chapters[i], style);
}
