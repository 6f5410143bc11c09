/* A process's descendants and their CPU time, from /proc. */
#pragma once

#include <sys/types.h>

#include "lib/util/error.h"

struct cpu_time {
	int64_t total_ns;
	/* The kernel splits the time by sampling, so these two are coarser than the total. */
	int64_t user_ns;
	int64_t system_ns;
};

struct faults {
	int64_t minor;
	int64_t major;
};

/* A process's I/O. All of it is UNKNOWN on a kernel without I/O accounting. */
struct io_bytes {
	int64_t fetched; /* from any device */
	int64_t dirtied; /* in the page cache of any device, or written directly */
	int64_t read_calls; /* through read() and its like, from the cache and from pipes too */
	int64_t write_calls;
};

struct usage_so_far {
	struct cpu_time cpu;
	struct faults faults;
	struct io_bytes io;
};

struct pids {
	pid_t *items;
	size_t count;
};

#define AUTO_PIDS __attribute__((cleanup(pids_free)))

/* Fails unless the ids in /proc are those that this process would signal. */
int proctree_check(struct error *err);

void pids_parse(struct pids *pids, const char *text);
void pids_free(struct pids *pids);
/* Adds every process, in the order of their ids. */
void proctree_all(struct pids *pids);
void proctree_children(pid_t parent, struct pids *children);
/* Adds all that is below `root` to an empty list, parents before their children. */
void proctree_descendants(pid_t root, struct pids *all);
void proctree_own_threads(pid_t pid, struct pids *threads);
/* Adds the threads of all that is below `root`. */
void proctree_threads(pid_t root, struct pids *threads);
bool proctree_is_named(pid_t pid, const char *command);
/* Names a process for a message, as in "1234 (dd, in folio_wait_bit)". */
char *proctree_describe(pid_t pid);
/* The same for several processes, with commas between them; interned. */
const char *proctree_describe_all(const struct pids *pids);
/* Whether one of the threads is in one of the states, such as "RD". */
bool proctree_any_in_state(const struct pids *threads, const char *states);

struct process_stat {
	char state;
	int64_t start_ticks; /* since the boot */
	pid_t parent;
	bool kernel_thread;
	bool exiting;
	int64_t own_ticks[2]; /* user, system */
	int64_t reaped_ticks[2];
	struct faults faults; /* its own and its reaped children's */
};

/* Parses the text of /proc/PID/stat, whose second field may hold any character. */
bool proctree_parse_stat(const char *text, struct process_stat *stat);

bool proctree_stat(pid_t pid, struct process_stat *stat);

/* The CPU time of all the process's threads; or UNKNOWN. */
int64_t proctree_own_cpu_ns(pid_t pid);

/*
 * Adds the usage of all that is below `root`, with that of the children they have reaped.
 * The I/O is set instead, and includes what `root` itself has reaped.
 * Returns false if a process went away meanwhile, in which case its time may have been missed.
 */
bool proctree_add_usage(pid_t root, struct usage_so_far *sum);
