/* Reading whatever a report is asked for: results files, 0.61 logs and mails, told by content. */
#pragma once

#include <stdio.h>

#include "harness/record/results.h"

/* A path is a file, a directory of results files and logs, or "-" for standard input. */
int input_read(struct results *results, const struct strv *paths, struct error *err);
/* The same for text that is in no file, as that of tests and fuzzers. */
int input_read_stream(struct results *results, FILE *in, const char *name, struct error *err);
/* Adds the paths of a directory's logs. */
void input_find_logs(const char *directory, struct strv *paths);
/* Adds the results files of a directory. */
void input_find_results(const char *directory, struct strv *paths);
/* mail.c: adds the header lines of a reply to the last mail in the file, from "Subject:" on. */
int mail_reply_headers(const char *path, struct strv *headers, struct error *err);
