/* Decompressing each tarball once, so that every copy on a target is made from a plain one. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/run/janitor.h"

struct staging {
	char *directory;
	struct strv files;
};

/* Points the plan's sources at the plain copies, which last until staging_close(). */
int staging_open(struct staging *staging, struct plan *plan, const struct janitor *janitor,
		 struct error *err);
int staging_close(struct staging *staging, struct error *err);
