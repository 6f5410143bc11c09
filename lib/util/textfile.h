/*
 * Text as people save it, a line at a time or whole: with any line ends, in UTF-8 or in the UTF-16
 * that a byte-order mark declares. Endless input meets a limit.
 */
#pragma once

#include <stdio.h>

#include "lib/util/units.h"

#define LONGEST_LINE_BYTES (4 * MIB)
#define MOST_LINES 2000000
#define MOST_TEXT_BYTES (64 * MIB)

enum line_end {
	LINE_END_NEWLINE,
	LINE_END_FILE,
	LINE_END_ZEROS, /* what follows them has the same number */
};

struct line_reader {
	const char *name;
	uint64_t most_bytes; /* MOST_TEXT_BYTES, unless the caller changes it */

	char *text; /* the line, without its end; the caller may change it */
	size_t number; /* from 1 */
	enum line_end end;
	bool held; /* set by the caller, to be given this line again */
	bool utf16;

	FILE *in;
	char *converted; /* all of a UTF-16 file as UTF-8, which `in` then reads */
	uint64_t bytes;
	size_t count;
	size_t room;
	size_t empty_lines_due;
};

#define AUTO_LINE_READER __attribute__((cleanup(line_reader_free)))

struct line_reader line_reader_of(FILE *in, const char *name);
/* Returns 1 with a line, 0 at the end, or -1 with an error that names file and line. */
int line_reader_next(struct line_reader *reader, struct error *err);
/* Leaves the stream open. */
void line_reader_free(struct line_reader *reader);

struct text_line {
	char *text; /* without its end or colour codes; no-break spaces are plain ones */
	size_t number; /* in the file, from 1 */
};

struct text_lines {
	struct text_line *items;
	size_t count;
	bool cut; /* the last line has no end */
	bool utf16; /* the file was */
};

#define AUTO_TEXT_LINES __attribute__((cleanup(text_lines_free)))

/* These add to `lines`. Zero bytes are an error. The first takes all that the reader has left. */
int textfile_read_rest(struct line_reader *reader, struct text_lines *lines, struct error *err);
int textfile_read(const char *path, struct text_lines *lines, struct error *err);
int textfile_read_memory(const void *data, size_t size, const char *name, struct text_lines *lines,
			 struct error *err);
void text_lines_free(struct text_lines *lines);
