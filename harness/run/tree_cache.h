/*
 * The user's cache of reduced trees: one tar archive for each, named by a digest of all that it
 * depends on. An entry appears whole, by a rename, and a run works from its own copy of it.
 */
#pragma once

#include "harness/plan/plan.h"
#include "harness/proc/janitor.h"

/*
 * contest/ in $XDG_CACHE_HOME or ~/.cache, which need not exist; or NULL. Another user's, as under
 * "sudo -E", is passed over: root must neither leave files there nor run commands from there.
 */
char *tree_cache_directory(void);
/* The name of the entry for the job's reduced tree, as its source is now; NULL on failure. */
char *tree_cache_key(const struct plan *plan, const struct setup *setup, struct error *err);
bool tree_cache_has(const char *key);
/* Copies the entry to `path`. */
int tree_cache_fetch(const char *key, const char *path, struct error *err);
int tree_cache_store(const char *key, const char *path, const struct janitor *janitor,
		     struct error *err);
/* Removes the entries, and the directory if that leaves it empty. Adds their paths. */
int tree_cache_remove(bool dry_run, struct strv *removed, struct error *err);

/* The times of earlier runs lie beside the trees. */
#define DURATION_CACHE_NAME "durations.json"
