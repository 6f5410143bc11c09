/*
 * For an issue or a merge request. To keep text as text, a backslash is not enough: GitHub and
 * GitLab look for mentions, references, emoji and addresses in the rendered text, and spare only
 * code. So a word that could be any of those becomes a code span.
 */
#include <ctype.h>
#include <glib.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/format/layout.h"
#include "lib/util/intern.h"

#define COMMAND_WIDTH 96

static bool is_wordy(char c)
{
	return isalnum((unsigned char)c) || (unsigned char)c > 0x7f;
}

static bool is_harmless_at(const char *word, const char *at)
{
	const bool follows_word = at > word && is_wordy(at[-1]);

	switch (*at) {
	case '_':
		return follows_word && is_wordy(at[1]);
	case '%': /* GitLab's milestones */
		return follows_word;
	case ':': /* emoji and addresses */
		return at[1] != '/' && !strchr(at + 1, ':');
	case '-': /* GH-1 is a reference too */
		return at - word < 2 || strncasecmp(at - 2, "gh", 2) != 0;
	default:
		return is_wordy(*at) || strchr(".,;()/=+'\"?", *at);
	}
}

static bool is_harmless(const char *word)
{
	for (const char *at = word; *at; at++)
		if (!is_harmless_at(word, at))
			return false;
	return !strcasestr(word, "www.");
}

/* Backticks, at least so many, and more than the code has in a row. */
static char *fence_for(const char *code, size_t least)
{
	char *fence = g_strnfill(least, '`');

	while (strstr(code, fence))
		text_replace(&fence, xprintf("%s`", fence));
	return fence;
}

static char *as_code(const char *word, bool in_cell)
{
	g_autoptr(GString) code = g_string_new(word);
	AUTO_FREE char *fence = fence_for(word, 1);
	const char *space = strchr(word, '`') ? " " : "";

	/* A bar ends a table's cell even in code, and renderers differ on a backslash before one.
	 */
	if (in_cell) {
		g_string_replace(code, "\\|", "\\x5c|", 0);
		g_string_replace(code, "|", "\\|", 0);
	}
	return xprintf("%s%s%s%s%s", fence, space, code->str, space, fence);
}

static char *word_marked_up(const char *word, bool starts_block, bool in_cell)
{
	size_t length = strlen(word);
	AUTO_FREE char *core = NULL;
	const char *rest;

	/* The sentence's punctuation, or the mark of a noisy figure, stays outside. */
	if (length > 1 && strchr(".,;:~", word[length - 1]))
		length--;
	core = must(strndup(word, length));
	rest = text_is(word + length, "~") ? "\\~" : word + length;
	/* "-", "+" and "1." would start a list. */
	if (!is_harmless(core) || (strchr(core, ':') && *rest == ':') ||
	    (starts_block && !isalpha((unsigned char)*core)))
		text_replace(&core, as_code(core, in_cell));
	return xprintf("%s%s", core, rest);
}

static char *marked_up(const char *text, bool in_cell)
{
	AUTO_FREE char *printable = text_printable(text);
	AUTO_STRV struct strv words = { 0 };

	strv_split(&words, printable, " ");
	for (size_t i = 0; i < words.count; i++)
		text_replace(&words.items[i],
			     word_marked_up(words.items[i], !i && !in_cell, in_cell));
	return strv_join(&words, " ");
}

static void print_line(const char *prefix, const char *text, FILE *out)
{
	AUTO_FREE char *markup = marked_up(text, false);

	fprintf(out, "%s%s\n", prefix, markup);
}

/* Every block ends with an empty line. */
static void print_block(const char *prefix, const char *text, FILE *out)
{
	print_line(prefix, text, out);
	fputc('\n', out);
}

/* Quoted lines are indented, which makes them a block of code that nothing in them can end. */
static void print_entry(const char *prefix, const struct entry *entry, FILE *out)
{
	print_line(prefix, entry_text(entry), out);
	for (size_t i = 0; i < entry->quoted.count; i++)
		fprintf(out, "%s      | %s\n", i ? "" : "\n",
			intern_printable(entry->quoted.items[i]));
}

/* The remarks are its last column. */
static void print_table(const struct text_table *table, FILE *out)
{
	const size_t count = table->column_count + text_table_has_remarks(table);

	for (size_t y = 0; y < table->row_count; y++) {
		for (size_t x = 0; x < count; x++) {
			AUTO_FREE char *cell =
				marked_up(x < table->column_count ? table->rows[y].items[x] :
					  y			  ? table->remarks.items[y - 1] :
								    "Remarks",
					  true);

			fprintf(out, "| %s ", cell);
		}
		fputs("|\n", out);
		for (size_t x = 0; !y && x < count; x++)
			fputs(x == table->column_count || table->columns[x].left ? "| --- " :
										   "| ---: ",
			      out);
		fputs(y ? "" : "|\n", out);
	}
}

static void print_command(const struct strv *words, FILE *out)
{
	AUTO_LAYOUT struct layout layout = { .width = COMMAND_WIDTH };
	AUTO_FREE char *command = NULL;
	AUTO_FREE char *fence = NULL;

	layout_command(&layout, words);
	command = strv_join(&layout.lines, "\n");
	fence = fence_for(command, 3);
	fprintf(out, "%ssh\n%s\n%s\n", fence, command, fence);
}

static void print_item(const struct item *item, FILE *out)
{
	switch (item->kind) {
	case ITEM_PARAGRAPH:
	case ITEM_HINT:
		print_line("", item->text, out);
		break;
	case ITEM_LIST:
	case ITEM_TERMS:
		for (size_t i = 0; i < item->entries.count; i++)
			print_entry("- ", &item->entries.items[i], out);
		break;
	case ITEM_TABLE:
		print_table(&item->table, out);
		break;
	case ITEM_COMMAND:
		print_command(&item->words, out);
		break;
	case ITEM_CHART:
		return;
	}
	fputc('\n', out);
}

static void print_section(const struct section *section, FILE *out)
{
	AUTO_FREE char *title =
		xprintf("%s %s", section->title, section->detail ? section->detail : "");

	if (section->item_count)
		print_block("### ", title, out);
	for (size_t i = 0; i < section->item_count; i++)
		print_item(&section->items[i], out);
}

static void draw(const struct document *document, FILE *out)
{
	if (document->titles.count)
		print_block("## contest: ", document->titles.items[0], out);
	for (size_t i = 0; i < document->findings.count; i++)
		print_line("- ", document->findings.items[i], out);
	fputc('\n', out);
	if (document->byline.count)
		print_block("", intern_join(&document->byline, ", "), out);
	for (size_t i = 0; i < document->cautions.count; i++) {
		print_entry("> ", &document->cautions.items[i], out);
		fputc('\n', out);
	}
	for (size_t i = 0; i < document->chapter_count; i++) {
		const struct chapter *chapter = &document->chapters[i];

		if (document_has_chapters(document))
			print_block("## ", chapter->title ? chapter->title : "All jobs", out);
		if (chapter->subject.text) {
			print_entry("", &chapter->subject, out);
			fputc('\n', out);
		}
		for (size_t k = 0; k < chapter->section_count; k++)
			print_section(&chapter->sections[k], out);
	}
}

const struct format format_markdown = {
	.name = "markdown",
	.summary = "the same for GitHub or GitLab",
	.draw = draw,
	.medium = MEDIUM_POST,
};
