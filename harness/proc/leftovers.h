/* What dead runs have left on the machine: finding it by its names, and removing it. */
#pragma once

#include "lib/util/strv.h"

enum leftover {
	LEFTOVER_TREE = 't',
	LEFTOVER_CGROUP = 'c',
	LEFTOVER_LOOP = 'l', /* its queue settings */
	LEFTOVER_CONTROLLER = 'r', /* see sys/hierarchy.h; the janitor itself may be in it */
	LEFTOVER_SETTINGS = 's', /* a record of the kernel's earlier settings: see sys/undo.h */
};

/* What a search for leftovers has found. Each list has lines for people. */
struct sweep {
	struct strv removed; /* or, in a dry run, to be removed */
	struct strv undone; /* records of settings, which are put back */
	struct strv problems;
	struct strv missing; /* directories that a link names, and that are not there */
	struct strv live; /* a running contest's */
	struct strv unowned; /* named like ours, but not known to be a dead run's */
};

#define AUTO_SWEEP __attribute__((cleanup(sweep_free)))

/* Removes dead runs' cgroups, and their files in the temporary directories and `directories`. */
struct sweep leftovers_sweep(const struct strv *directories, bool dry_run);
void sweep_free(struct sweep *sweep);

/* Adds the directories for temporary files, the best first. Every sweep looks there. */
void leftovers_temporary_directories(struct strv *parents);
/* A run's directory anywhere else is found by a link of the same name in /var/tmp. */
void leftovers_add_link(const char *path, const char *parent);
void leftovers_remove_link(const char *path);

/* Removes a run's private directory, and its link. */
int scratch_remove(const char *path, struct error *err);
int leftover_remove(enum leftover kind, const char *path, struct error *err);
/* Adds the work of dead runs that is still alive, though it has been killed. */
void leftovers_name_orphans(struct strv *names);
