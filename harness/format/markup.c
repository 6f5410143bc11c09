/*
 * A backslash is not enough: the open targets look for mentions, references, emoji and addresses in
 * the rendered text, and spare only code. So a word that could be any of those becomes a code span.
 */
#include "harness/format/markup.h"

#include <ctype.h>
#include <string.h>

#include "lib/util/strv.h"
#include "lib/util/text.h"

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

/* A bar ends a table's cell even in code, and renderers differ on a backslash before one. */
static char *without_bars(const char *word)
{
	AUTO_STRV struct strv pieces = { 0 };

	for (; *word; word++) {
		if (text_starts(word, "\\|"))
			strv_add(&pieces, "\\x5c");
		else
			strv_addf(&pieces, "%s%c", *word == '|' ? "\\" : "", *word);
	}
	return strv_join(&pieces, "");
}

static char *as_code(const char *word, bool in_cell)
{
	AUTO_FREE char *code = in_cell ? without_bars(word) : xstrdup(word);
	AUTO_FREE char *fence = xstrdup("`");
	const char *space = strchr(word, '`') ? " " : "";

	while (strstr(code, fence))
		text_replace(&fence, xprintf("%s`", fence));
	return xprintf("%s%s%s%s%s", fence, space, code, space, fence);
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

char *markup_prose(const char *text)
{
	return marked_up(text, false);
}

char *markup_cell(const char *text)
{
	return marked_up(text, true);
}
