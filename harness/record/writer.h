/* Writing a results file: one line of JSON at a time, each on the disk before the next step. */
#pragma once

#include "lib/util/json.h"

struct writer {
	int fd;
	char *path;
	char *made_directory; /* results/, if this run made it */
	bool worth_keeping; /* it has a sample, or was there before */
	/* How a file ended when it was opened again. */
	uint64_t whole_bytes; /* of its whole records */
	bool unended; /* the last of those lacks its newline */
	bool broken; /* more follows, which goes when the next record is added */
};

/* Touches nothing. `path` is NULL for a new, dated file in results/. */
int writer_check(const char *path, struct error *err);
/* The path of the last one written in results/, or NULL. */
char *writer_newest(void);
/* Never opens a file that exists. Both lock it against other runs. */
int writer_open(struct writer *writer, const char *path, struct error *err);
int writer_reopen(struct writer *writer, const char *path, struct error *err);
int writer_append(struct writer *writer, const json_t *record, struct error *err);
/* Returns the allocated path; or NULL after removing a file that holds no sample. */
char *writer_close(struct writer *writer);

/* A new file for appending, which under sudo is the invoking user's; or -1 with errno set. */
int writer_create(const char *path);
