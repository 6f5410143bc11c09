/* The ranges of --vary, and goals against intervals. */
#include "tests/unit/support.h"

#include "harness/plan/series.h"
#include "harness/stats/goal.h"
#include "lib/util/random.h"
#include "lib/util/units.h"
#include "tests/unit/made_results.h"

static char *expanded(const char *text)
{
	AUTO_STRV struct strv values = { 0 };
	struct error err;

	assert_succeeds(series_split(&values, text, &err));
	return strv_join(&values, " ");
}

TEST(a_range_doubles_within_three_to_eight_values)
{
	assert_taken_equal(expanded("1M..128M"), "1M 2M 4M 8M 16M 32M 64M 128M");
	assert_taken_equal(expanded(" 512k .. 4MiB , none"), "512k 1M 2M 4MiB none");
	assert_taken_equal(expanded("1M..2M"), "1M 1400K 2M");
	assert_taken_equal(expanded("1..10000000"), "1 10 100 1000 10000 100000 1000000 10000000");
	assert_taken_equal(expanded("1..2"), "1 2");
	assert_taken_equal(expanded("0.25..2"), "0.25 0.5 1 2");
	assert_taken_equal(expanded("250ms..2s"), "250ms 500ms 1s 2s");
	assert_taken_equal(expanded("../a,1/../b,cd .."), "../a 1/../b cd ..");
}

TEST(a_bad_range_is_refused)
{
	AUTO_STRV struct strv values = { 0 };
	struct error err;

	assert_fails_with(series_split(&values, "0..8", &err), "start above 0");
	assert_fails_with(series_split(&values, "-5..5", &err), "start above 0");
	assert_fails_with(series_split(&values, "8M..1M", &err), "and rise");
	assert_fails_with(series_split(&values, "1M..", &err), "two numbers");
	assert_fails_with(series_split(&values, "1G..2s", &err), "two numbers");
	assert_fails_with(series_split(&values, "1..2..3", &err), "two numbers");
}

TEST(any_range_of_sizes_rises_from_one_end_to_the_other)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	struct error err;

	for (size_t i = 0; i < PROPERTY_CASES; i++) {
		const uint64_t low = 1 + rng_below(rng, 1U << rng_below(rng, 30));
		const uint64_t high = low + 1 + rng_below(rng, 1U << rng_below(rng, 31));
		AUTO_FREE char *text =
			xprintf("%s..%s", size_exact(low).text, size_exact(high).text);
		AUTO_STRV struct strv values = { 0 };
		uint64_t last = 0;

		assert_succeeds(series_split(&values, text, &err));
		assert_in_range(values.count, 2, 8);
		for (size_t k = 0; k < values.count; k++) {
			uint64_t bytes;

			assert_succeeds(parse_size(values.items[k], &bytes, &err));
			assert_true(k ? bytes > last : bytes == low);
			last = bytes;
		}
		assert_int_equal(last, high);
	}
}

TEST(a_goal_is_a_column_a_sign_and_a_number)
{
	struct goal goal;
	struct error err;

	assert_succeeds(goal_parse(" rows_per_s >= 1e3 ", &goal, &err));
	assert_string_equal(goal.text, "rows_per_s>=1e3");
	assert_true(!goal.below && goal.or_equal && goal.limit == 1000);
	assert_fails_with(goal_parse("ratio", &goal, &err), "in quotes");
	assert_fails_with(goal_parse("<5", &goal, &err), "COLUMN<VALUE");
	assert_fails_with(goal_parse("commit_p99_ms<50ms", &goal, &err), "in the unit of");
	assert_fails_with(goal_parse("ratio<", &goal, &err), "not a plain number");
	assert_fails_with(goal_parse("ratio<nan", &goal, &err), "not a plain number");
}

/* For a load under which the job takes 2 s, within 2%, and 1 s without. */
static enum attainment judged(const char *goal, size_t rounds, bool one_fails)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_SUMMARY struct summary summary = { 0 };

	add_run(&results, "ext4", "no_load io_load")->header.plan.settings.goal = goal;
	for (size_t i = 1; i <= rounds; i++) {
		add_sample(&results, 0, 0, i, 1);
		add_sample(&results, 0, 1, i, 1.94 + 0.02 * (double)i);
	}
	if (one_fails)
		add_sample(&results, 0, 1, rounds + 1, 0)->error = xstrdup("it failed");
	summary = summary_of(&results);
	return cell_attainment(summary.tables.items[0]->cells.items[1]);
}

TEST(only_the_whole_interval_decides_a_goal)
{
	assert_int_equal(judged("ratio<2.1", 5, false), GOAL_MET);
	assert_int_equal(judged("ratio<2.01", 5, false), GOAL_UNDECIDED);
	assert_int_equal(judged("ratio<1.99", 5, false), GOAL_UNDECIDED);
	assert_int_equal(judged("", 5, false), GOAL_MISSED);
	assert_int_equal(judged("TIME>1.9", 5, false), GOAL_MET);
	assert_int_equal(judged("time_s>2.1", 5, false), GOAL_MISSED);
	assert_int_equal(judged("ratio<100", 2, false), GOAL_UNDECIDED);
	assert_int_equal(judged("ratio<100", 5, true), GOAL_UNDECIDED);
	assert_int_equal(judged("unheard_of<100", 5, false), GOAL_UNDECIDED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_range_doubles_within_three_to_eight_values),
		cmocka_unit_test(a_bad_range_is_refused),
		cmocka_unit_test(any_range_of_sizes_rises_from_one_end_to_the_other),
		cmocka_unit_test(a_goal_is_a_column_a_sign_and_a_number),
		cmocka_unit_test(only_the_whole_interval_decides_a_goal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
