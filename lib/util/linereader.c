#include "lib/util/linereader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

#define FIRST_ROOM 256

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
	if (reader->utf16)
		iconv_close(reader->converter);
	free(reader->text);
}

static void choose_encoding(struct line_reader *reader)
{
	if (memcmp(reader->raw, "\xff\xfe", 2) != 0 && memcmp(reader->raw, "\xfe\xff", 2) != 0)
		return;
	reader->converter = iconv_open("UTF-8", "UTF-16");
	reader->utf16 = (intptr_t)reader->converter != -1;
	if (!reader->utf16)
		reader->trouble = errno;
}

/* A character that lies across the end of `raw` waits there for its rest. */
static void decode(struct line_reader *reader)
{
	char *from = reader->raw;
	char *to = reader->piece;
	size_t room = sizeof(reader->piece);

	if (!reader->utf16) {
		to = mempcpy(to, from, reader->raw_size);
		reader->raw_size = 0;
	} else if (iconv(reader->converter, &from, &reader->raw_size, &to, &room) == (size_t)-1 &&
		   (errno != EINVAL || feof(reader->in))) {
		reader->trouble = EILSEQ;
	}
	memmove(reader->raw, from, reader->raw_size);
	reader->piece_size = (size_t)(to - reader->piece);
	reader->at = 0;
}

/* The next byte, or EOF at the end and where trouble starts. */
static int peek(struct line_reader *reader)
{
	while (reader->at == reader->piece_size) {
		size_t got;

		if (reader->trouble || feof(reader->in))
			return EOF;
		got = fread(reader->raw + reader->raw_size, 1,
			    sizeof(reader->raw) - reader->raw_size, reader->in);
		if (ferror(reader->in))
			reader->trouble = errno;
		if (!reader->bytes)
			choose_encoding(reader);
		if (got > reader->most_bytes - reader->bytes) {
			got = (size_t)(reader->most_bytes - reader->bytes);
			reader->trouble = EFBIG;
		}
		reader->raw_size += got;
		reader->bytes += got;
		decode(reader);
	}
	return (unsigned char)reader->piece[reader->at];
}

static size_t skip_all(struct line_reader *reader, int byte, size_t most)
{
	size_t count = 0;

	for (; count < most && peek(reader) == byte; reader->at++)
		count++;
	return count;
}

static bool ends_line(int byte)
{
	return byte == EOF || byte == '\n' || byte == '\r' || !byte;
}

/* Three searches by the C library are far quicker than one loop over the bytes. */
static size_t size_of_text(const char *start, size_t size)
{
	static const char ends[] = { '\n', '\r', '\0' };

	for (size_t i = 0; i < COUNT_OF(ends); i++) {
		const char *end = memchr(start, ends[i], size);

		size = end ? (size_t)(end - start) : size;
	}
	return size;
}

static void take_text(struct line_reader *reader)
{
	while (reader->length <= LONGEST_LINE_BYTES && !ends_line(peek(reader))) {
		const char *start = reader->piece + reader->at;
		const size_t size = size_of_text(start, reader->piece_size - reader->at);

		if (reader->length + size >= reader->room) {
			reader->room = 2 * (reader->length + size) + 1;
			reader->text = must(realloc(reader->text, reader->room));
		}
		memcpy(reader->text + reader->length, start, size);
		reader->length += size;
		reader->at += size;
	}
	reader->text[reader->length] = '\0';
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

static int explain_trouble(const struct line_reader *reader, struct error *err)
{
	if (reader->trouble == EFBIG)
		return fail(err, "%s:%zu: the file is larger than %s", reader->name, reader->number,
			    size_exact(reader->most_bytes).text);
	if (reader->trouble == EILSEQ)
		return fail(err,
			    "%s:%zu: the file starts as UTF-16, but does not go on so; save it "
			    "as UTF-8",
			    reader->name, reader->number);
	errno = reader->trouble;
	return fail_errno(err, "cannot read %s", reader->name);
}

int line_reader_next(struct line_reader *reader, struct error *err)
{
	const char *start;

	if (reader->held) {
		reader->held = false;
		return 1;
	}
	if (reader->end == LINE_END_ZEROS &&
	    skip_all(reader, 0, MOST_TEXT_BYTES + 1) > MOST_TEXT_BYTES)
		return fail(err, "%s:%zu: there are more than %s of zero bytes", reader->name,
			    reader->number, size_exact(MOST_TEXT_BYTES).text);
	if (!reader->empty_lines_due && peek(reader) == EOF && !reader->trouble)
		return 0;
	reader->number += reader->end == LINE_END_NEWLINE;
	if (++reader->count > MOST_LINES)
		return fail(err, "%s:%zu: there are more than %d lines", reader->name,
			    reader->number, MOST_LINES);
	reader->length = 0;
	*reader->text = '\0';
	if (reader->empty_lines_due) {
		reader->empty_lines_due--;
		return 1;
	}
	take_text(reader);
	if (reader->length > LONGEST_LINE_BYTES)
		return fail(err, "%s:%zu: the line is longer than %s", reader->name, reader->number,
			    size_exact(LONGEST_LINE_BYTES).text);
	take_end(reader);
	if (reader->end == LINE_END_FILE && reader->trouble)
		return explain_trouble(reader, err);
	/* Files that were joined have their marks at the start of any line. */
	start = text_skip_bom(reader->text);
	memmove(reader->text, start, strlen(start) + 1);
	return 1;
}
