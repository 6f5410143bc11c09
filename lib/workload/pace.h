/*
 * A cap on the rate of work, for several processes together. It lies in memory that they share.
 * Each piece of work is given the next free span of time, and its process sleeps to the end of
 * that.
 */
#pragma once

#include <stdatomic.h>

#include "lib/util/base.h"
#include "lib/util/clock.h"

/* Time lost beyond this is not made up for. It covers late timers and a disk's usual waits. */
#define PACE_SLACK_NS (100 * NS_PER_MS)
/* A page, so that direct I/O can be paced too. */
#define PACE_SMALLEST_STEP_BYTES 4096
/* For each worker. Below it, single steps would be more than 5% of a few seconds' work. */
#define PACE_LEAST_BYTES_PER_S (UINT64_C(16) * PACE_SMALLEST_STEP_BYTES)

enum rate_unit {
	RATE_NONE, /* the load cannot be capped */
	RATE_BYTES,
	RATE_OPERATIONS,
};

struct pace {
	enum rate_unit unit;
	uint64_t per_s;
	uint64_t workers;
	_Atomic int64_t booked_until_ns; /* 0 before the first work */
};

/* Sleeps until the monotonic clock shows that time. */
void sleep_until_ns(int64_t due_ns);
/* Books work that was finished at `at_ns`, and returns the time at which more may start. */
int64_t pace_book(struct pace *pace, uint64_t amount, int64_t at_ns);
/* The most that one call may move, so that the rate is even. */
size_t pace_step_bytes(const struct pace *pace);
