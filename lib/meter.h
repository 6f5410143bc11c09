/*
 * What a load has done so far. The meter lies in memory shared with the harness: one process
 * writes it with plain stores, and the harness reads it at any moment without making it wait.
 * The writing functions take NULL, for work that nobody watches.
 */
#pragma once

#include <stdatomic.h>

#include "lib/base.h"

struct meter {
	_Atomic uint64_t position; /* in billionths of a pass, so that one store moves it */
	_Atomic int64_t pass_start_ns[2]; /* indexed by the parity of the pass */
	_Atomic int64_t first_start_ns;
	_Atomic uint64_t read_bytes;
	_Atomic uint64_t written_bytes;
	_Atomic bool announced;
	uint64_t units_done;
	uint64_t units_in_pass;
};

struct meter_reading {
	int64_t at_ns;
	uint64_t position;
	int64_t pass_start_ns;
	int64_t first_start_ns;
	int64_t read_bytes;
	int64_t written_bytes;
};

void meter_start(struct meter *meter);
/* Says how many units of work, in a measure of the load's choice, make this pass. */
void meter_expect(struct meter *meter, uint64_t units);
void meter_advance(struct meter *meter, uint64_t units);
void meter_count_bytes(struct meter *meter, uint64_t read_bytes, uint64_t written_bytes);
void meter_end_pass(struct meter *meter);
/* Says that the load has reached its full strength. */
void meter_announce(struct meter *meter);

struct meter_reading meter_read(const struct meter *meter);
/* Passes between two readings, with the fractions that the load reported. */
double meter_passes(const struct meter_reading *before, const struct meter_reading *after);
/*
 * The same for a load that cannot tell how far a pass is: the fractions come from the mean
 * duration of its finished passes. NaN when those give nothing to go by.
 */
double meter_passes_by_time(const struct meter_reading *before, const struct meter_reading *after);
