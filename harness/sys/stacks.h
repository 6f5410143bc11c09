/* Where a thread is blocked in the kernel, from /proc. */
#pragma once

#include <sys/types.h>

#include "lib/util/base.h"

/* The best first. */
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

/* Its files stay open: in User-Mode Linux, to open one costs three times as much as to read it. */
struct thread_files {
	pid_t id;
	int fds[THREAD_FILES];
};

/* What this process can learn from this kernel. */
enum wait_source stacks_source(void);
struct thread_files stacks_thread(pid_t id);
/*
 * Returns the thread's state, such as 'R' or 'D', or 0 if it has gone. For one that is blocked,
 * `folded` gets the functions, outermost first with ';' between them; or "" if they are unknown.
 */
char stacks_read(struct thread_files *thread, enum wait_source source,
		 char folded[FOLDED_STACK_BYTES]);
void stacks_close(struct thread_files *thread);
