/* Known answers for intervals, outliers, monitors' figures and the timeline. */
#include "tests/unit/support.h"

#include <math.h>

#include "harness/sample/probes.h"
#include "harness/sample/timeline.h"
#include "harness/stats/causes.h"
#include "harness/stats/disturbance.h"
#include "harness/stats/stopping.h"
#include "harness/sys/activity.h"
#include "harness/sys/blockdev.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"

#define MOST 8

struct runs {
	struct sample samples[MOST];
	const struct sample *pointers[MOST];
};

/* One sample in each round, with a time of 0 for none. */
static struct series series_from(struct runs *runs, const double *seconds, size_t rounds)
{
	size_t count = 0;

	for (size_t i = 0; i < rounds; i++) {
		if (seconds[i] == 0)
			continue;
		runs->samples[count] = sample_blank();
		runs->samples[count].round = (int64_t)i + 1;
		runs->samples[count].wall_ns = llround(seconds[i] * 1e9);
		runs->pointers[count] = &runs->samples[count];
		count++;
	}
	return (struct series){ runs->pointers, count };
}

#define TIMES(...) (const double[]){ __VA_ARGS__ }, COUNT_OF(((const double[]){ __VA_ARGS__ }))
#define SERIES(...) series_from(&(struct runs){ 0 }, TIMES(__VA_ARGS__))

TEST(an_interval_is_the_one_worked_out_by_hand)
{
	/* The deviations are -0.1, 0 and 0.1; Student's t for 2 degrees has a closed form. */
	const struct estimate estimate =
		estimate_quotient(SERIES(20, 20, 20), SERIES(11, 10, 9), MEASURE_TIME);
	const double error = 0.1 / sqrt(3);

	assert_near(estimate.error, error, 1e-12);
	assert_near(estimate_interval(&estimate).low, 2 * exp(-6.964557 * error), 1e-6);
	assert_near(estimate_interval(&estimate).high, 2 * exp(9.924843 * error), 1e-6);
	assert_near(estimate_even_interval(&estimate).high, 2 * exp(4.302653 * error), 1e-6);
}

TEST(drift_cancels_within_a_round_and_only_there)
{
	const struct series baseline = SERIES(10, 20, 30, 40);
	const struct estimate paired =
		estimate_quotient(SERIES(15, 30, 45, 60), baseline, MEASURE_TIME);
	const struct estimate apart =
		estimate_quotient(SERIES(0, 0, 0, 0, 15, 30, 45, 60), baseline, MEASURE_TIME);
	const struct estimate early = estimate_quotient(SERIES(15, 30, 45), baseline, MEASURE_TIME);

	assert_near(paired.error, 0, 1e-12);
	assert_near(apart.error, sqrt(2 * (500.0 / 3) / 625 / 4), 1e-12);
	assert_near(apart.degrees_of_freedom, 6, 1e-9);
	/* The Ratio is against all of the baseline, so the interval reaches from it to the pairs'.
	 */
	assert_near(estimate_interval(&early).low, 1.2, 1e-9);
	assert_near(estimate_interval(&early).high, 1.5, 1e-9);
}

TEST(a_cell_that_stopped_early_is_set_against_its_own_rounds)
{
	struct runs runs;
	const struct series early = series_from(&runs, TIMES(15, 30, 45));

	runs.samples[0].stopped_on_width = true;
	assert_near(estimate_quotient(early, SERIES(10, 20, 30, 40), MEASURE_TIME).value, 1.5,
		    1e-12);
}

TEST(two_runs_give_no_interval)
{
	const struct estimate few = estimate_quotient(SERIES(3, 4), SERIES(1, 2, 3), MEASURE_TIME);
	const struct estimate few_below =
		estimate_quotient(SERIES(3, 4, 5), SERIES(1, 2), MEASURE_TIME);

	assert_near(few.value, 1.75, 1e-12);
	assert_true(isnan(estimate_interval(&few).low) &&
		    isnan(estimate_interval(&few_below).high));
	assert_true(isnan(estimate_p_value(&few)));
}

TEST(holms_method_stops_at_the_first_p_value_that_is_too_large)
{
	assert_near(estimate_threshold((const double[]){ 0.019, NAN, 0.01, 0.5 }, 4), 0.019, 0);
	assert_near(estimate_threshold((const double[]){ 0.021, 0.022, 0.01 }, 3), 0.01, 0);
	assert_true(estimate_threshold((const double[]){ 0.03, 0.03 }, 2) < 0);
}

TEST(stopping_heeds_the_width_and_not_the_finding)
{
	const struct goal goal = { 0.03, MEASURE_TIME };
	const struct series baseline = SERIES(10, 10, 10, 10, 10);

	assert_true(stopping_is_met(SERIES(10, 10.01, 10, 10.01, 10), baseline, &goal));
	assert_false(stopping_is_met(SERIES(50, 55, 45, 52, 48), baseline, &goal));
	assert_false(stopping_is_met(SERIES(10, 10, 10, 10), baseline, &goal));
}

static uint32_t outliers_in(struct series series)
{
	return figures_of(series.samples, series.count).outliers;
}

TEST(one_wild_run_is_flagged_and_kept)
{
	const struct series wild = SERIES(101, 103, 504, 97);

	assert_int_equal(outliers_in(wild), 1);
	assert_near(figures_of(wild.samples, wild.count).time_s, 201.25, 1e-9);
	assert_near(figures_of(wild.samples, wild.count).time_median_s, 102, 1e-9);
	assert_int_equal(outliers_in(SERIES(100, 100, 100, 110)), 0);
	assert_int_equal(outliers_in(SERIES(60, 100, 140, 180)), 0);
}

TEST(extra_time_splits_into_growth_and_waiting)
{
	struct runs runs;
	const struct series series = series_from(&runs, TIMES(18));
	struct sample *sample = runs.samples;
	struct figures figures;
	double causes[CAUSES];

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
	figures = figures_of(series.samples, 1);
	/* Against a baseline of 10 s with 20 s of CPU time. */
	figures.ratio = 1.8;
	figures.stretch = 1.5;
	causes_of(series, &figures, causes);
	assert_near(causes[CAUSE_CPU_GROWTH_S], 2, 1e-9);
	assert_near(causes[CAUSE_WAITING_S], 6, 1e-9);
	assert_near(causes[CAUSE_NEITHER_PCT], 10, 1e-9);
	assert_near(causes[CAUSE_AMPLIFICATION], 3, 1e-9);
	assert_near(causes[CAUSE_KEPT_PCT], 100.0 / 3, 1e-9);
	assert_true(isnan(causes[CAUSE_IO_STALL_PCT]) && isnan(causes[CAUSE_KERNEL_THREADS_PCT]));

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
	json_auto_t *threads =
		json_loads("{\"a\":40,\"b\":30,\"\xc3\xa9\":20,\"c\":10,\"d\":5}", 0, NULL);
	struct sample sample = sample_blank();
	const struct sample *samples[] = { &sample, &sample };

	sample.wall_ns = 100;
	sample.threads = named_times_from_json(threads);
	assert_taken_equal(causes_top_threads((struct series){ samples, 2 }),
			   "a 40.0, b 30.0, \xc3\xa9 20.0, c 10.0");
	sample_free(&sample);
}

TEST(ruling_tests_out_early_changes_no_finding)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (size_t run = 0; run < PROPERTY_CASES; run++) {
		const size_t count = 1 + rng_below(rng, 40);
		const double reach = 1 + rng_below(rng, 20);
		double all[40];
		double kept[40];
		size_t left = 0;

		for (size_t i = 0; i < count; i++) {
			const double score = reach * gsl_rng_uniform(rng);

			all[i] = estimate_p_value_of(score, 2 + rng_below(rng, 200));
			if (score >= estimate_least_score(i - left))
				kept[left++] = all[i];
		}
		assert_near(estimate_threshold_beside(kept, left, count - left),
			    estimate_threshold(all, count), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_interval_is_the_one_worked_out_by_hand),
		cmocka_unit_test(drift_cancels_within_a_round_and_only_there),
		cmocka_unit_test(a_cell_that_stopped_early_is_set_against_its_own_rounds),
		cmocka_unit_test(two_runs_give_no_interval),
		cmocka_unit_test(holms_method_stops_at_the_first_p_value_that_is_too_large),
		cmocka_unit_test(stopping_heeds_the_width_and_not_the_finding),
		cmocka_unit_test(one_wild_run_is_flagged_and_kept),
		cmocka_unit_test(extra_time_splits_into_growth_and_waiting),
		cmocka_unit_test(the_kernels_files_are_read_in_old_and_new_forms),
		cmocka_unit_test(a_process_that_ends_counts_once_and_hidden_threads_are_unknown),
		cmocka_unit_test(a_timeline_stays_bounded_and_keeps_its_worst_delay),
		cmocka_unit_test(a_probe_that_is_still_stuck_counts),
		cmocka_unit_test(threads_count_once_whatever_their_names_and_numbers),
		cmocka_unit_test(ruling_tests_out_early_changes_no_finding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
