#include "lib/workload/pace.h"

#include <errno.h>

#define STEPS_PER_S 100

void sleep_until_ns(int64_t due_ns)
{
	const struct timespec due = ns_timespec(due_ns);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
		continue;
}

int64_t pace_book(struct pace *pace, uint64_t amount, int64_t at_ns)
{
	const int64_t cost_ns = llround((double)amount * (double)NS_PER_S / (double)pace->per_s);
	int64_t booked_ns = pace->booked_until_ns;
	int64_t until_ns;

	do
		until_ns =
			(booked_ns ? max_i64(booked_ns, at_ns - PACE_SLACK_NS) : at_ns) + cost_ns;
	while (!atomic_compare_exchange_weak(&pace->booked_until_ns, &booked_ns, until_ns));
	return until_ns;
}

size_t pace_step_bytes(const struct pace *pace)
{
	const uint64_t pages = pace->per_s / STEPS_PER_S / pace->workers / PACE_SMALLEST_STEP_BYTES;

	return (size_t)min_u64(max_u64(pages, 1) * PACE_SMALLEST_STEP_BYTES, SIZE_MAX);
}
