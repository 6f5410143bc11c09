#include "lib/textfile.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text.h"
#include "lib/units.h"

#define MOST_LINES 2000000

/* A lone 0xa0 after ASCII is Latin-1's no-break space; elsewhere it is part of a character. */
static char *with_plain_spaces(const char *text, size_t length)
{
	char *plain = xcalloc(length + 1, 1);
	char *out = plain;

	for (size_t i = 0; i < length; i++) {
		const bool after_ascii = out == plain || !(out[-1] & 0x80);

		i += text[i] == '\xc2' && i + 1 < length && text[i + 1] == '\xa0';
		*out++ = (char)(text[i] == '\xa0' && (after_ascii || text[i - 1] == '\xc2') ?
					' ' :
					text[i]);
	}
	return plain;
}

void text_lines_split(struct text_lines *lines, const char *text, size_t number, size_t step)
{
	for (; *text && lines->count <= MOST_LINES; number += step) {
		const char *start = text_skip_bom(text);
		const size_t length = strcspn(start, "\r\n");
		const size_t returns = strspn(start + length, "\r");

		*ARRAY_PUSH(lines->items, lines->count) =
			(struct text_line){ with_plain_spaces(start, length), number };
		text = start + length;
		lines->cut = !*text;
		/* A file that was converted twice has two returns before each newline. */
		if (*text)
			text += text[returns] == '\n' ? returns + 1 : 1;
	}
}

/* Returns NULL unless the bytes are UTF-16. */
static char *from_utf16(char *bytes, size_t *size)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t room = 2 * *size;
	char *text = xcalloc(room + 1, 1);
	char *end = text;
	const bool opened = (intptr_t)converter != -1;
	const bool done = opened && iconv(converter, &bytes, size, &end, &room) != (size_t)-1;

	if (opened)
		iconv_close(converter);
	*size = (size_t)(end - text);
	if (done)
		return text;
	free(text);
	return NULL;
}

static char *read_bytes(FILE *in, size_t *size)
{
	char *bytes;
	FILE *copy = must(open_memstream(&bytes, size));
	char piece[BUFSIZ];

	for (size_t got, total = 0;
	     total <= TEXTFILE_MOST_BYTES && (got = fread(piece, 1, sizeof(piece), in));
	     total += got)
		fwrite(piece, 1, got, copy);
	fclose(copy);
	return must(bytes);
}

int textfile_read_stream(FILE *in, const char *name, size_t lines_before, struct text_lines *lines,
			 struct error *err)
{
	size_t size;
	AUTO_FREE char *text = read_bytes(in, &size);

	if (ferror(in))
		return fail_errno(err, "cannot read %s", name);
	if (size > TEXTFILE_MOST_BYTES)
		return fail(err, "%s is larger than %s", name,
			    size_exact(TEXTFILE_MOST_BYTES).text);
	if (text_starts(text, "\xff\xfe") || text_starts(text, "\xfe\xff"))
		text_replace(&text, from_utf16(text, &size));
	if (!text)
		return fail(err, "%s starts as UTF-16, but does not go on so; save it as UTF-8",
			    name);
	text_lines_split(lines, text, lines_before + 1, 1);
	if (lines->count > MOST_LINES)
		return fail(err, "%s has more than %d lines", name, MOST_LINES);
	if (strlen(text) < size)
		return fail(err, "%s:%zu: this is not text; if it is compressed, unpack it first",
			    name, lines_before + lines->count + !lines->cut);
	return 0;
}

int textfile_read(const char *path, struct text_lines *lines, struct error *err)
{
	FILE *in = fopen(path, "re");
	int result;

	if (!in)
		return fail_errno(err, "cannot read %s", path);
	result = textfile_read_stream(in, path, 0, lines, err);
	fclose(in);
	return result;
}

void text_lines_free(struct text_lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		free(lines->items[i].text);
	free(lines->items);
	*lines = (struct text_lines){ 0 };
}
