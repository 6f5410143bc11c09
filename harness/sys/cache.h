/*
 * The user's cache directory. Its entries are files and directories of the kinds below.
 * An entry's time is that of its last use, and one that a run has locked is never removed.
 */
#pragma once

#include "lib/util/strv.h"

enum cache_kind {
	CACHE_TREE, /* an archive of the files that a job reads */
	CACHE_SOURCE, /* a directory with a kernel's source and its objects */
	CACHE_KERNEL, /* a directory with a built kernel and its .config */
	CACHE_DURATIONS, /* the one file with the times of earlier runs; it has no digest */
};

#define NO_CACHE_TEXT "neither XDG_CACHE_HOME nor HOME names a directory of yours"

/*
 * contest/ in $XDG_CACHE_HOME or ~/.cache, which need not exist; or NULL. Another user's, as under
 * "sudo -E", is passed over: root must neither leave files there nor run commands from there.
 */
char *cache_directory(void);
/* The path of an entry, interned; NULL without a cache. */
const char *cache_path(enum cache_kind kind, uint64_t digest);
/* Makes the directory `path` if need be, and returns a descriptor that holds its flock(); or -1. */
int cache_lock(const char *path, int operation, struct error *err);
/* Removes the entries that were used longest ago, down to the number that is kept of that kind. */
void cache_trim(enum cache_kind kind);
/* Removes all entries, and the directory if that leaves it empty. Adds their paths to a list. */
int cache_remove(bool dry_run, struct strv *removed, struct strv *in_use, struct error *err);
