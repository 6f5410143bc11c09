/*
 * A text file as people save it, read into lines: with any line ends, with or without a
 * byte-order mark, in UTF-8 or (after its mark) UTF-16.
 */
#pragma once

#include <stdio.h>

#include "lib/error.h"

#define TEXTFILE_MOST_BYTES ((size_t)64 * 1024 * 1024)

struct text_line {
	char *text; /* without its end; no-break spaces are plain ones */
	size_t number; /* in the file, from 1 */
};

struct text_lines {
	struct text_line *items;
	size_t count;
	bool cut; /* the last line has no end */
};

#define AUTO_TEXT_LINES __attribute__((cleanup(text_lines_free)))

/* `lines_before` have been taken from the stream already. */
int textfile_read_stream(FILE *in, const char *name, size_t lines_before, struct text_lines *lines,
			 struct error *err);
int textfile_read(const char *path, struct text_lines *lines, struct error *err);
/* Adds the lines of `text`, numbered from `number` on in steps of `step`. */
void text_lines_split(struct text_lines *lines, const char *text, size_t number, size_t step);
void text_lines_free(struct text_lines *lines);
