/*
 * The cgroups that limit or weigh the I/O of the job and of each load, for one sample. No other
 * sample has them, since a scheduler may share the disk out by group.
 *
 * On v1, only a workload that asks gets a group. On v2 the controller is on for all the children
 * of a group or for none, so the accounting groups serve, and a mix has one for each load in its.
 */
#pragma once

#include "harness/sys/cgroup.h"
#include "lib/util/strv.h"

struct iolimit {
	enum role role;
	uint64_t max_bytes; /* a second, each way and on each disk; 0 for no limit */
	uint64_t weight; /* 0 for none */
	uint64_t latency_us; /* its target on each disk; 0 for none */
	struct strv disks; /* as MAJOR:MINOR */
	const char *name; /* of its group, from the mount point; or NULL */
	const char *directory;
};

struct iolimits {
	const struct groups *groups;
	struct iolimit *items; /* the job first */
	size_t count;
	bool v1;
	const char *harness_group; /* on v2 */
};

/* Gives the way to limit I/O, such as "cgroup v1"; or NULL, with advice. Touches nothing. */
const char *iolimits_check(struct error *err);
/* Whether the kernel could tell whose dirty pages it writes back, on a filesystem that does. */
bool iolimits_cover_writeback(void);

/* Names the groups of the items that ask for a limit or weight. Touches nothing. */
void iolimits_plan(struct iolimits *limits, const struct groups *groups);
/* Makes the groups and sets the limits. Call iolimits_close() even on failure. */
int iolimits_open(const struct iolimits *limits, struct error *err);
/* Moves a process to the item's I/O group, and to its accounting groups. */
int iolimits_attach(const struct iolimits *limits, size_t index, pid_t pid, struct error *err);
/* Lifts the limits, since a throttled process cannot die. Fails if one was gone already. */
int iolimits_lift(const struct iolimits *limits, struct error *err);
int iolimits_close(struct iolimits *limits, struct error *err);
