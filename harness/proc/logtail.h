/* The end of a workload's output, in a fixed space however much it prints. */
#pragma once

#include "lib/util/base.h"

#define LOGTAIL_BYTES 16384
#define LOGTAIL_LINES 20

struct logtail {
	char bytes[LOGTAIL_BYTES];
	uint64_t written;
};

void logtail_add(struct logtail *tail, const char *data, size_t size);
/* Adds what one read of `fd` gives. Returns false at the end of the input. */
bool logtail_read(struct logtail *tail, int fd);
/* What was added since `written` had that value, as far as it is still there. */
char *logtail_since(const struct logtail *tail, uint64_t written);
/* The rest of the first line that has these words, from them on, safe to print; or NULL. */
char *logtail_find(const struct logtail *tail, const char *words);
/* The last lines, safe to print, each behind "  | ". NULL if there are none. */
char *logtail_text(const struct logtail *tail);
