#include "lib/textfile.h"

#include <stdlib.h>
#include <string.h>

#include "lib/text.h"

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

static void add_line(struct text_lines *lines, const char *text, size_t length, size_t number)
{
	*ARRAY_PUSH(lines->items, lines->count) =
		(struct text_line){ with_plain_spaces(text, length), number };
}

void text_lines_split(struct text_lines *lines, const char *text, size_t number)
{
	while (*text && lines->count <= MOST_LINES) {
		const char *start = text_skip_bom(text);
		const size_t length = strcspn(start, "\r\n");

		add_line(lines, start, length, number);
		text = start + length + strspn(start + length, "\r");
		text += *text == '\n';
	}
}

int textfile_read_rest(struct line_reader *reader, struct text_lines *lines, struct error *err)
{
	int got;

	while ((got = line_reader_next(reader, err)) > 0) {
		if (reader->end == LINE_END_ZEROS)
			return fail(
				err,
				"%s:%zu: this is not text; if it is compressed, unpack it first",
				reader->name, reader->number);
		add_line(lines, reader->text, strlen(reader->text), reader->number);
		lines->cut = reader->end == LINE_END_FILE;
	}
	lines->utf16 = reader->utf16;
	return got;
}

int textfile_read(const char *path, struct text_lines *lines, struct error *err)
{
	FILE *in = fopen(path, "re");
	AUTO_LINE_READER struct line_reader reader = line_reader_of(in, path);
	int result;

	if (!in)
		return fail_errno(err, "cannot read %s", path);
	result = textfile_read_rest(&reader, lines, err);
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
