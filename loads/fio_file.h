/*
 * A user's job file for fio, checked against a list of what stays within one directory. fio is
 * given the checked copy and never the file, so the two cannot be read in different ways.
 */
#pragma once

#include "lib/util/strv.h"

struct fio_file {
	struct strv lines; /* the copy */
	struct strv directories; /* that it expects to exist */
	uint64_t bytes; /* the most that its files hold */
	uint64_t files;
	size_t moved_line; /* the first whose absolute path the copy makes relative, or 0 */
	bool scheduled; /* its jobs wait for each other or the clock, or cannot run twice */
};

#define AUTO_FIO_FILE __attribute__((cleanup(fio_file_free)))

/* Reads and checks the file. An error names the line. */
int fio_file_read(struct fio_file *file, const char *path, struct error *err);
/* What fio gets, to lay the files out or to run. */
char *fio_file_text(const struct fio_file *file, bool for_layout);
void fio_file_free(struct fio_file *file);
