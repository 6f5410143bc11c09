/* What else the monitors saw on the machine during a sample, and what that may have cost. Pure. */
#pragma once

#include "harness/record/sample.h"

enum disturbance {
	DISTURBED_BY_STEAL,
	DISTURBED_BY_PROCESSES,
	DISTURBED_BY_SWAPPING,
	DISTURBED_BY_THROTTLING,
	DISTURBED_BY_WARNING,
	DISTURBED_BY_BUSY_HOST, /* in virtual time */
	DISTURBANCES,
};

/* A set of bits, empty for a failed sample. With `swaps`, the load is meant to cause swapping. */
uint32_t disturbances_of(const struct sample *sample, bool swaps);
void disturbances_named(uint32_t set, struct strv *names);
/* The share of the sample's Time that they could explain, from 0 to 1. */
double disturbance_share(const struct sample *sample, bool swaps);
