#include "lib/meter.h"

#include <math.h>

#include "lib/clock.h"

#define ONE_PASS UINT64_C(1000000000)

/* There is one writer, so no update needs a locked instruction. */
#define PEEK(field) atomic_load_explicit(&(field), memory_order_acquire)
#define PUBLISH(field, value) atomic_store_explicit(&(field), value, memory_order_release)

static uint64_t whole_passes(uint64_t position)
{
	return position / ONE_PASS;
}

void meter_start(struct meter *meter)
{
	const int64_t now = now_ns();

	PUBLISH(meter->first_start_ns, now);
	PUBLISH(meter->pass_start_ns[0], now);
}

void meter_expect(struct meter *meter, uint64_t units)
{
	if (meter)
		meter->units_in_pass = units;
}

void meter_advance(struct meter *meter, uint64_t units)
{
	double share;

	if (!meter || !meter->units_in_pass)
		return;
	meter->units_done += units;
	share = fmin((double)meter->units_done / (double)meter->units_in_pass, 1);
	PUBLISH(meter->position, whole_passes(PEEK(meter->position)) * ONE_PASS +
					 (uint64_t)(share * (double)(ONE_PASS - 1)));
}

void meter_count_bytes(struct meter *meter, uint64_t read_bytes, uint64_t written_bytes)
{
	if (!meter)
		return;
	PUBLISH(meter->read_bytes, PEEK(meter->read_bytes) + read_bytes);
	PUBLISH(meter->written_bytes, PEEK(meter->written_bytes) + written_bytes);
}

void meter_end_pass(struct meter *meter)
{
	const uint64_t passes = whole_passes(PEEK(meter->position)) + 1;

	meter->units_done = 0;
	PUBLISH(meter->pass_start_ns[passes % 2], now_ns());
	PUBLISH(meter->position, passes * ONE_PASS);
}

void meter_announce(struct meter *meter)
{
	PUBLISH(meter->announced, true);
}

struct meter_reading meter_read(const struct meter *meter)
{
	struct meter_reading reading;

	do {
		reading.position = PEEK(meter->position);
		reading.pass_start_ns =
			PEEK(meter->pass_start_ns[whole_passes(reading.position) % 2]);
	} while (whole_passes(PEEK(meter->position)) != whole_passes(reading.position));
	reading.first_start_ns = PEEK(meter->first_start_ns);
	reading.read_bytes = (int64_t)PEEK(meter->read_bytes);
	reading.written_bytes = (int64_t)PEEK(meter->written_bytes);
	reading.at_ns = now_ns();
	return reading;
}

double meter_passes(const struct meter_reading *before, const struct meter_reading *after)
{
	return (double)(after->position - before->position) / (double)ONE_PASS;
}

static double share_by_time(const struct meter_reading *reading, double pass_ns)
{
	if (!reading->pass_start_ns)
		return 0;
	return fmin((double)(reading->at_ns - reading->pass_start_ns) / pass_ns, 1);
}

double meter_passes_by_time(const struct meter_reading *before, const struct meter_reading *after)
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
