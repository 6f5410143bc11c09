/* Known answers for the monitors' figures and the timeline. */
#include "tests/unit/support.h"

#include <math.h>

#include "harness/report/columns.h"
#include "harness/sample/probes.h"
#include "harness/sample/timeline.h"
#include "harness/stats/disturbance.h"
#include "harness/stats/figures.h"
#include "harness/sys/activity.h"
#include "harness/sys/blockdev.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"
#include "tests/unit/made_results.h"

TEST(extra_time_splits_into_growth_and_waiting)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_SUMMARY struct summary summary = { 0 };
	const struct cell *cell;
	struct sample *sample;

	add_run(&results, "ext4", "no_load io_load");
	add_sample(&results, 0, 0, 1, 10)->job_cpu.total_ns = 20 * NS_PER_S;
	sample = add_sample(&results, 0, 1, 1, 18);
	sample->job_cpu.total_ns = sample->monitors[MONITOR_JOB_CPU] = 24 * NS_PER_S;
	sample->load_cpu.total_ns = 3 * NS_PER_S;
	sample->monitors[MONITOR_CPUS] = 2;
	sample->monitors[MONITOR_IDLE] = 7 * NS_PER_S;
	sample->monitors[MONITOR_STEAL] = NS_PER_S / 5;
	sample->device_written_bytes = 3000;
	sample->load_written_bytes = 900;
	sample->monitors[MONITOR_JOB_DIRTIED] = 100;
	sample->passes = sample->alone_passes = 9;
	sample->alone_wall_ns = 6 * NS_PER_S;
	summary = summary_of(&results);
	cell = summary.tables.items[0]->cells.items[1];
	assert_near(cell_number(cell, "cpu_growth_s"), 2, 1e-9);
	assert_near(cell_number(cell, "waiting_s"), 6, 1e-9);
	assert_near(cell_number(cell, "neither_cpu_pct"), 10, 1e-9);
	assert_near(cell_number(cell, "write_amplification"), 3, 1e-9);
	assert_near(cell_number(cell, "kept_pct"), 100.0 / 3, 1e-9);
	assert_true(isnan(cell_number(cell, "io_stall_pct")) &&
		    isnan(cell_number(cell, "kernel_threads_pct")));

	assert_int_equal(disturbances_of(sample, false), 0);
	sample->monitors[MONITOR_STEAL] = 2 * NS_PER_S;
	sample->monitors[MONITOR_SWAPPED] = 1;
	assert_int_equal(disturbances_of(sample, true), 1 << DISTURBED_BY_STEAL);
	assert_int_equal(disturbances_of(sample, false),
			 1 << DISTURBED_BY_STEAL | 1 << DISTURBED_BY_SWAPPING);
}

TEST(the_kernels_files_are_read_in_old_and_new_forms)
{
	const struct cpu_activity cpus =
		activity_parse_cpus("cpu  1 2 3 400 100 6 7 50 0 0\ncpu0 1\ncpu1 1\nintr 1");
	const struct device_counters old_disk =
		blockdev_parse_counters("1 0 8 20 3 0 16 30 0 40 50");

	assert_int_equal(cpus.cpus, 2);
	assert_int_equal(cpus.idle_ns, 10 * cpus.steal_ns);
	assert_int_equal(activity_parse_cpus("cpu  1 2 3 4\ncpu0 1 2 3 4").idle_ns, UNKNOWN);
	assert_int_equal(activity_parse_stall_ns("some avg10=0.00 total=12\nfull total=5"), 12000);
	assert_int_equal(activity_parse_stall_ns(NULL), UNKNOWN);
	assert_int_equal(old_disk.wait_ns / old_disk.requests, 12500000);
	assert_int_equal(old_disk.flushes, UNKNOWN);
	assert_int_equal(blockdev_parse_counters("1 0 8 20 3 0 16 30 0 40 50 0 0 0 0 7 9").flushes,
			 7);
}

TEST(a_process_that_ends_counts_once_and_hidden_threads_are_unknown)
{
	struct bystander before[] = { { .pid = 1, .name = "sh" },
				      { .pid = 5, .own_ns = 900 * NS_PER_MS } };
	struct bystander after[] = {
		{ .pid = 1, .name = "sh", .own_ns = NS_PER_MS, .reaped_ns = NS_PER_S }
	};
	const struct bystander_time time = bystanders_between(&(struct bystanders){ before, 2 },
							      &(struct bystanders){ after, 1 });

	assert_int_equal(time.others_ns, 101 * NS_PER_MS);
	assert_int_equal(time.kernel_ns, UNKNOWN);
	assert_int_equal(time.threads.count, 0);
}

TEST(a_timeline_stays_bounded_and_keeps_its_worst_delay)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (int i = 0; i < PROPERTY_CASES / 20; i++) {
		AUTO_FREE struct timeline *timeline = xcalloc(1, sizeof(*timeline));
		const int64_t points = 1 + rng_below(rng, 1000);
		const int64_t worst_at = rng_below(rng, (uint32_t)points);
		struct point point = { 0 };
		int64_t worst = 0;

		for (int64_t k = 0; k < points; k++) {
			point.values[TRACK_TIME]++;
			point.values[TRACK_WORST] = k == worst_at ? 99 : 1;
			timeline_add(timeline, &point);
		}
		point.values[TRACK_TIME]++;
		point.values[TRACK_WORST] = 1;
		timeline_end(timeline, &point);
		assert_in_range(timeline->count, points < 32 ? points : 32, TIMELINE_POINTS);
		for (size_t k = 0; k < timeline->count; k++)
			worst = timeline->points[k].values[TRACK_WORST] > worst ?
					timeline->points[k].values[TRACK_WORST] :
					worst;
		assert_int_equal(worst, 99);
	}
}

TEST(a_probe_that_is_still_stuck_counts)
{
	AUTO_FREE struct probe_log *log = xcalloc(1, sizeof(*log));
	int64_t figures[PROBE_FIGURES];

	log->waiting_since_ns = NS_PER_S;
	probe_figures(log, NS_PER_S + 5, figures);
	assert_int_equal(figures[PROBE_MAXIMUM], UNKNOWN);
	probe_figures(log, 8 * NS_PER_S, figures);
	assert_int_equal(figures[PROBE_MAXIMUM], 7 * NS_PER_S);
}

TEST(threads_count_once_whatever_their_names_and_numbers)
{
	static const struct named_time threads[] = {
		{ "a", 40 }, { "b", 30 }, { "\xc3\xa9", 20 }, { "c", 10 }, { "d", 5 }
	};
	struct sample sample = sample_blank();
	const struct sample *samples[] = { &sample, &sample };

	sample.wall_ns = 100;
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		named_times_add(&sample.threads, threads[i].name, threads[i].ns);
	assert_string_equal(
		figure_top_threads(&(struct cell){ .samples = samples, .sample_count = 2 }),
		"a 40.0, b 30.0, \xc3\xa9 20.0, c 10.0");
	sample_free(&sample);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(extra_time_splits_into_growth_and_waiting),
		cmocka_unit_test(the_kernels_files_are_read_in_old_and_new_forms),
		cmocka_unit_test(a_process_that_ends_counts_once_and_hidden_threads_are_unknown),
		cmocka_unit_test(a_timeline_stays_bounded_and_keeps_its_worst_delay),
		cmocka_unit_test(a_probe_that_is_still_stuck_counts),
		cmocka_unit_test(threads_count_once_whatever_their_names_and_numbers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
