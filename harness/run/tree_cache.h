/*
 * The user's cache of reduced trees: one tar archive for each, named by a digest of all that it
 * depends on. An entry appears whole, by a rename, and a run works from its own copy of it.
 */
#pragma once

#include "harness/plan/plan.h"
#include "harness/proc/janitor.h"

/* The name of the entry for the job's reduced tree, as its source is now; NULL on failure. */
char *tree_cache_key(const struct plan *plan, const struct setup *setup, struct error *err);
bool tree_cache_has(const char *key);
/* Copies the entry to `path`. */
int tree_cache_fetch(const char *key, const char *path, struct error *err);
int tree_cache_store(const char *key, const char *path, const struct janitor *janitor,
		     struct error *err);
