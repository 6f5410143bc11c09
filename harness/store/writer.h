/* Writing a results file: one line of JSON at a time, each on the disk before the next step. */
#pragma once

#include "lib/json.h"

#define RESULTS_FORMAT 1

struct writer {
	int fd;
	char *path;
	char *made_directory; /* results/, if this run made it */
	uint64_t records;
};

/* Touches nothing. `path` is NULL for a new, dated file in results/. */
int writer_check(const char *path, struct error *err);
/* Never opens a file that exists. */
int writer_open(struct writer *writer, const char *path, struct error *err);
int writer_append(struct writer *writer, const json_t *record, struct error *err);
/* Returns the allocated path; or NULL after removing a file that holds no sample. */
char *writer_close(struct writer *writer);

/* A new file for appending, which under sudo is the invoking user's; or -1 with errno set. */
int writer_create(const char *path);
