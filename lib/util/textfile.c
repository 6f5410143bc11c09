#include "lib/util/textfile.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

/* Of a colour code, such as "grep --color" leaves in what is saved from it; or 0. */
static size_t colour_length(const char *text)
{
	const size_t length = text_starts(text, "\x1b[") ? 2 + strspn(text + 2, "0123456789;") : 0;

	return length && (text[length] == 'm' || text[length] == 'K') ? length + 1 : 0;
}

/* A lone 0xa0 after ASCII is Latin-1's no-break space; elsewhere it is part of a character. */
static char *plain_copy(const char *text, size_t length)
{
	char *plain = xcalloc(length + 1, 1);
	char *out = plain;

	for (const char *c = text; c < text + length;) {
		const bool after_ascii = out == plain || !(out[-1] & 0x80);

		if (*c == '\x1b' && colour_length(c)) {
			c += colour_length(c);
		} else if ((*c == '\xc2' && c[1] == '\xa0') || (*c == '\xa0' && after_ascii)) {
			c += *c == '\xc2' ? 2 : 1;
			*out++ = ' ';
		} else {
			*out++ = *c++;
		}
	}
	return plain;
}

static void add_line(struct text_lines *lines, const char *text, size_t length, size_t number)
{
	*ARRAY_PUSH(lines->items, lines->count) =
		(struct text_line){ plain_copy(text, length), number };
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
