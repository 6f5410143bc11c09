/*
 * Where this process sits in a cgroup hierarchy. libcgroup 2 cannot say that for v2, nor for a
 * container that has only its own subtree mounted.
 */
#pragma once

#include "lib/util/base.h"

struct hierarchy {
	char *mount;
	char *own; /* from the mount: "" or "/a/b" */
	bool schedules; /* the v1 cpu controller is part of it */
};

#define AUTO_HIERARCHY __attribute__((cleanup(hierarchy_free)))

/* The v1 hierarchy of `controller`, or the v2 one for NULL. False if none is mounted. */
bool hierarchy_find(const char *controller, struct hierarchy *found);
/* Whether this process may make groups beneath its own, and move processes there. */
bool hierarchy_is_writable(const struct hierarchy *tree);
void hierarchy_free(struct hierarchy *tree);
/* The group that the text of /proc/PID/cgroup names for `controller` (NULL: v2), or NULL. */
char *hierarchy_membership(const char *text, const char *controller);
