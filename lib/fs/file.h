/* Whole small files, such as those of /proc and /sys, and descriptors. */
#pragma once

#include <sys/types.h>

#include "lib/util/error.h"
#include "lib/util/strv.h"

/* Reads up to the end of the descriptor; NULL with errno set on failure. */
char *fd_read_all(int fd);
/* Reads less than `size` only at the end of the input; -1 with errno set on failure. */
ssize_t fd_read_full(int fd, void *data, size_t size);
int fd_write_all(int fd, const void *data, size_t size);
/* For a forked child: closes everything above standard error that is not in `keep`. */
void fd_close_others(const int *keep, size_t count);
/* The same, and points the three standard descriptors at /dev/null. */
void fd_detach(const int *keep, size_t count);

/*
 * Tests replay other machines' /proc and /sys under a prefix: a resolved directory, which must
 * outlive its use. The functions here that read apply it to such paths; "" is the running kernel.
 */
void sys_set_prefix(const char *directory);
/* Any path of the machine, with that prefix. */
char *sys_path(const char *format, ...) PRINTF_LIKE(1, 2);
/* Adds the paths that match a pattern under that prefix, with their links resolved. */
void sys_find(struct strv *paths, const char *format, ...) PRINTF_LIKE(2, 3);

/* The file's text without white space around it, or NULL with errno set. */
char *file_text(const char *path_format, ...) PRINTF_LIKE(1, 2);
/* The number that the file starts with, or UNKNOWN. */
int64_t file_number(const char *path_format, ...) PRINTF_LIKE(1, 2);
/* The number on the line of `text` that starts with the word `key`, or UNKNOWN. */
int64_t keyed_number(const char *text, const char *key);
/* Reads the first words of a line. One that is missing, or no number of 0 or more, is UNKNOWN. */
void numbers_in_line(const char *text, int64_t *numbers, size_t count);
bool file_exists(const char *path_format, ...) PRINTF_LIKE(1, 2);
bool file_is_regular(const char *path);
/* Makes a file with this text. Fails if the file exists. */
int file_create(const char *path, const char *text, struct error *err);
/* Writes to a file that exists already, such as a control file of the kernel. */
int file_poke(const char *path, const char *text, struct error *err);
int file_poke_in(const char *directory, const char *file, struct error *err, const char *format,
		 ...) PRINTF_LIKE(4, 5);

/* Adds the names in a directory, sorted, with numbers in numeric order. */
void directory_names(const char *path, struct strv *names);
int directory_make(const char *path, struct error *err);
/* Whether `path` is `directory` or lies under it. Both must be resolved. */
bool path_is_within(const char *path, const char *directory);
/* As dirname(). */
char *path_parent(const char *path);
/* A copy in which a leading ~ or ~USER has become that home directory. */
char *path_with_home(const char *path);
/* The same, absolute and without symbolic links; or NULL. */
char *path_resolve(const char *path, struct error *err);
