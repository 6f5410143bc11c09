/*
 * Markdown, for an issue or a merge request. To keep text as text, a backslash is not enough:
 * GitHub and GitLab look for mentions, references, emoji and addresses in the rendered text, and
 * spare only code. So a word that could be any of those becomes a code span.
 */
#include <ctype.h>
#include <glib.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/format/layout.h"
#include "lib/util/text.h"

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
static const char *fence_for(const char *code, size_t least)
{
	char *fence = g_strnfill(least, '`');

	while (strstr(code, fence))
		text_replace(&fence, xprintf("%s`", fence));
	return text_intern_taken(fence);
}

static const char *as_code(const char *word, bool in_cell)
{
	g_autoptr(GString) code = g_string_new(word);
	const char *fence = fence_for(word, 1);
	const char *space = strchr(word, '`') ? " " : "";

	/* A bar ends a table's cell even in code. Renderers differ on a backslash before it. */
	if (in_cell) {
		g_string_replace(code, "\\|", "\\x5c|", 0);
		g_string_replace(code, "|", "\\|", 0);
	}
	return intern_printf("%s%s%s%s%s", fence, space, code->str, space, fence);
}

static const char *word_marked_up(const char *word, bool starts_block, bool in_cell)
{
	size_t length = strlen(word);
	const char *core;
	const char *rest;

	/* The sentence's punctuation, or the mark of a noisy figure, stays outside. */
	if (length > 1 && strchr(".,;:~", word[length - 1]))
		length--;
	core = intern_printf("%.*s", (int)length, word);
	rest = text_is(word + length, "~") ? "\\~" : word + length;
	/* "-", "+" and "1." would start a list. */
	if (!is_harmless(core) || (strchr(core, ':') && *rest == ':') ||
	    (starts_block && !isalpha((unsigned char)*core)))
		core = as_code(core, in_cell);
	return intern_printf("%s%s", core, rest);
}

static const char *marked_up(const char *text, bool in_cell)
{

	AUTO_STRV struct strv words = { 0 };

	strv_split(&words, intern_printable(text), " ");
	for (size_t i = 0; i < words.count; i++)
		text_replace(&words.items[i],
			     xstrdup(word_marked_up(words.items[i], !i && !in_cell, in_cell)));
	return intern_join(&words, " ");
}

/* Every block ends with an empty line. */
static void print_block(const char *prefix, const char *text, FILE *out)
{
	fprintf(out, "%s%s\n\n", prefix, marked_up(text, false));
}

/* Quoted lines are indented, which makes them a block of code that nothing in them can end. */
static void print_entry(const char *prefix, const struct entry *entry, FILE *out)
{
	fprintf(out, "%s%s\n", prefix, marked_up(entry_text(entry), false));
	for (size_t i = 0; i < entry->quoted.count; i++)
		fprintf(out, "%s      | %s\n", i ? "" : "\n",
			intern_printable(entry->quoted.items[i]));
}

/* The remarks are its last column. */
static void print_table(const struct text_table *table, FILE *out)
{
	const size_t count = table->column_count + text_table_has_remarks(table);

	for (size_t y = 0; y < table->row_count; y++) {
		for (size_t x = 0; x < table->column_count; x++)
			fprintf(out, "| %s ", marked_up(table->rows[y].items[x], true));
		if (count > table->column_count)
			fprintf(out, "| %s ",
				y ? marked_up(table->remarks.items[y - 1], true) : "Remarks");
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
	const char *command;

	layout_command(&layout, words);
	command = intern_join(&layout.lines, "\n");
	fprintf(out, "%ssh\n%s\n%s\n", fence_for(command, 3), command, fence_for(command, 3));
}

static void print_item(const struct item *item, FILE *out)
{
	switch (item->kind) {
	case ITEM_PARAGRAPH:
	case ITEM_HINT:
		fprintf(out, "%s\n", marked_up(item->text, false));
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
	if (section->item_count)
		print_block("### ", intern_printf("%s %s", section->title, section->detail ?: ""),
			    out);
	for (size_t i = 0; i < section->item_count; i++)
		print_item(&section->items[i], out);
}

static void draw(const struct document *document, FILE *out)
{
	if (document->titles.count)
		print_block("## contest: ", document->titles.items[0], out);
	for (size_t i = 0; i < document->findings.count; i++)
		fprintf(out, "- %s\n", marked_up(document->findings.items[i], false));
	fputc('\n', out);
	if (document->byline)
		print_block("", document->byline, out);
	for (size_t i = 0; i < document->cautions.count; i++) {
		print_entry("> ", &document->cautions.items[i], out);
		fputc('\n', out);
	}
	for (size_t i = 0; i < document->chapter_count; i++) {
		const struct chapter *chapter = &document->chapters[i];

		if (document_has_chapters(document))
			print_block("## ", chapter->title ? chapter->title : "All jobs", out);
		if (chapter->subject)
			print_block("", chapter->subject, out);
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
