/* --resume on the command line: which file it means, and which options if none are given. */
#pragma once

#include "harness/cli/experiments.h"
#include "harness/run/resume.h"

struct resume_request {
	char *path; /* NULL unless there is a file to go on with */
	struct resumption resumption;
	struct strv words; /* the file's own command line, if that is used */
};

#define AUTO_RESUME_REQUEST __attribute__((cleanup(resume_request_free)))

/* Where `given` describes no run, remakes the experiments and the command line from the file. */
int resume_start(struct resume_request *resume, struct experiments *experiments,
		 const struct choices *given, struct strv *command_line, struct error *err);
void resume_request_free(struct resume_request *resume);
