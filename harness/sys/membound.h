/*
 * A memory cgroup that job and load share for one sample. It exists for no other sample, since
 * the memory controller changes how dirty pages are written back.
 */
#pragma once

#include "harness/sys/cgroup.h"

struct membound {
	const char *v1_name; /* from the hierarchy's mount point; NULL on v2 */
	const char *directory; /* NULL: the machine's own memory is the bound */
	const char *harness_group; /* on v2: see hierarchy.h */
	uint64_t bytes;
	int64_t kills_before;
};

/* Whether a bound could be made; if not, the error says how to get one. Touches nothing. */
int membound_check(struct error *err);
/* The groups that a bound may make, for the janitor. Each is NULL where there is none. */
struct membound membound_plan(const struct groups *groups);
/* With `bytes` 0, only counts the machine's OOM kills. Call membound_close() even on failure. */
int membound_open(struct membound *bound, const struct groups *groups, uint64_t bytes,
		  struct error *err);
/* Puts a process under the bound. It must be in its accounting group already. */
int membound_attach(const struct membound *bound, pid_t pid, struct error *err);
/* The OOM kills since membound_open(); UNKNOWN where the kernel does not count them. */
int64_t membound_kills(const struct membound *bound);
/* Fails if someone has lifted the bound since membound_open(). */
int membound_check_held(const struct membound *bound, struct error *err);
int membound_close(struct membound *bound, struct error *err);
