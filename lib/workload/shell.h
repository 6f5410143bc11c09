/* Running a user's shell command as a job or load. */
#pragma once

#include "lib/util/program.h"
#include "lib/workload/workload.h"

/*
 * Sets up "sh -c COMMAND" in the target, with the user's environment and
 * CONTEST_TARGET, CONTEST_SCRATCH and CONTEST_JOBS. Changes this process's environment.
 */
struct invocation shell_invocation(const struct workspace *space, const char *command);
