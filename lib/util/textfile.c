#include "lib/util/textfile.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

#define FIRST_ROOM 256
#define NO_BREAK_SPACE "\xc2\xa0"

struct line_reader line_reader_of(FILE *in, const char *name)
{
	return (struct line_reader){
		.name = name,
		.most_bytes = MOST_TEXT_BYTES,
		.text = xcalloc(FIRST_ROOM, 1),
		.room = FIRST_ROOM,
		.in = in,
	};
}

void line_reader_free(struct line_reader *reader)
{
	if (reader->converted)
		fclose(reader->in);
	free(reader->converted);
	free(reader->text);
}

static int peek(struct line_reader *reader)
{
	return ungetc(getc(reader->in), reader->in);
}

/* Takes up to `most` of that byte, and says how many there were. */
static size_t skip_all(struct line_reader *reader, int byte, size_t most)
{
	size_t count = 0;

	for (; count < most && peek(reader) == byte; count++)
		getc(reader->in);
	reader->bytes += count;
	return count;
}

static int convert_utf16(struct line_reader *reader, struct error *err)
{
	AUTO_FREE char *raw = must(malloc(MOST_TEXT_BYTES + 1));
	const size_t size = fread(raw, 1, MOST_TEXT_BYTES + 1, reader->in);
	size_t taken = 0;
	size_t length = 0;

	if (size > MOST_TEXT_BYTES)
		return fail(err, "%s:1: the file is not UTF-8, and is larger than %s", reader->name,
			    size_exact(MOST_TEXT_BYTES).text);
	if (size >= 2 && (memcmp(raw, "\xff\xfe", 2) == 0 || memcmp(raw, "\xfe\xff", 2) == 0))
		reader->converted =
			g_convert(raw, (ssize_t)size, "UTF-8", "UTF-16", &taken, &length, NULL);
	if (!reader->converted)
		return fail(err,
			    "%s:1: byte %zu is neither UTF-8 nor UTF-16; save the file as UTF-8",
			    reader->name, taken + 1);
	reader->in = must(fmemopen(reader->converted, length, "r"));
	reader->utf16 = true;
	return 0;
}

/* Returns the length, which is past the limit if the line is. */
static size_t take_text(struct line_reader *reader)
{
	size_t length = 0;
	int byte;

	while ((byte = getc_unlocked(reader->in)) > 0 && byte != '\n' && byte != '\r' &&
	       length <= LONGEST_LINE_BYTES) {
		if (length + 1 == reader->room) {
			reader->room *= 2;
			reader->text = must(realloc(reader->text, reader->room));
		}
		reader->text[length++] = (char)byte;
	}
	ungetc(byte, reader->in);
	reader->text[length] = '\0';
	reader->bytes += length;
	return length;
}

/* A file that was converted twice has two returns before each newline. */
static void take_end(struct line_reader *reader)
{
	const int byte = peek(reader);
	const size_t returns = skip_all(reader, '\r', MOST_LINES);

	reader->end = byte == EOF ? LINE_END_FILE : byte ? LINE_END_NEWLINE : LINE_END_ZEROS;
	if (!skip_all(reader, '\n', 1) && returns)
		reader->empty_lines_due = returns - 1;
}

static int take_line(struct line_reader *reader, struct error *err)
{
	const char *start;

	if (++reader->count > MOST_LINES)
		return fail(err, "there are more than %d lines", MOST_LINES);
	if (reader->empty_lines_due) {
		reader->empty_lines_due--;
		*reader->text = '\0';
		return 0;
	}
	if (take_text(reader) > LONGEST_LINE_BYTES)
		return fail(err, "the line is longer than %s", size_exact(LONGEST_LINE_BYTES).text);
	take_end(reader);
	if (reader->bytes > reader->most_bytes)
		return fail(err, "the file is larger than %s", size_exact(reader->most_bytes).text);
	/* Files that were joined have their marks at the start of any line. */
	start = text_skip_bom(reader->text);
	memmove(reader->text, start, strlen(start) + 1);
	return 0;
}

int line_reader_next(struct line_reader *reader, struct error *err)
{
	bool more;

	if (reader->held) {
		reader->held = false;
		return 1;
	}
	/* UTF-8 has no use for the two bytes of UTF-16's mark. */
	if (!reader->count && peek(reader) >= 0xfe && convert_utf16(reader, err))
		return -1;
	if (reader->end == LINE_END_ZEROS &&
	    skip_all(reader, 0, MOST_TEXT_BYTES + 1) > MOST_TEXT_BYTES)
		return fail(err, "%s:%zu: there are more than %s of zero bytes", reader->name,
			    reader->number, size_exact(MOST_TEXT_BYTES).text);
	more = reader->empty_lines_due || peek(reader) != EOF;
	reader->number += more && reader->end == LINE_END_NEWLINE;
	if (more && take_line(reader, err))
		return fail_within(err, "%s:%zu", reader->name, reader->number);
	return ferror(reader->in) ? fail_errno(err, "cannot read %s", reader->name) : more;
}

/* The length of a colour code, such as "grep --color" leaves in what is saved from it; or 0. */
static size_t colour_length(const char *text)
{
	const size_t length = text_starts(text, "\x1b[") ? 2 + strspn(text + 2, "0123456789;") : 0;

	return length && (text[length] == 'm' || text[length] == 'K') ? length + 1 : 0;
}

static char *plain_copy(const char *text)
{
	char *plain = xcalloc(strlen(text) + 1, 1);

	for (char *out = plain; *text;) {
		if (*text == '\x1b' && colour_length(text)) {
			text += colour_length(text);
		} else if (*text == *NO_BREAK_SPACE && text_starts(text, NO_BREAK_SPACE)) {
			text += strlen(NO_BREAK_SPACE);
			*out++ = ' ';
		} else {
			*out++ = *text++;
		}
	}
	return plain;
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
		*ARRAY_PUSH(lines->items, lines->count) =
			(struct text_line){ plain_copy(reader->text), reader->number };
		lines->cut = reader->end == LINE_END_FILE;
	}
	lines->utf16 = reader->utf16;
	return got;
}

static int read_and_close(FILE *in, const char *name, struct text_lines *lines, struct error *err)
{
	AUTO_LINE_READER struct line_reader reader = line_reader_of(in, name);
	const int result = textfile_read_rest(&reader, lines, err);

	fclose(in);
	return result;
}

int textfile_read(const char *path, struct text_lines *lines, struct error *err)
{
	FILE *in = fopen(path, "re");

	return in ? read_and_close(in, path, lines, err) : fail_errno(err, "cannot read %s", path);
}

int textfile_read_memory(const void *data, size_t size, const char *name, struct text_lines *lines,
			 struct error *err)
{
	AUTO_FREE void *copy = g_memdup2(data, size);

	return size ? read_and_close(must(fmemopen(copy, size, "r")), name, lines, err) : 0;
}

void text_lines_free(struct text_lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		free(lines->items[i].text);
	free(lines->items);
	*lines = (struct text_lines){ 0 };
}
