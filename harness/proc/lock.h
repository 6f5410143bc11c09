/*
 * Runs of contest on one machine take turns, in the order in which they ask.
 *
 * A ticket for the queue is a read lock on one byte of the directory /sys, and the lowest has the
 * turn. Every user may lock it, no file is made or written, and a lock goes when its run dies.
 * The lock's name only chooses the range of bytes. A run that wants the turn alone also locks the
 * same ticket in the next range, and a run that can share the turn waits only for those.
 */
#pragma once

#include "lib/util/error.h"

#define LOCK_VARIABLE "CONTEST_LOCK"
#define LOCK_WAIT_VARIABLE "CONTEST_LOCK_WAIT"

struct lock {
	int64_t start; /* of the range; this byte is held by runs that have given up waiting */
	int64_t ticket; /* 0 before the first request */
	int64_t patience_ns;
	int fd;
	bool shared; /* set by the caller: its next turns may be those of other such runs too */
	bool nested; /* this run is part of another's work, which has the turn */
	bool gave_up; /* it waits no more until those before it have gone */
};

#define NO_LOCK ((struct lock){ .fd = -1 })

int lock_open(struct lock *lock, struct error *err);
/* Gives up the turn and joins the end of the queue. Returns false if it must wait. */
bool lock_request(struct lock *lock);
/* How long lock_await() would wait, in a run that must end by then. */
int64_t lock_patience_ns(const struct lock *lock, int64_t run_end_ns);
/* Waits for the turn, and sets gave_up if it does not come. Fails only on a signal. */
int lock_await(struct lock *lock, int64_t run_end_ns, struct error *err);
/* Whether another run may be at work now. */
bool lock_is_crowded(const struct lock *lock);
/* Whether a run that must have the turn alone waits behind this one. */
bool lock_is_wanted(const struct lock *lock);
/*
 * Opens a lock on a setting of the machine, named by its path, and takes the turn. CONTEST_LOCK has
 * no say in it, and it fails where another lock would give up. Close it even on failure.
 */
int lock_setting(struct lock *lock, const char *path, int64_t run_end_ns, struct error *err);
void lock_close(struct lock *lock);
