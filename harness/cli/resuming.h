/* --resume on the command line: which file it means, and which options if none are given. */
#pragma once

#include "harness/cli/experiments.h"
#include "harness/run/resume.h"

struct resuming {
	char *path; /* NULL unless there is a file to go on with */
	struct resumption resumption;
	struct strv words; /* the file's own command line, if that is used */
};

#define AUTO_RESUMING __attribute__((cleanup(resuming_free)))

/* Where `given` describes no run, remakes the experiments and the command line from the file. */
int resuming_start(struct resuming *resuming, struct experiments *experiments,
		   const struct choices *given, struct strv *command_line, struct error *err);
void resuming_free(struct resuming *resuming);
