/*
 * The requests at a modelled drive: which one it serves next, and when each is done. It has no
 * clock. Its user tells it the time, which must never go back, and asks when to call again.
 */
#pragma once

#include "harness/disk/timing.h"

/* A drive that has a model, and all else zero, is idle and has empty caches. */
struct drive {
	const struct disk_model *model;
	struct disk_state state;
	int64_t choice_ns; /* when it next looks at the waiting requests */
	GQueue waiting; /* in the order of their arrival */
	GQueue started; /* in the order of their done_ns */
};

/* The drive holds the request until drive_take_done() returns it. */
void drive_submit(struct drive *drive, struct drive_request *request);
/* Returns a request that is done by this time, the earliest first; or NULL. */
struct drive_request *drive_take_done(struct drive *drive, int64_t now_ns);
/* When a request will next start or be done; NO_DEADLINE if it holds none. */
int64_t drive_next_ns(const struct drive *drive);
