/*
 * Where this process sits in a cgroup hierarchy, which libcgroup 2 cannot say for v2, nor for a
 * container that has only its own subtree mounted; and groups of the v1 hierarchies, through it.
 */
#pragma once

#include "harness/sys/proctree.h"
#include "lib/util/strv.h"

/* The paths of a hierarchy are interned, as are those of the groups that contest makes. */
struct hierarchy {
	const char *mount; /* NULL if it is not mounted, and it is then not writable */
	const char *own; /* this process's group, from the mount: "" or "/a/b" */
	const char *directory; /* of that group */
	bool writable; /* this process may make groups there, and move processes to them */
	bool schedules; /* the v1 cpu controller is part of it */
};

/* The v1 hierarchy of `controller`, or the v2 one for NULL. */
struct hierarchy hierarchy_find(const char *controller);
/* The same for v1 alone. It counts as writable only if libcgroup knows it too. */
struct hierarchy hierarchy_find_v1(const char *controller);
/* Adds the path of `file` in this process's group, and in each group above it. */
void hierarchy_list_upwards(const char *controller, const char *file, struct strv *paths);
/* Adds the processes of the group in `directory`. */
void hierarchy_members(const char *directory, struct pids *members);
/* The group that the text of /proc/PID/cgroup names for `controller` (NULL: v2), or NULL. */
char *hierarchy_membership(const char *text, const char *controller);

/* In these functions a group's name is its path from the hierarchy's mount point. */
int v1_group_make(const char *name, const char *controller, struct error *err);
int v1_group_attach(const char *name, const char *controller, pid_t pid, struct error *err);
/* Writes to a file of a group that exists, on v1 or v2. */
int hierarchy_set(const char *name, const char *controller, const char *file, const char *value,
		  struct error *err);
/* The number in one of a group's files, or UNKNOWN. */
int64_t v1_group_number(const char *name, const char *controller, const char *file);

/*
 * A controller of cgroup v2 is switched on for the children of contest's own group, for one sample.
 * Only the root may both hold processes and do that, so contest waits in a group beside them, the
 * harness group. It exists only while a controller is on by contest's doing, and is named for that.
 */
#define DELEGATION_ADVICE \
	"use --guest, or start contest with \"systemd-run %s--scope -p Delegate=yes\""

/* Whether contest could switch the controller on. Touches nothing. */
bool controller_is_available(const char *controller);
/* The path of the controller's harness group, beside the run's `directory`. */
const char *controller_harness_group(const char *directory, const char *controller);
bool controller_is_harness_group(const char *path);
/* Switches the harness group's controller on, unless it is on already. */
int controller_switch_on(const char *harness_group, struct error *err);
/* If the harness group exists, switches its controller off and moves its processes back. */
int controller_switch_off(const char *harness_group, struct error *err);
/* Switches a controller on or off for the children of a group that contest has made. */
int controller_pass_down(const char *directory, const char *controller, bool on, struct error *err);
