/* A kernel configuration file, as a list of lines in the one form that Kconfig reads. */
#pragma once

#include "lib/util/strv.h"

/* Adds the file's lines. It may be compressed, as /proc/config.gz is. */
int config_read(const char *path, struct strv *lines, struct error *err);
/* Refuses the lines of another architecture, as Kconfig does not. `arch` is ARCH, or NULL. */
int config_check_arch(const struct strv *lines, const char *arch, struct error *err);
/*
 * Clears the settings that name a file which is not there, such as a distribution's keys, and adds
 * their names to `cleared`. A relative path is looked for in `source`, if that is a directory.
 */
void config_clear_missing(struct strv *lines, const char *source, struct strv *cleared);

struct config_counts {
	size_t given;
	size_t kept; /* with the same value, or still off */
};

struct config_counts config_compare(const struct strv *given, const struct strv *completed);
