#include "harness/sample/validity.h"
#include "lib/util/clock.h"
#include "tests/unit/support.h"

static int check_late(int64_t late_ms, int64_t worst_ms, bool limited)
{
	struct sample sample = sample_blank();
	struct error err;
	int result;

	sample.wall_ns = 10 * NS_PER_S;
	sample.disk_late_ns = late_ms == UNKNOWN ? UNKNOWN : late_ms * NS_PER_MS;
	sample.disk_worst_late_ns = worst_ms == UNKNOWN ? UNKNOWN : worst_ms * NS_PER_MS;
	sample.facts.host_limited = limited;
	result = validity_check_lateness(&sample, &err);
	sample_free(&sample);
	return result;
}

static void lateness_over_a_tenth_of_time_is_invalid(void **state)
{
	(void)state;
	assert_int_equal(check_late(UNKNOWN, UNKNOWN, false), 0);
	assert_int_equal(check_late(1000, 1, false), 0);
	assert_int_equal(check_late(1001, 1, false), -1);
}

static void a_model_limited_by_the_host_is_invalid_only_for_one_long_delay(void **state)
{
	(void)state;
	assert_int_equal(check_late(5000, 1000, true), 0);
	assert_int_equal(check_late(5000, 1001, true), -1);
}

static void a_stall_or_a_clock_that_parts_is_invalid(void **state)
{
	const int64_t span = 10 * NS_PER_S;
	struct error err;

	(void)state;
	assert_int_equal(validity_check_guest(NS_PER_S, span, span, &err), 0);
	assert_int_equal(validity_check_guest(2 * NS_PER_S, span, span, &err), -1);
	assert_string_equal(err.text, "the guest stalled: its timers were 2s late in a job of 10s");
	assert_int_equal(validity_check_guest(0, span + NS_PER_S, span, &err), 0);
	assert_int_equal(validity_check_guest(0, span + 2 * NS_PER_S, span, &err), -1);
	assert_int_equal(validity_check_guest(0, span - 2 * NS_PER_S, span, &err), -1);
	assert_int_equal(validity_check_guest(0, NS_PER_MS, 200 * NS_PER_MS, &err), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lateness_over_a_tenth_of_time_is_invalid),
		cmocka_unit_test(a_model_limited_by_the_host_is_invalid_only_for_one_long_delay),
		cmocka_unit_test(a_stall_or_a_clock_that_parts_is_invalid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
