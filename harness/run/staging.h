/*
 * Getting kernels and sources ready on the host, once. Every copy on a target is made from a plain
 * tar archive: the job's source is reduced to the files that it reads, and tarballs are
 * decompressed. Reduced trees are cached, each under a digest of all that it depends on.
 */
#pragma once

#include "harness/proc/janitor.h"
#include "harness/run/progress.h"

struct staging {
	const struct janitor *janitor;
	struct progress *progress;
	char *directory;
	size_t file_count; /* in that directory */
	int *kernel_fds; /* they keep the built kernels in the cache */
	size_t kernel_count;
};

/* Builds the guests' kernels, and points the plan's sources at the plain copies. */
int staging_open(struct staging *staging, struct plan *plan, struct error *err);
int staging_close(struct staging *staging, struct error *err);

/* The functions below only read, and take a plan that has not been staged. */
/* The cache's entry for the files that the job reads, if they must first be found; or NULL. */
const char *staging_missing_tree(const struct plan *plan, const struct setup *job);
/* The space for finding those files, which is free again before the first target is made. */
uint64_t staging_scratch_bytes(const struct plan *plan, const struct setup *job);
/* Adds what staging_open() would do that takes time. */
void staging_step_names(const struct plan *plan, struct strv *names);
