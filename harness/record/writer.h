/* Writing a results file: one line of JSON at a time, each on the disk before the next step. */
#pragma once

#include "lib/util/json.h"
#include "lib/util/strv.h"

struct writer {
	int fd;
	char *path;
	struct strv made_directories; /* on the way to it, the innermost first */
	bool worth_keeping; /* it has a sample, or was there before */
	/* How a file ended when it was opened again. */
	uint64_t whole_bytes; /* of its whole records */
	bool unended; /* the last of those lacks its newline */
	bool broken; /* more follows, which goes when the next record is added */
};

/* Checks that the file could be made. `path` is NULL for a new, dated file in results/. */
int writer_check(const char *path, struct error *err);
/* The path of the newest results file in results/, or NULL. */
char *writer_newest(void);
/* The first makes a new file, and the second opens one to resume. Both lock it. */
int writer_open(struct writer *writer, const char *path, struct error *err);
int writer_reopen(struct writer *writer, const char *path, struct error *err);
int writer_append(struct writer *writer, const json_t *record, struct error *err);
/* Returns the file's allocated path; or NULL after removing a file that holds no sample. */
char *writer_close(struct writer *writer);
