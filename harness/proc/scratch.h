/* A run's private directories. Each has a name that cannot be guessed and that says whose it is. */
#pragma once

#include "harness/proc/janitor.h"

/* With a NULL `janitor` nothing watches it: for a filesystem that goes with the run. */
char *scratch_make(const struct janitor *janitor, const char *parent, struct error *err);
/* The same in TMPDIR, or another place for temporary files. */
char *scratch_make_temporary(const struct janitor *janitor, struct error *err);
/* With its link. */
int scratch_remove(const char *path, struct error *err);
