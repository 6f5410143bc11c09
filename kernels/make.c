#include "kernels/make.h"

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
