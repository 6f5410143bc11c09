#include "harness/format/layout.h"

#include <glib.h>
#include <string.h>
#include <wchar.h>

#include "lib/util/text.h"

#define INDENT "  "
#define CONTINUED " \\"
#define GAP 2
/* In a table that is too wide, the names take at most half of a mail's line. */
#define WIDEST_NAMES 34
#define NARROWEST_NAMES 16
#define MOST_JOINED_FINDINGS 3

void layout_free(struct layout *layout)
{
	strv_free(&layout->lines);
	strv_free(&layout->abbreviated);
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

/* Without a UTF-8 locale, the width of other bytes than ASCII is unknown. */
static char *spelled(const struct layout *layout, const char *text)
{
	return layout->ascii || MB_CUR_MAX == 1 ? text_ascii(text) : text_printable(text);
}

/* Adds an empty line, except at the start or after another. */
static void layout_gap(struct layout *layout)
{
	if (layout->lines.count && *layout->lines.items[layout->lines.count - 1])
		strv_add(&layout->lines, "");
}

/* Breaks the text at spaces. Lines after the first get the indent. */
static void layout_paragraph(struct layout *layout, const char *text, const char *indent)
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
		while (layout->ascii && line->len > layout->width) {
			strv_addf(&layout->lines, "%.*s\\", (int)layout->width - 1, line->str);
			g_string_prepend(g_string_erase(line, 0, (gssize)layout->width - 1),
					 indent);
		}
	}
	strv_add(&layout->lines, line->str);
}

/* A copy of a table that is being fitted to its room. */
struct grid {
	struct text_table table;
	size_t indent;
	size_t gap; /* between columns; the names are always followed by GAP */
};

/* "[runs]" has no width of its own, but reaches into the column of the names. */
static bool has_overhang(const struct text_table *table)
{
	return table->column_count > 1 && table->columns[1].bracketed;
}

static size_t column_width(const struct text_table *table, size_t x)
{
	size_t widest = 0;

	for (size_t y = x == 1 && has_overhang(table); y < table->row_count; y++)
		widest = max_u64(widest, layout_width_of(table->rows[y].items[x]));
	if (!x && has_overhang(table))
		widest = (size_t)max_i64((int64_t)widest,
					 (int64_t)(layout_width_of(table->rows->items[0]) + 1 +
						   strlen(table->rows->items[1])) -
						 (int64_t)(GAP + column_width(table, 1)));
	return widest;
}

/* The width of the names and of the columns from `first` to before `end`. */
static size_t part_width(const struct grid *grid, size_t first, size_t end)
{
	size_t width = grid->indent + column_width(&grid->table, 0);

	for (size_t x = first; x < end; x++)
		width += (x == first ? GAP : grid->gap) + column_width(&grid->table, x);
	return width;
}

/* By how much the whole table is too wide. */
static size_t excess(const struct layout *layout, const struct grid *grid)
{
	return max_u64(part_width(grid, 1, grid->table.column_count), layout->table_width) -
	       layout->table_width;
}

static void add_part(struct layout *layout, const struct grid *grid, size_t first, size_t end)
{
	const struct text_table *table = &grid->table;
	AUTO_FREE size_t *ends = xcalloc(end, sizeof(*ends));
	AUTO_FREE size_t *widths = xcalloc(end, sizeof(*widths));

	for (size_t x = first; x < end; x++) {
		widths[x] = column_width(table, x);
		ends[x] = x == first ? part_width(grid, first, x + 1) :
				       ends[x - 1] + grid->gap + widths[x];
	}
	for (const struct strv *row = table->rows; row < table->rows + table->row_count; row++) {
		g_autoptr(GString) line = g_string_new("");
		size_t at = grid->indent + layout_width_of(row->items[0]);

		g_string_printf(line, "%*s%s", (int)grid->indent, "", row->items[0]);
		for (size_t x = first; x < end; x++) {
			const size_t width = layout_width_of(row->items[x]);
			const size_t start = ends[x] - (table->columns[x].left ? widths[x] : width);

			g_string_append_printf(line, "%*s%s", (int)(start - at), "", row->items[x]);
			at = start + width;
		}
		strv_add(&layout->lines, g_strchomp(line->str));
	}
}

static void add_parts(struct layout *layout, const struct grid *grid)
{
	const size_t count = grid->table.column_count;
	size_t first = 1;

	do {
		size_t end = excess(layout, grid) ? min_u64(first + 1, count) : count;

		for (size_t wider = end + 1;
		     wider <= count && part_width(grid, first, wider) <= layout->table_width;
		     wider++)
			if (wider == count || !grid->table.columns[wider].follows)
				end = wider;
		if (first > 1)
			layout_gap(layout);
		add_part(layout, grid, first, end);
		first = end;
	} while (first < count);
}

/*
 * Turns the names "ext4 age=0" and "xfs age=1" into "ext4,0" and "xfs,1", under the title
 * "fs,age". Does nothing unless all names have the same keys.
 */
static void move_keys_to_title(struct text_table *table)
{
	const char *title = table->rows->items[0];
	const char *unkeyed = text_is(title, "Filesystem") ? "fs" : title;
	AUTO_STRV struct strv titles = { 0 };
	AUTO_STRV struct strv names = { 0 };

	for (size_t y = 1; y < table->row_count; y++) {
		AUTO_STRV struct strv words = { 0 };
		AUTO_STRV struct strv keys = { 0 };

		strv_split(&words, table->rows[y].items[0], " ");
		for (size_t i = 0; i < words.count; i++) {
			const char *word = words.items[i];
			const size_t key = strcspn(word, "=:(");

			strv_take(&keys,
				  word[key] == '=' ? must(strndup(word, key)) : xstrdup(unkeyed));
			text_replace(&words.items[i],
				     xstrdup(word[key] == '=' ? word + key + 1 : word));
		}
		strv_add_once(&titles, intern_join(&keys, ","));
		strv_add(&names, intern_join(&words, ","));
		if (titles.count > 1 || strchr(table->rows[y].items[0], ',') ||
		    strstr(table->rows[y].items[0], " (") || !strchr(table->rows[y].items[0], '='))
			return;
	}
	for (size_t y = 0; y <= names.count && names.count; y++)
		text_replace(&table->rows[y].items[0],
			     xstrdup(y ? names.items[y - 1] : titles.items[0]));
}

/* The text without the first of several settings, which the rows beside it mostly share. */
static const char *after_first_setting(const char *text)
{
	const char *rest = strchr(text, ' ');

	return rest && strchr(text, '=') < rest && strchr(rest, '=') ? rest + 1 : NULL;
}

/* A text that is wider than `room` is cut, and gets a number that is explained below. */
static void abbreviate(struct layout *layout, char **text, size_t room)
{
	const char *mark = NULL;
	size_t index = 0;

	if (layout_width_of(*text) <= room)
		return;
	strv_add_once(&layout->abbreviated, g_strchomp(*text));
	while (!text_is(layout->abbreviated.items[index], *text))
		index++;
	mark = intern_printf("~%zu", index + 1);
	for (const char *rest = *text; (rest = after_first_setting(rest));) {
		if (layout_width_of(rest) + strlen(mark) < room) {
			text_replace(text, xprintf("%s %s", rest, mark));
			return;
		}
	}
	text_replace(text, g_utf8_substring(*text, 0, MIN((glong)room, g_utf8_strlen(*text, -1))));
	while (layout_width_of(*text) + strlen(mark) > room)
		*g_utf8_prev_char(*text + strlen(*text)) = '\0';
	text_replace(text, xprintf("%s%s", g_strchomp(*text), mark));
}

/* By how much the columns up to the first interval are too wide. Only those are read back. */
static size_t leading_excess(const struct layout *layout, const struct grid *grid)
{
	size_t end = 1;

	while (end < grid->table.column_count && !grid->table.columns[end++].follows)
		;
	return max_u64(part_width(grid, 1, end), layout->table_width) - layout->table_width;
}

static void shorten(struct layout *layout, struct grid *grid)
{
	struct text_table *table = &grid->table;
	size_t names = 0;
	size_t room = WIDEST_NAMES;

	if (has_overhang(table))
		move_keys_to_title(table);
	names = column_width(table, 0);
	/* A load's table is worth shorter names, if they keep it in one piece. */
	if (table->main && names >= NARROWEST_NAMES + excess(layout, grid))
		room = names - excess(layout, grid);
	else if (table->main && names >= NARROWEST_NAMES + leading_excess(layout, grid))
		room = min_u64(room, names - leading_excess(layout, grid));
	for (size_t y = 0; y < table->row_count; y++)
		abbreviate(layout, &table->rows[y].items[0],
			   !y && has_overhang(table) ? room + GAP - strlen("[runs]") : room);
	room = layout->table_width - grid->indent - column_width(table, 0) - GAP;
	for (size_t y = 0; y < table->row_count; y++)
		for (size_t x = 1 + has_overhang(table); x < table->column_count; x++)
			abbreviate(layout, &table->rows[y].items[x], room);
}

enum extras {
	WITH_REMARKS,
	WITH_SPARE_COLUMNS,
	WITH_NEITHER,
};

static struct grid grid_of(const struct layout *layout, const struct text_table *table,
			   enum extras extras)
{
	struct grid grid = { .table.main = table->main,
			     .indent = table->main ? 0 : strlen(INDENT),
			     .gap = GAP };

	for (size_t y = 0; y < table->row_count; y++) {
		struct strv *cells = text_table_add_row(&grid.table);

		for (size_t x = 0; x < table->column_count; x++) {
			char **cell = NULL;

			if (table->columns[x].spare && extras == WITH_NEITHER)
				continue;
			strv_take(cells, spelled(layout, table->rows[y].items[x]));
			cell = &cells->items[cells->count - 1];
			if (!y)
				*ARRAY_PUSH(grid.table.columns, grid.table.column_count) =
					table->columns[x];
			if (!y && table->columns[x].bracketed)
				text_replace(cell,
					     xprintf("[%c%s]", g_ascii_tolower(**cell), *cell + 1));
		}
		if (extras == WITH_REMARKS)
			strv_take(cells, spelled(layout, y ? table->remarks.items[y - 1] : ""));
	}
	if (extras == WITH_REMARKS)
		ARRAY_PUSH(grid.table.columns, grid.table.column_count)->left = true;
	return grid;
}

void layout_remarks(struct layout *layout, const struct text_table *table)
{
	AUTO_STRV struct strv remarks = { 0 };

	for (size_t i = 0; i < table->remarks.count; i++)
		if (*table->remarks.items[i])
			strv_addf(&remarks, "%s (%s)", table->rows[i + 1].items[0],
				  table->remarks.items[i]);
	if (remarks.count)
		layout_paragraph(layout, intern_printf("Remarks: %s.", intern_join(&remarks, ", ")),
				 INDENT);
}

void layout_table(struct layout *layout, const struct text_table *table)
{
	const size_t explained = layout->abbreviated.count;
	enum extras extras = text_table_has_remarks(table) ? WITH_REMARKS : WITH_SPARE_COLUMNS;
	struct grid grid = grid_of(layout, table, extras);

	while (excess(layout, &grid) && extras != WITH_NEITHER) {
		text_table_free(&grid.table);
		grid = grid_of(layout, table, ++extras);
	}
	if (excess(layout, &grid))
		grid.gap = 1;
	if (excess(layout, &grid))
		shorten(layout, &grid);
	add_parts(layout, &grid);
	text_table_free(&grid.table);
	if (extras != WITH_REMARKS)
		layout_remarks(layout, table);
	for (size_t i = explained; i < layout->abbreviated.count; i++)
		layout_paragraph(layout,
				 intern_printf("~%zu = %s", i + 1, layout->abbreviated.items[i]),
				 INDENT);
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

static void add_item(struct layout *layout, const struct item *item)
{
	switch (item->kind) {
	case ITEM_PARAGRAPH:
	case ITEM_HINT:
		layout_paragraph(layout, item->text, "");
		break;
	case ITEM_LIST:
	case ITEM_TERMS:
		for (size_t i = 0; i < item->entries.count; i++)
			add_entry(layout, item->text, &item->entries.items[i]);
		break;
	case ITEM_TABLE:
		if (!item->table.main)
			layout_gap(layout);
		if (item->table.bars.title && layout->table_with_bars)
			layout->table_with_bars(layout, &item->table);
		else
			layout_table(layout, &item->table);
		break;
	case ITEM_COMMAND:
		layout_command(layout, &item->words);
		break;
	case ITEM_CHART:
		break;
	}
}

static void add_section(struct layout *layout, const struct section *section)
{
	if (!section->item_count)
		return;
	layout_gap(layout);
	if (!section->evident)
		layout_paragraph(layout,
				 intern_printf("%s%s%s:", section->title,
					       section->detail ? " " : "", section->detail ?: ""),
				 INDENT);
	for (size_t i = 0; i < section->item_count; i++) {
		if (i && section->items[i].kind == ITEM_PARAGRAPH &&
		    section->items[i - 1].kind == ITEM_TABLE)
			layout_gap(layout);
		add_item(layout, &section->items[i]);
	}
}

static void add_findings(struct layout *layout, const struct strv *findings)
{
	layout_gap(layout);
	if (findings->count && findings->count <= MOST_JOINED_FINDINGS)
		layout_paragraph(layout, intern_join(findings, " "), "");
	for (size_t i = 0; findings->count > MOST_JOINED_FINDINGS && i < findings->count; i++)
		layout_paragraph(layout, intern_printf("* %s", findings->items[i]), INDENT);
}

static void add_byline(struct layout *layout, const struct document *document)
{
	layout_gap(layout);
	if (document->byline)
		layout_paragraph(layout, document->byline, "");
	for (size_t i = 0; i < document->cautions.count; i++)
		add_entry(layout, NOTE_PREFIX, &document->cautions.items[i]);
}

void layout_document(struct layout *layout, const struct document *document)
{
	const bool one_job = !document_has_chapters(document);
	const struct section *matrix = NULL;

	if (!layout->answer_last) {
		add_findings(layout, &document->findings);
		add_byline(layout, document);
	}
	for (size_t i = 0; i < document->chapter_count; i++) {
		const struct chapter *chapter = &document->chapters[i];

		if (chapter->subject && (i || !one_job))
			layout_gap(layout);
		if (chapter->subject)
			layout_paragraph(layout, chapter->subject, INDENT);
		for (size_t k = 0; k < chapter->section_count; k++) {
			if (layout->answer_last && one_job &&
			    text_is(chapter->sections[k].anchor, "overview"))
				matrix = &chapter->sections[k];
			else
				add_section(layout, &chapter->sections[k]);
		}
	}
	if (!layout->answer_last)
		return;
	add_byline(layout, document);
	if (matrix)
		add_section(layout, matrix);
	add_findings(layout, &document->findings);
}
