/*
 * Getting the sources ready on the host, once, so that every copy on a target is made from a plain
 * tar archive: reducing the job's to the files that it reads, and decompressing tarballs.
 */
#pragma once

#include "harness/plan/plan.h"
#include "harness/proc/janitor.h"
#include "harness/run/progress.h"

struct staging {
	const struct janitor *janitor;
	struct progress *progress;
	char *directory;
	struct strv files;
};

/* Points the plan's sources at the plain copies, which last until staging_close(). */
int staging_open(struct staging *staging, struct plan *plan, struct error *err);
int staging_close(struct staging *staging, struct error *err);

/* These only read, and are for a plan that has not been staged. */
/* Whether the files that the job reads must first be found, since the cache lacks them. */
bool staging_cache_is_cold(const struct plan *plan, const struct setup *job);
/* An estimate of the space for that, which is free again before the first target is made. */
uint64_t staging_cold_bytes(const struct plan *plan, const struct setup *job);
/* Adds what staging_open() would do that takes time. */
void staging_step_names(const struct plan *plan, struct strv *names);
