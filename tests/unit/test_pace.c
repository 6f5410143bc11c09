/* Caps on a load's rate, against a clock that the test moves. */
#include "tests/unit/support.h"

#include "harness/record/load_part.h"
#include "lib/util/random.h"
#include "lib/util/units.h"

#define SECONDS 20
#define MOST_WORKERS 64
#define TICKS_PER_S ((size_t)10)
#define TICK_NS (NS_PER_S / (int64_t)TICKS_PER_S)
#define WINDOW_TICKS (3 * TICKS_PER_S)
#define START_NS (1000 * NS_PER_S)

struct simulation {
	uint64_t rate;
	uint64_t workers;
	int64_t step_ns; /* that one call takes */
	uint32_t most_late_ns; /* that a sleep lasts too long */
	int64_t stall_from_ns; /* every call that starts from here ends at the next */
	int64_t stall_to_ns;
	uint64_t moved[SECONDS * TICKS_PER_S];
};

static int64_t end_of_call(const struct simulation *run, int64_t start_ns)
{
	const bool stalled = start_ns >= run->stall_from_ns && start_ns < run->stall_to_ns;

	return (stalled ? run->stall_to_ns : start_ns) + run->step_ns;
}

static void simulate(struct simulation *run)
{
	struct pace pace = { .unit = RATE_BYTES, .per_s = run->rate, .workers = run->workers };
	const uint64_t step = min_u64(pace_step_bytes(&pace), NOISE_BYTES);
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	int64_t ends_ns[MOST_WORKERS] = { 0 };

	for (;;) {
		int64_t *next = ends_ns;
		int64_t wake_ns;

		for (size_t i = 0; i < run->workers; i++)
			next = ends_ns[i] < *next ? &ends_ns[i] : next;
		if (*next >= SECONDS * NS_PER_S)
			return;
		run->moved[*next / TICK_NS] += step;
		wake_ns = pace_book(&pace, step, START_NS + *next) - START_NS;
		if (wake_ns > *next)
			*next = wake_ns + rng_below(rng, run->most_late_ns + 1);
		*next = end_of_call(run, *next);
	}
}

static double share_of_cap(const struct simulation *run, size_t first_tick)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < WINDOW_TICKS; i++)
		bytes += run->moved[first_tick + i];
	return (double)bytes / (double)run->rate * TICKS_PER_S / WINDOW_TICKS;
}

static void assert_holds_from(const struct simulation *run, size_t first_tick)
{
	for (size_t i = first_tick; i + WINDOW_TICKS <= COUNT_OF(run->moved); i++)
		assert_near(share_of_cap(run, i), 1, 0.05);
}

TEST(a_cap_holds_for_all_workers_together_over_any_three_seconds)
{
	static const uint64_t rates[] = { PACE_LEAST_BYTES_PER_S, 100000, 5 * MIB, 20 * MIB };
	static const uint64_t workers[] = { 1, 3, MOST_WORKERS };

	for (size_t i = 0; i < COUNT_OF(rates) * COUNT_OF(workers); i++) {
		struct simulation run = { .workers = workers[i % COUNT_OF(workers)],
					  .step_ns = 50 * NS_PER_US,
					  .most_late_ns = 10 * NS_PER_MS };

		run.rate =
			max_u64(rates[i / COUNT_OF(workers)], run.workers * PACE_LEAST_BYTES_PER_S);
		simulate(&run);
		assert_holds_from(&run, 0);
	}
}

TEST(a_stall_is_not_made_up_for)
{
	struct simulation run = { 5 * MIB, 4, 50 * NS_PER_US, .stall_from_ns = 4 * NS_PER_S,
				  .stall_to_ns = 9 * NS_PER_S };

	simulate(&run);
	assert_near(share_of_cap(&run, 5 * TICKS_PER_S), 0, 0.001);
	assert_holds_from(&run, 9 * TICKS_PER_S);
}

TEST(a_load_that_is_slower_than_its_cap_never_sleeps)
{
	struct pace pace = { .unit = RATE_OPERATIONS, .per_s = 100, .workers = 1 };

	assert_int_equal(pace_book(&pace, 1, START_NS), START_NS + 10 * NS_PER_MS);
	for (int64_t at_ns = START_NS + 25 * NS_PER_MS; at_ns < START_NS + NS_PER_S;
	     at_ns += 15 * NS_PER_MS)
		assert_true(pace_book(&pace, 1, at_ns) <= at_ns);
}

TEST(the_share_of_a_cap_is_unknown_without_one)
{
	struct part_progress part = { .cap = 1000, .cap_used = 1500 };

	assert_near(part_cap_share(&part, 2 * NS_PER_S), 0.75, 1e-9);
	part.cap = UNKNOWN;
	assert_true(isnan(part_cap_share(&part, 2 * NS_PER_S)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cap_holds_for_all_workers_together_over_any_three_seconds),
		cmocka_unit_test(a_stall_is_not_made_up_for),
		cmocka_unit_test(a_load_that_is_slower_than_its_cap_never_sleeps),
		cmocka_unit_test(the_share_of_a_cap_is_unknown_without_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
