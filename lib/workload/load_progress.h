/*
 * What a load has done so far. The progress counter lies in memory shared with the harness: one
 * process writes it with plain stores, and the harness reads it at any moment without making it
 * wait. The writing functions take NULL, for work that nobody watches.
 */
#pragma once

#include <stdatomic.h>

#include "lib/util/base.h"
#include "lib/util/clock.h"

/* Time lost beyond this is not made up for. It covers late timers and a disk's usual waits. */
#define PACE_SLACK_NS (100 * NS_PER_MS)
/* A step is at least a page, so that direct I/O can be paced too. */
#define PACE_SMALLEST_STEP_BYTES 4096
/* The least cap for each worker. Below it, one step is over 5% of a few seconds' work. */
#define PACE_LEAST_BYTES_PER_S (UINT64_C(16) * PACE_SMALLEST_STEP_BYTES)

enum rate_unit {
	RATE_NONE, /* the load cannot be capped */
	RATE_BYTES,
	RATE_OPERATIONS,
};

/*
 * A cap on the rate of work, for several processes together, in memory that they share. Each piece
 * of work is given the next free span of time, and its process sleeps to the end of that.
 */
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

enum latency_kind {
	LATENCY_READ,
	LATENCY_WRITE,
	LATENCY_SYNC,
	LATENCIES,
};

struct latency {
	int64_t count;
	int64_t mean_ns;
	int64_t median_ns;
	int64_t p99_ns;
	int64_t worst_ns;
};

/* What one worker did during the job. */
struct load_account {
	double passes;
	int64_t read_bytes;
	int64_t written_bytes;
	int64_t operations;
	struct latency latencies[LATENCIES];
};

struct load_progress {
	_Atomic uint64_t position; /* in billionths of a pass, so that one store moves it */
	_Atomic int64_t pass_start_ns[2]; /* indexed by the parity of the pass */
	_Atomic int64_t first_start_ns;
	_Atomic uint64_t read_bytes;
	_Atomic uint64_t written_bytes;
	_Atomic uint64_t operations;
	_Atomic uint64_t paced; /* what it has booked with its cap */
	_Atomic bool announced;
	_Atomic bool accounted;
	struct load_account account;
	struct pace *pace; /* its cap, or NULL */
	uint64_t units_done;
	uint64_t units_in_pass;
};

struct load_progress_reading {
	int64_t at_ns;
	uint64_t position;
	int64_t pass_start_ns;
	int64_t first_start_ns;
	int64_t read_bytes;
	int64_t written_bytes;
	int64_t operations;
	int64_t paced;
};

void load_progress_start(struct load_progress *progress);
/* Says how many units of work, in a measure of the load's choice, make this pass. */
void load_progress_expect(struct load_progress *progress, uint64_t units);
void load_progress_advance(struct load_progress *progress, uint64_t units);
/* Counts one operation that has handled so many bytes, and sleeps as long as a cap demands. */
void load_progress_count_operation(struct load_progress *progress, uint64_t bytes);
/* The same for a read or write, whose bytes are counted too. */
void load_progress_count_bytes(struct load_progress *progress, uint64_t read_bytes,
			       uint64_t written_bytes);
/* `size`, or less if a cap wants smaller calls. */
size_t load_progress_step(const struct load_progress *progress, size_t size);
void load_progress_end_pass(struct load_progress *progress);
/* Says that the load has reached its full strength. */
void load_progress_announce(struct load_progress *progress);
void load_progress_give_account(struct load_progress *progress, const struct load_account *account);

struct load_progress_reading load_progress_read(const struct load_progress *progress);
/* Passes between two readings, with the fractions that the load reported. */
double load_progress_passes(const struct load_progress_reading *before,
			    const struct load_progress_reading *after);
/*
 * The same for a load that cannot tell how far a pass is: the fractions come from the mean
 * duration of its finished passes. NaN when those give nothing to go by.
 */
double load_progress_passes_by_time(const struct load_progress_reading *before,
				    const struct load_progress_reading *after);
