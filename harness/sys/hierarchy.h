/*
 * Where this process sits in a cgroup hierarchy, which libcgroup 2 cannot say for v2, nor for a
 * container that has only its own subtree mounted; and groups of the v1 hierarchies, through it.
 */
#pragma once

#include "harness/sys/proctree.h"
#include "lib/util/strv.h"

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
/* Finds a writable v1 hierarchy that libcgroup knows too. Free *tree in any case. */
bool hierarchy_find_v1(const char *controller, struct hierarchy *tree);
void hierarchy_free(struct hierarchy *tree);
/* Adds the path of `file` in this process's group, and in each group above it. */
void hierarchy_list_upwards(const char *controller, const char *file, struct strv *paths);
/* Adds the processes of the group in `directory`. */
void hierarchy_members(const char *directory, struct pids *members);
/* Writes to a file of the group in `directory`, without libcgroup. */
int hierarchy_write(const char *directory, const char *file, struct error *err, const char *format,
		    ...) PRINTF_LIKE(4, 5);
/* The group that the text of /proc/PID/cgroup names for `controller` (NULL: v2), or NULL. */
char *hierarchy_membership(const char *text, const char *controller);

/* These names count from a hierarchy's mount point. */
int v1_group_make(const char *name, const char *controller, struct error *err);
int v1_group_attach(const char *name, const char *controller, pid_t pid, struct error *err);
/* Writes to a file of a group that exists, on v1 or v2. */
int hierarchy_set(const char *name, const char *controller, const char *file, const char *value,
		  struct error *err);
/* The number in one of a group's files, or UNKNOWN. */
int64_t v1_group_number(const char *name, const char *controller, const char *file);
