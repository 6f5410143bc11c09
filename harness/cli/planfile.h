/* A plan file: the options of "contest run" as INI, with a section for each experiment. */
#pragma once

#include "harness/cli/options.h"

struct plan_section {
	const char *name; /* NULL for the keys that all share */
	size_t line;
	struct given_options choices;
};

struct planfile {
	struct plan_section *sections; /* the first has the shared keys */
	size_t count;
	const char *text; /* without comments; interned, as the names and values are */
	const char *shipped_name; /* NULL unless it is one of the shipped plans */
};

#define AUTO_PLANFILE __attribute__((cleanup(planfile_free)))

/*
 * A path of "-" is standard input; a plain name that is no file, one of the shipped plans. A `text`
 * that is not "" stands for the file.
 */
int planfile_read(struct planfile *file, const char *path, const char *text, struct error *err);
/* The section that a user means by this name, or NULL. */
const struct plan_section *planfile_section(const struct planfile *file, const char *name);
/* Whether the value of this option, or of this NAME.KEY, is a shell command. */
bool planfile_takes_command(const char *key);
void planfile_free(struct planfile *file);
