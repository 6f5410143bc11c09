#include "lib/util/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool text_is(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
	return strlen(text) >= strlen(suffix) &&
	       text_is(text + strlen(text) - strlen(suffix), suffix);
}

bool text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int folded(char c)
{
	return c == '-' ? '_' : tolower((unsigned char)c);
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

/* Insertions, deletions, changes, and swaps of two neighbours. */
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
	size_t start = 0;
	size_t end = strlen(text);

	while (end > 0 && isspace((unsigned char)text[end - 1]))
		end--;
	while (start < end && isspace((unsigned char)text[start]))
		start++;
	memmove(text, text + start, end - start);
	text[end - start] = '\0';
	return text;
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

/* The length of the UTF-8 sequence at `at`, or 0 if it is none. No locale is involved. */
static size_t decode(const unsigned char *at, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const size_t length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;

	*code = *at;
	if (*at < 0x80)
		return 1;
	if (*at < 0xc0 || *at > 0xf4)
		return 0;
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (at[i] & 0x3fU);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static char *escape(const char *text, bool controls, uint32_t highest)
{
	char *copy = xcalloc(strlen(text) + 1, 4);
	char *out = copy;

	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		uint32_t code;
		const size_t length = decode(at, &code);

		if (!length || code > highest ||
		    (controls && (code < 0x20 || (code >= 0x7f && code < 0xa0)))) {
			out += snprintf(out, 5, "\\x%02x", *at++);
		} else {
			out = mempcpy(out, at, length);
			at += length;
		}
	}
	return copy;
}

char *text_utf8(const char *text)
{
	return escape(text, false, UINT32_MAX);
}

char *text_printable(const char *text)
{
	return escape(text, true, UINT32_MAX);
}

char *text_ascii(const char *text)
{
	return escape(text, true, '~');
}
