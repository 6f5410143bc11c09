/* Where a thread is blocked in the kernel, from /proc. */
#pragma once

#include <sys/types.h>

#include "lib/util/base.h"

/* Where a blocked thread's functions come from, the best source first. */
enum wait_source {
	WAITS_NOT_SAMPLED,
	WAITS_FROM_STACK,
	WAITS_FROM_WCHAN, /* the innermost function, and perhaps the system call */
	WAITS_FROM_STATE, /* no function, but perhaps the system call */
};

#define FOLDED_STACK_BYTES 1024

enum thread_file {
	THREAD_STAT,
	THREAD_STACK,
	THREAD_WCHAN,
	THREAD_SYSCALL,
	THREAD_FILES,
};

/* A thread's files stay open: in User-Mode Linux, an open costs three times as much as a read. */
struct thread_files {
	pid_t id;
	int fds[THREAD_FILES];
};

/* The best source that this kernel gives this process. */
enum wait_source stacks_source(void);
struct thread_files stacks_thread(pid_t id);
/*
 * Returns the thread's state, such as 'R' or 'D', or 0 if it has gone. For one that is blocked,
 * `folded` gets the functions, outermost first with ';' between them; or "" if they are unknown.
 */
char stacks_read(struct thread_files *thread, enum wait_source source,
		 char folded[FOLDED_STACK_BYTES]);
void stacks_close(struct thread_files *thread);
