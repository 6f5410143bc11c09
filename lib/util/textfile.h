/* A whole text file, as lines. lib/util/linereader.h has the forms that it may take, and the
 * limits. */
#pragma once

#include "lib/util/linereader.h"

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

/* Takes all that the reader has left. */
int textfile_read_rest(struct line_reader *reader, struct text_lines *lines, struct error *err);
int textfile_read(const char *path, struct text_lines *lines, struct error *err);
/* Adds the lines of `text`, all under one number. Stops once there are more than MOST_LINES. */
void text_lines_split(struct text_lines *lines, const char *text, size_t number);
void text_lines_free(struct text_lines *lines);
