/*
 * The lines of a stream, one at a time, as people save them: with any line ends, with or without
 * a byte-order mark, in UTF-8 or (after its mark) UTF-16. Endless input meets a limit.
 */
#pragma once

#include <iconv.h>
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
	iconv_t converter;
	int trouble; /* an errno */
	uint64_t bytes;
	size_t count;
	size_t length;
	size_t room;
	size_t empty_lines_due;
	char raw[BUFSIZ];
	size_t raw_size;
	char piece[2 * BUFSIZ];
	size_t piece_size;
	size_t at;
};

#define AUTO_LINE_READER __attribute__((cleanup(line_reader_free)))

struct line_reader line_reader_of(FILE *in, const char *name);
/* Returns 1 with a line, 0 at the end, or -1 with an error that names file and line. */
int line_reader_next(struct line_reader *reader, struct error *err);
/* Leaves the stream open. */
void line_reader_free(struct line_reader *reader);
