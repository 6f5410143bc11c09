/*
 * A process that outlives the harness, to clean up if that is killed. Mounts, loop devices and
 * images need no help: they go with the last process that uses them.
 */
#pragma once

#include <sys/types.h>

#include "harness/proc/leftovers.h"

struct janitor {
	pid_t pid;
	int fd;
};

/* Start it before the mount namespace is entered, so that it does not keep the mounts alive. */
int janitor_start(struct janitor *janitor, struct error *err);
/* Watch only what contest makes, under a name that nobody else will use. Both take NULLs. */
void janitor_watch(const struct janitor *janitor, enum leftover kind, const char *path);
void janitor_forget(const struct janitor *janitor, const char *path);
/* Call this before a filesystem is made on the user's device, or erased from it. */
void janitor_change_device(const struct janitor *janitor, const char *path);
/* Call this once the filesystem is made; and with NULL, once the run is done with the device. */
void janitor_watch_device(const struct janitor *janitor, const char *path);
/* Ends the janitor, once the harness has cleaned up or said what it could not. */
void janitor_stop(struct janitor *janitor);
/* Leaves the janitor to finish the clean-up that the harness could not wait for. */
void janitor_hand_over(struct janitor *janitor);

/*
 * Makes a private directory, with a name that cannot be guessed and that says whose it is. With a
 * NULL `janitor` nothing watches it, which suits a filesystem that goes with the run.
 */
char *scratch_make(const struct janitor *janitor, const char *parent, struct error *err);
/* The same in TMPDIR, or another place for temporary files. */
char *scratch_make_temporary(const struct janitor *janitor, struct error *err);
