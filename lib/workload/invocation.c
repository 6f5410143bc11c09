#include "lib/workload/invocation.h"

#include <inttypes.h>
#include <stdlib.h>

struct invocation make_invocation(const struct workspace *space, const char *dir)
{
	static const char *const inherited[] = { "PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH" };
	struct invocation call = { .dir = dir };

	/* An allow-list: an inherited MAKEFLAGS alone could force -j1 or a dry run. */
	for (size_t i = 0; i < COUNT_OF(inherited); i++) {
		const char *value = getenv(inherited[i]);

		if (value)
			strv_addf(&call.env, "%s=%s", inherited[i], value);
	}
	if (!getenv("PATH"))
		strv_add(&call.env, "PATH=/usr/local/bin:/usr/bin:/bin");
	strv_split(&call.env, "LC_ALL=C TZ=UTC CCACHE_DISABLE=1 DISTCC_HOSTS=localhost", " ");
	strv_addf(&call.env, "TMPDIR=%s", space->scratch);

	strv_split(&call.args, "make -s", " ");
	strv_addf(&call.args, "-j%" PRIu32, space->make_jobs);
	return call;
}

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
