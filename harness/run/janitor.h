/*
 * A process that outlives the harness, to remove its directories and cgroups if it is killed.
 * Mounts, loop devices and images need no help: they go with the last process that uses them.
 */
#pragma once

#include <sys/types.h>

#include "lib/error.h"

struct janitor {
	pid_t pid;
	int fd;
};

enum leftover {
	LEFTOVER_TREE = 't',
	LEFTOVER_CGROUP = 'c',
	LEFTOVER_REFUGE = 'r', /* of a memory bound; the janitor itself may be in it */
};

/* Start it before the mount namespace is entered, so that it does not keep the mounts alive. */
int janitor_start(struct janitor *janitor, struct error *err);
/* Only for what contest has made, under a name that nobody else will use. Takes NULLs. */
void janitor_watch(const struct janitor *janitor, enum leftover kind, const char *path);
/* Makes a private directory with an unpredictable name, watched unless `janitor` is NULL. */
char *janitor_make_directory(const struct janitor *janitor, const char *parent, struct error *err);
/* The same in TMPDIR, or another place for temporary files. */
char *janitor_make_temporary(const struct janitor *janitor, struct error *err);
/* Dismisses it. The harness has cleaned up, or said what it could not. */
void janitor_stop(struct janitor *janitor);
