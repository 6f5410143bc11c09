/* The verdict on two kernels of one run, and the rounds that are added until there is one. */
#include <gsl/gsl_randist.h>

#include "harness/stats/comparison.h"
#include "lib/util/random.h"
#include "tests/unit/made_results.h"
#include "tests/unit/support.h"

#define FIRST_LOOK 4
#define THRESHOLD 0.1

/* What the new kernel does to the Time, and the standard deviation of its logarithm. */
struct truth {
	double factor[2]; /* with no load, and under io_load */
	double noise[2];
};

static void add_round(struct results *results, const struct truth *truth, uint32_t round,
		      gsl_rng *rng)
{
	for (size_t i = 0; i < 4; i++) {
		const size_t kernel = i / 2;
		const size_t load = i % 2;

		add_sample(results, 0, load, round,
			   (kernel ? truth->factor[load] : 1) *
				   exp(gsl_ran_gaussian(rng, truth->noise[load])))
			->kernel = (int64_t)kernel;
	}
}

struct decision {
	enum verdict verdict;
	bool baseline_set_aside;
	uint32_t rounds;
};

/* Takes rounds as a run with --threshold does, but no more than `most`. */
static struct decision decide(const struct truth *truth, uint32_t most, gsl_rng *rng)
{
	AUTO_RESULTS struct results results = { 0 };
	struct run *run = add_run(&results, "ext4", "no_load io_load");
	struct decision outcome = { 0 };
	bool open = true;

	imported_kernel(run, "patched", "", 1);
	run->header.plan.settings.threshold = THRESHOLD;
	for (uint32_t look = FIRST_LOOK; open && outcome.rounds < most;
	     look = comparison_next_look(look)) {
		while (outcome.rounds < look)
			add_round(&results, truth, ++outcome.rounds, rng);
		AUTO_SUMMARY struct summary summary = summary_of(&results);
		AUTO_SIDES struct sides sides = sides_of(&summary);
		AUTO_COMPARISON struct comparison comparison =
			comparison_of(&sides.items[0], &sides.items[1], RECORDED_CRITERIA);

		outcome.verdict = comparison.verdict;
		outcome.baseline_set_aside = match_is_set_aside(&comparison, comparison.matches);
		open = match_needs_rounds(&comparison, &comparison.matches[0]) ||
		       match_needs_rounds(&comparison, &comparison.matches[1]);
	}
	return outcome;
}

static double share_of(enum verdict verdict, struct truth truth, int trials)
{
	AUTO_RNG gsl_rng *rng = rng_new(1);
	int count = 0;

	for (int i = 0; i < trials; i++)
		count += decide(&truth, MOST_ROUNDS_FOR_VERDICT, rng).verdict == verdict;
	print_message("%s: %d of %d\n", verdict_name(verdict), count, trials);
	return count / (double)trials;
}

/* One look has 3% of false findings, half of them "worse". So much noise takes the most looks. */
TEST(repeated_looks_find_no_more_false_slowdowns_than_one)
{
	assert_true(share_of(VERDICT_WORSE, (struct truth){ { 1, 1 }, { 0.3, 0.3 } }, 500) <=
		    0.015);
}

/* The upper end of one 95% interval is too low in 2.5% of runs. */
TEST(repeated_looks_miss_a_slowdown_at_the_threshold_no_more_often_than_one)
{
	const struct truth truth = { { 1, 1 + THRESHOLD }, { 0.01, 0.2 } };

	assert_true(share_of(VERDICT_SAME, truth, 500) <= 0.025);
}

TEST(noisy_changes_are_decided_by_further_rounds)
{
	assert_true(share_of(VERDICT_SAME, (struct truth){ { 1, 1 }, { 0.06, 0.06 } }, 100) >=
		    0.97);
	assert_true(share_of(VERDICT_WORSE, (struct truth){ { 1, 1.25 }, { 0.1, 0.1 } }, 100) >=
		    0.97);
	assert_true(share_of(VERDICT_BETTER, (struct truth){ { 1, 0.75 }, { 0.1, 0.1 } }, 100) >=
		    0.97);
}

TEST(a_clear_result_takes_no_further_round)
{
	AUTO_RNG gsl_rng *rng = rng_new(1);
	const struct decision same = decide(&(struct truth){ { 1, 1 }, { 0.01, 0.01 } }, 60, rng);
	const struct decision worse = decide(&(struct truth){ { 1, 2 }, { 0.5, 0.01 } }, 60, rng);

	assert_int_equal(same.verdict, VERDICT_SAME);
	assert_int_equal(same.rounds, FIRST_LOOK);
	assert_int_equal(worse.verdict, VERDICT_WORSE);
	assert_int_equal(worse.rounds, FIRST_LOOK);
}

TEST(an_unresolved_baseline_gets_more_rounds_and_leaves_the_verdict_clear)
{
	AUTO_RNG gsl_rng *rng = rng_new(1);
	const struct decision outcome =
		decide(&(struct truth){ { 1, 0.5 }, { 0.5, 0.01 } }, 6, rng);

	assert_int_equal(outcome.verdict, VERDICT_BETTER);
	assert_true(outcome.baseline_set_aside);
	assert_int_equal(outcome.rounds, 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(repeated_looks_find_no_more_false_slowdowns_than_one),
		cmocka_unit_test(
			repeated_looks_miss_a_slowdown_at_the_threshold_no_more_often_than_one),
		cmocka_unit_test(noisy_changes_are_decided_by_further_rounds),
		cmocka_unit_test(a_clear_result_takes_no_further_round),
		cmocka_unit_test(
			an_unresolved_baseline_gets_more_rounds_and_leaves_the_verdict_clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
