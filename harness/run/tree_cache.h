/*
 * The user's cache of reduced trees: one tar archive for each, named by a digest of all that it
 * depends on. An entry appears whole, by a rename, and a run works from its own copy of it.
 */
#pragma once

#include "harness/plan/plan.h"
#include "harness/proc/janitor.h"

/* The path for the job's reduced tree, as its source is now; "" without a cache, NULL on failure.
 */
const char *tree_cache_entry(const struct plan *plan, const struct setup *setup, struct error *err);
/* These copy the entry to `path`, and from it. */
int tree_cache_fetch(const char *entry, const char *path, struct error *err);
int tree_cache_store(const char *entry, const char *path, const struct janitor *janitor,
		     struct error *err);
