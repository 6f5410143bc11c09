#include "tests/unit/support.h"

#include "harness/stats/disturbance.h"
#include "lib/util/clock.h"

/* Ten seconds on a machine of which `busy` CPUs had work. */
static struct sample sample_on(int64_t cpus, int64_t busy)
{
	struct sample sample = sample_blank();

	sample.wall_ns = 10 * NS_PER_S;
	sample.monitors[MONITOR_CPUS] = cpus;
	sample.monitors[MONITOR_IDLE] = (cpus - busy) * sample.wall_ns;
	return sample;
}

TEST(steal_time_is_spread_over_the_busy_cpus)
{
	struct sample sample = sample_on(2, 1);

	assert_near(disturbance_share(&sample, false), 0, 0);
	sample.monitors[MONITOR_STEAL] = NS_PER_S / 2;
	assert_near(disturbance_share(&sample, false), 0, 0);
	sample.monitors[MONITOR_STEAL] = 4 * NS_PER_S;
	assert_near(disturbance_share(&sample, false), 0.4, 1e-9);
	sample.monitors[MONITOR_IDLE] = 0;
	assert_near(disturbance_share(&sample, false), 0.2, 1e-9);
}

TEST(a_hog_costs_little_where_the_job_never_waits_for_a_cpu)
{
	struct sample sample = sample_on(64, 2);

	sample.monitors[MONITOR_OTHER_PROCESSES] = sample.wall_ns;
	assert_near(disturbance_share(&sample, false), 0.5, 1e-9);
	sample.monitors[MONITOR_CPU_STALL] = 3 * NS_PER_S;
	assert_near(disturbance_share(&sample, false), 0.3, 1e-9);
	sample.monitors[MONITOR_CPU_STALL] = 0;
	assert_near(disturbance_share(&sample, false), 1.0 / 64, 1e-9);
	sample.monitors[MONITOR_JOB_CPU] = NS_PER_S / 100;
	sample.monitors[MONITOR_IO_STALL] = sample.monitors[MONITOR_MEMORY_STALL] = 0;
	assert_near(disturbance_share(&sample, false), 0.001, 1e-9);
}

TEST(an_idle_guest_loses_nothing_to_a_busy_host)
{
	struct sample sample = sample_on(1, 0);

	sample.monitors[MONITOR_OTHER_PROCESSES] = 9 * NS_PER_S;
	sample.monitors[MONITOR_IDLE] -= NS_PER_S;
	assert_near(disturbance_share(&sample, false), 0.1, 1e-9);
}

TEST(counted_events_are_bounded_by_the_stalls_that_were_seen)
{
	struct sample sample = sample_on(2, 2);

	sample.monitors[MONITOR_SWAPPED] = 1;
	sample.job_faults.major = 100;
	assert_near(disturbance_share(&sample, false), 0.1, 1e-9);
	assert_near(disturbance_share(&sample, true), 0, 0);
	sample.monitors[MONITOR_MEMORY_STALL] = NS_PER_S / 10;
	sample.monitors[MONITOR_THROTTLINGS] = 20;
	assert_near(disturbance_share(&sample, false), 0.21, 1e-9);
	sample.monitors[MONITOR_THROTTLINGS] = 2000;
	assert_near(disturbance_share(&sample, false), 1, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steal_time_is_spread_over_the_busy_cpus),
		cmocka_unit_test(a_hog_costs_little_where_the_job_never_waits_for_a_cpu),
		cmocka_unit_test(an_idle_guest_loses_nothing_to_a_busy_host),
		cmocka_unit_test(counted_events_are_bounded_by_the_stalls_that_were_seen),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
