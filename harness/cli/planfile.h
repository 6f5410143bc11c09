/* A plan file: the options of "contest run" as INI, with a section for each experiment. */
#pragma once

#include "harness/cli/options.h"
#include "lib/util/textfile.h"

struct plan_section {
	char *name; /* NULL for the keys that all share */
	size_t line;
	struct choices choices;
};

struct planfile {
	struct plan_section *sections; /* the first has the shared keys */
	size_t count;
	char *text;
	struct strv values; /* what the choices point to */
};

#define AUTO_PLANFILE __attribute__((cleanup(planfile_free)))

/* A path of "-" is standard input; a plain name that is no file, one of the shipped plans. */
int planfile_read(struct planfile *file, const char *path, struct error *err);
int planfile_parse(struct planfile *file, const struct text_lines *lines, const char *name,
		   struct error *err);
void planfile_free(struct planfile *file);
