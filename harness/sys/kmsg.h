/* Warnings and oopses in the kernel's log. */
#pragma once

#include "lib/util/strv.h"

/* Opens the log at its present end; or returns -1. */
int kmsg_open(void);
/* Adds the errors, warnings and their stack frames since the last call. */
void kmsg_read(int fd, struct strv *lines);
/*
 * Takes those out of `lines` that hold one of the names, or all of them for NULL. With `unplaced`
 * it takes each oops or WARNING that names no block device too. NULL if there are none.
 */
char *kmsg_take(struct strv *lines, const struct strv *names, bool unplaced);
/* The trouble in what a console shows, where the messages have no level. */
char *kmsg_trouble_in(const char *console);
/* Cuts a recorded log down to its first line and the trouble after it. */
char *kmsg_trouble_alone(const char *recorded);
/*
 * The first line of such trouble in which a filesystem reports its failure, on that device unless
 * that is ""; or NULL. `log` may be NULL.
 */
char *kmsg_filesystem_failure(const char *log, const char *device);
/* The text of a /dev/kmsg record. *trouble is set if it reports an error, warning or oops. */
char *kmsg_parse(const char *record, bool *trouble);
