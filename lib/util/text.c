#include "lib/util/text.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define HIGHEST_CODE 0x10ffff

bool text_is(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
	return g_str_has_suffix(text, suffix);
}

bool text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int folded(char c)
{
	return c == '-' ? '_' : g_ascii_tolower(c);
}

bool text_names(const char *typed, const char *name)
{
	for (; *typed && folded(*typed) == folded(*name); typed++)
		name++;
	return !*typed && !*name;
}

bool text_names_any(const char *typed, const char *names)
{
	while (*names) {
		const size_t length = strcspn(names, " ");
		size_t same = 0;

		while (same < length && folded(typed[same]) == folded(names[same]))
			same++;
		if (same == length && !typed[same])
			return true;
		names += length + strspn(names + length, " ");
	}
	return false;
}

/* Counts insertions, deletions, changes, and swaps of two neighbours. */
size_t text_distance(const char *typed, const char *name)
{
	const size_t width = strlen(name) + 1;
	AUTO_FREE size_t *rows = xcalloc(3 * width, sizeof(*rows));
	size_t i = 0;

	for (size_t k = 0; k < width; k++)
		rows[k] = k;
	for (; typed[i]; i++) {
		const size_t *older = &rows[(i + 2) % 3 * width];
		const size_t *old = &rows[i % 3 * width];
		size_t *row = &rows[(i + 1) % 3 * width];

		row[0] = i + 1;
		for (size_t k = 0; name[k]; k++) {
			row[k + 1] = min_u64(min_u64(old[k + 1], row[k]) + 1,
					     old[k] + (folded(typed[i]) != folded(name[k])));
			if (i && k && folded(typed[i]) == folded(name[k - 1]) &&
			    folded(typed[i - 1]) == folded(name[k]))
				row[k + 1] = min_u64(row[k + 1], older[k - 1] + 1);
		}
	}
	return rows[i % 3 * width + width - 1];
}

char *text_trim(char *text)
{
	return g_strstrip(text);
}

const char *text_skip_bom(const char *text)
{
	return text_starts(text, "\xef\xbb\xbf") ? text + 3 : text;
}

void text_replace(char **slot, char *text)
{
	free(*slot);
	*slot = text;
}

/* Spells characters above `highest` as \xNN. A byte that starts none counts as above all. */
static char *escape(const char *text, bool controls, gunichar highest)
{
	GString *copy = g_string_sized_new(strlen(text));

	while (*text) {
		gunichar code;

		if (g_ascii_isprint(*text)) {
			g_string_append_c(copy, *text++);
			continue;
		}
		code = g_utf8_get_char_validated(text, -1);
		if (code > highest || (controls && g_unichar_iscntrl(code))) {
			g_string_append_printf(copy, "\\x%02x", (unsigned char)*text++);
		} else {
			g_string_append_unichar(copy, code);
			text += g_unichar_to_utf8(code, NULL);
		}
	}
	return g_string_free(copy, false);
}

char *text_utf8(const char *text)
{
	return escape(text, false, HIGHEST_CODE);
}

char *text_printable(const char *text)
{
	return escape(text, true, HIGHEST_CODE);
}

char *text_ascii(const char *text)
{
	return escape(text, true, '~');
}

const char *text_intern(const char *text)
{
	/* Not g_intern_string(), whose table leaks whenever it grows. */
	static GStringChunk *texts;

	if (!texts)
		texts = g_string_chunk_new(4096);
	return text && *text ? g_string_chunk_insert_const(texts, text) : "";
}

const char *text_intern_taken(char *text)
{
	AUTO_FREE char *owned = text;

	return text_intern(owned);
}

const char *text_before(const char *text, const char *separators)
{
	return text_intern_taken(text_trim(g_strndup(text, strcspn(text, separators))));
}
