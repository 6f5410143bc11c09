#include "lib/workload/shell.h"

#include <inttypes.h>
#include <stdlib.h>

struct invocation shell_invocation(const struct workspace *space, const char *command)
{
	struct invocation call = { .dir = space->target };
	AUTO_FREE char *jobs = xprintf("%" PRIu32, space->make_jobs);

	setenv("PWD", space->target, 1);
	setenv("CONTEST_TARGET", space->target, 1);
	setenv("CONTEST_SCRATCH", space->scratch, 1);
	setenv("CONTEST_JOBS", jobs, 1);
	strv_split(&call.args, "/bin/sh -c --", " ");
	strv_add(&call.args, command);
	return call;
}
