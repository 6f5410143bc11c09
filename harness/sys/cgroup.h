/*
 * Two cgroups, beneath this process's own, that count the CPU time of the job and of the load.
 * No controller that shares out CPU or I/O is involved, so they do not change the scheduling.
 */
#pragma once

#include "harness/sys/proctree.h"
#include "lib/util/error.h"

enum accounting {
	ACCOUNTING_PROCESS_TREE, /* no usable cgroup */
	ACCOUNTING_CGROUP_V1,
	ACCOUNTING_CGROUP_V2,
};

enum role {
	ROLE_JOB,
	ROLE_LOAD,
	ROLES,
};

extern const char *const role_names[ROLES];
extern const char *const accounting_names[];

/* Where there are both hierarchies, v1 counts the CPU time, and v2 has the pressure files. */
struct groups {
	enum accounting method;
	const char *name; /* of the parent of the two */
	const char *v1_name; /* that parent, from the hierarchy's mount point */
	const char *v1_directory; /* NULL without v1 groups */
	const char *v2_directory; /* NULL without v2 groups */
};

/* The method that groups_open() would try first. Touches nothing. */
enum accounting accounting_available(void);

/* Says where the groups will be, and touches nothing. */
struct groups groups_plan(const char *unique_name);
/* Makes the groups. Where that fails, the method becomes ACCOUNTING_PROCESS_TREE. */
void groups_open(struct groups *groups);
/* Makes the groups again if someone has removed them. */
void groups_restore(const struct groups *groups);
/* Moves a process to the role's groups. On v2, `v2_leaf` may name a group within the role's. */
int groups_attach(const struct groups *groups, enum role role, const char *v2_leaf, pid_t pid,
		  struct error *err);
int groups_cpu(const struct groups *groups, enum role role, struct cpu_time *cpu,
	       struct error *err);
/* Reads only the role's total CPU time, which is quicker; or UNKNOWN. */
int64_t groups_total_ns(const struct groups *groups, enum role role);
/* The text of the pressure file for "cpu", "io" or "memory"; or NULL. */
char *groups_pressure(const struct groups *groups, enum role role, const char *resource);
/* Adds the role's threads. False where there is no group to tell. */
bool groups_threads(const struct groups *groups, enum role role, struct pids *threads);
int groups_close(struct groups *groups, struct error *err);

/* Kills what is in the groups under `directory` and removes them, if they can be emptied. */
int groups_remove(const char *directory, struct error *err);
