/* How workloads call make and the shell. */
#pragma once

#include "lib/util/program.h"
#include "lib/workload/workload.h"

/*
 * "make -s -jN" in `dir`, with the compiler's temporary files in the workspace, and with nothing
 * of the user's environment that could change the work.
 */
struct invocation make_invocation(const struct workspace *space, const char *dir);
/*
 * Sets up "sh -c COMMAND" in the target, with the user's environment and
 * CONTEST_TARGET, CONTEST_SCRATCH and CONTEST_JOBS. Changes this process's environment.
 */
struct invocation shell_invocation(const struct workspace *space, const char *command);
/* As program_exec(), for a job's run. Its Time starts at the exec. */
int job_exec(const struct workspace *space, const struct invocation *call, struct error *err);
