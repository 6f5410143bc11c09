/*
 * Reading /proc and /sys under a prefix, so that tests can replay the trees of other machines.
 * The paths that these functions take start at the root, such as "/proc/stat". A path that this
 * folder hands out has the prefix in it already.
 */
#pragma once

#include "lib/util/strv.h"

/* Sets the prefix: a resolved directory, which must outlive its use; "" is the running kernel. */
void sys_set_prefix(const char *directory);

char *sys_path(const char *format, ...) PRINTF_LIKE(1, 2);
/* As file_text(), file_number() and file_exists(). */
char *sys_text(const char *format, ...) PRINTF_LIKE(1, 2);
int64_t sys_number(const char *format, ...) PRINTF_LIKE(1, 2);
bool sys_exists(const char *format, ...) PRINTF_LIKE(1, 2);
/* As directory_names(). */
void sys_names(struct strv *names, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds the paths that match a pattern, with their links resolved. */
void sys_find(struct strv *paths, const char *format, ...) PRINTF_LIKE(2, 3);
