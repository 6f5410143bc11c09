#include "lib/workload/load_progress.h"

#include <errno.h>

#define STEPS_PER_S 100
#define ONE_PASS UINT64_C(1000000000)
/* Shorter sleeps are saved up, since each would cost more CPU time than the work before it. */
#define SHORTEST_SLEEP_NS NS_PER_MS

/* There is one writer, so no update needs a locked instruction. */
#define PEEK(field) atomic_load_explicit(&(field), memory_order_acquire)
#define PUBLISH(field, value) atomic_store_explicit(&(field), value, memory_order_release)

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

static uint64_t whole_passes(uint64_t position)
{
	return position / ONE_PASS;
}

void load_progress_start(struct load_progress *progress)
{
	const int64_t now = now_ns();

	PUBLISH(progress->first_start_ns, now);
	PUBLISH(progress->pass_start_ns[0], now);
}

void load_progress_expect(struct load_progress *progress, uint64_t units)
{
	if (progress)
		progress->units_in_pass = units;
}

void load_progress_advance(struct load_progress *progress, uint64_t units)
{
	double share;

	if (!progress || !progress->units_in_pass)
		return;
	progress->units_done += units;
	share = fmin((double)progress->units_done / (double)progress->units_in_pass, 1);
	PUBLISH(progress->position, whole_passes(PEEK(progress->position)) * ONE_PASS +
					    (uint64_t)(share * (double)(ONE_PASS - 1)));
}

void load_progress_count_operation(struct load_progress *progress, uint64_t bytes)
{
	uint64_t amount;
	int64_t at_ns;
	int64_t until_ns;

	if (!progress)
		return;
	PUBLISH(progress->operations, PEEK(progress->operations) + 1);
	if (!progress->pace)
		return;
	amount = progress->pace->unit == RATE_BYTES ? bytes : 1;
	PUBLISH(progress->paced, PEEK(progress->paced) + amount);
	at_ns = now_ns();
	until_ns = pace_book(progress->pace, amount, at_ns);
	if (until_ns - at_ns >= SHORTEST_SLEEP_NS)
		sleep_ns(until_ns - at_ns);
}

void load_progress_count_bytes(struct load_progress *progress, uint64_t read_bytes,
			       uint64_t written_bytes)
{
	if (!progress)
		return;
	PUBLISH(progress->read_bytes, PEEK(progress->read_bytes) + read_bytes);
	PUBLISH(progress->written_bytes, PEEK(progress->written_bytes) + written_bytes);
	load_progress_count_operation(progress, read_bytes + written_bytes);
}

size_t load_progress_step(const struct load_progress *progress, size_t size)
{
	return progress && progress->pace ? (size_t)min_u64(size, pace_step_bytes(progress->pace)) :
					    size;
}

void load_progress_end_pass(struct load_progress *progress)
{
	const uint64_t passes = whole_passes(PEEK(progress->position)) + 1;

	progress->units_done = 0;
	PUBLISH(progress->pass_start_ns[passes % 2], now_ns());
	PUBLISH(progress->position, passes * ONE_PASS);
}

void load_progress_announce(struct load_progress *progress)
{
	PUBLISH(progress->announced, true);
}

void load_progress_give_account(struct load_progress *progress, const struct load_account *account)
{
	progress->account = *account;
	PUBLISH(progress->accounted, true);
}

struct load_progress_reading load_progress_read(const struct load_progress *progress)
{
	struct load_progress_reading reading;

	do {
		reading.position = PEEK(progress->position);
		reading.pass_start_ns =
			PEEK(progress->pass_start_ns[whole_passes(reading.position) % 2]);
	} while (whole_passes(PEEK(progress->position)) != whole_passes(reading.position));
	reading.first_start_ns = PEEK(progress->first_start_ns);
	reading.read_bytes = (int64_t)PEEK(progress->read_bytes);
	reading.written_bytes = (int64_t)PEEK(progress->written_bytes);
	reading.operations = (int64_t)PEEK(progress->operations);
	reading.paced = (int64_t)PEEK(progress->paced);
	reading.at_ns = now_ns();
	return reading;
}

double load_progress_passes(const struct load_progress_reading *before,
			    const struct load_progress_reading *after)
{
	return (double)(after->position - before->position) / (double)ONE_PASS;
}

static double share_by_time(const struct load_progress_reading *reading, double pass_ns)
{
	if (!reading->pass_start_ns)
		return 0;
	return fmin((double)(reading->at_ns - reading->pass_start_ns) / pass_ns, 1);
}

double load_progress_passes_by_time(const struct load_progress_reading *before,
				    const struct load_progress_reading *after)
{
	const uint64_t finished = whole_passes(after->position);
	const uint64_t between = finished - whole_passes(before->position);
	double pass_ns;

	if (!finished)
		return NAN;
	pass_ns = (double)(after->pass_start_ns - after->first_start_ns) / (double)finished;
	/* One pass spans both readings and is overdue, so earlier passes say nothing about it. */
	if (!between && share_by_time(after, pass_ns) >= 1)
		return NAN;
	return (double)between + share_by_time(after, pass_ns) - share_by_time(before, pass_ns);
}
