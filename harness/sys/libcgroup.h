/* Groups of the v1 hierarchies, through libcgroup. Names count from a hierarchy's mount point. */
#pragma once

#include <libcgroup.h>

#include "harness/sys/hierarchy.h"
#include "lib/util/error.h"

#define AUTO_CGROUP __attribute__((cleanup(cgroup_free)))

/* Whether this process can make groups beneath its own there. Free *tree in any case. */
bool libcgroup_find(const char *controller, struct hierarchy *tree);
/* Describes a group, which need not exist. */
struct cgroup *libcgroup_group(const char *name, const char *controller);
int libcgroup_attach(const char *name, const char *controller, pid_t pid, struct error *err);
/* The number in one of a group's files, or UNKNOWN. */
int64_t libcgroup_number(const char *name, const char *controller, const char *file);
