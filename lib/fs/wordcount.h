/*
 * Lines, words and bytes as GNU wc up to 9.4 counts them in the C locale: a byte that is neither
 * printable nor white space neither starts a word nor ends one.
 */
#pragma once

#include "lib/util/base.h"

struct wordcount {
	uint64_t lines;
	uint64_t words;
	uint64_t bytes;
	bool in_word; /* clear it at the start of each file */
};

void wordcount_add(struct wordcount *count, const char *data, size_t size);
