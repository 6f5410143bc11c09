/*
 * Virtual time for User-Mode Linux, as the preloaded library keeps it.
 *
 * The clock counts the CPU time of the guest's kernel and processes, divided by the CPU's speed.
 * When the guest is idle, it jumps to the next timer or disk event. It stands still while a disk's
 * server works, and from a question on the serial line until the host has answered.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* This variable of the engine's environment holds the descriptor of a struct shared_clock. */
#define CLOCK_VARIABLE "CONTEST_CLOCK"
/* The kernel's sched_clock() must have room for a jump of this size. */
#define JUMP_BYTES 12
/* On the serial line, this ends a message of the guest's that waits for an answer. */
#define QUESTION_END '\r'

struct shared_clock {
	/* The host sets these. */
	double cpu_speed; /* 0 for real time */
	int32_t port_fd;
	uint64_t sched_clock_address; /* of the kernel's function; 0 until it is known */

	/* The library sets these, as of the guest's last question. */
	int64_t busy_ns; /* the part of the guest's time that was not skipped */
	int64_t jumps;
	int64_t processes_ns; /* the host's CPU time that the guest's processes have used */
	double counts_per_ns; /* of the time-stamp counter */
	uint32_t disk_count;
	bool sched_clock_replaced;
};

/* The CPU's time-stamp counter, which programs may read in place of the kernel's clock. */
static inline uint64_t counter_read(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0; /* User-Mode Linux does not run here */
#endif
}

/* The functions below are for uml_preload.c. */
#pragma GCC visibility push(hidden)
bool clock_is_virtual(void);
/* Handles any SIGALRM: serves the disks, and says whether the guest's own timer is due. */
bool clock_ring(bool by_host);
/* Jumps to the next event; false if there is none. All signals must be blocked. */
bool clock_skip(void);
#pragma GCC visibility pop
