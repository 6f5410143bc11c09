/*
 * The statistics keep their promises, shown by seeded simulation with skewed noise and drift.
 * COVERAGE_TRIALS=N in the environment sets the number of trials, and prints the figures instead.
 */
#include "tests/unit/support.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/util/random.h"
#include "tests/unit/made_results.h"

#define USUAL_TRIALS 500
#define TRUE_RATIO 1.5
#define ROWS ((size_t)4)
#define LOADS ((size_t)5) /* with the baseline, so that 16 cells are loaded */
#define CELLS (ROWS * LOADS)
#define MOST_ROUNDS 60

enum shape {
	NORMAL,
	LOGNORMAL,
	EXPONENTIAL, /* a floor, and delays on top of it */
	STALLS, /* one loaded run in ten takes twice as long */
};

struct scenario {
	const char *name;
	enum shape shape;
	double baseline_spread; /* standard deviations, as shares of the mean */
	double loaded_spread;
	double drift; /* of the machine's speed from round to round */
	bool one_noisy; /* the first loaded cell's Ratio is four times as noisy as the others' */
};

static const struct scenario normal = { "normal 5%", NORMAL, 0.05, 0.05, 0, false };
static const struct scenario lognormal = { "lognormal 3%, 20%", LOGNORMAL, 0.03, 0.20, 0, false };
static const struct scenario drifting = { "lognormal, drift", LOGNORMAL, 0.02, 0.04, 0.05, false };
static const struct scenario skewed = { "exponential 1%, 10%", EXPONENTIAL, 0.01, 0.10, 0, false };
static const struct scenario noisy = { "one cell 4x as noisy", LOGNORMAL, 0.02, 0.05, 0, true };
static const struct scenario stalls = { "stalls", STALLS, 0.01, 0.03, 0, false };
static const size_t round_counts[] = { 3, 5, 10 };

struct world {
	gsl_rng *rng;
	const struct scenario *scenario;
	double slowness;
	/* By row, then by load. */
	struct sample samples[CELLS][MOST_ROUNDS];
	const struct sample *pointers[CELLS][MOST_ROUNDS];
	struct cell_samples cells[CELLS];
};

static struct world world;

static size_t trials(void)
{
	const char *given = getenv("COVERAGE_TRIALS");

	return given ? strtoul(given, NULL, 10) : USUAL_TRIALS;
}

static void expect_within(const char *what, double how, double figure, double low, double high)
{
	if (getenv("COVERAGE_TRIALS"))
		printf("# %-22s %-24s %4.3g: %.3f\n", world.scenario->name, what, how, figure);
	else
		assert_near(figure, (low + high) / 2, (high - low) / 2 + 1e-12);
}

/* With a mean of 1. */
static double noise(size_t cell)
{
	const struct scenario *scenario = world.scenario;
	const double both = hypot(scenario->baseline_spread, scenario->loaded_spread);
	const double usual = cell % LOADS ? scenario->loaded_spread : scenario->baseline_spread;
	const double spread = scenario->one_noisy && cell == 1 ? 4 * both : usual;
	const double sigma = sqrt(log(1 + spread * spread));
	const bool may_stall = scenario->shape == STALLS && cell % LOADS;

	if (scenario->shape == NORMAL)
		return 1 + gsl_ran_gaussian(world.rng, spread);
	if (scenario->shape == EXPONENTIAL)
		return 1 - spread + gsl_ran_exponential(world.rng, spread);
	return gsl_ran_lognormal(world.rng, -sigma * sigma / 2, sigma) *
	       (may_stall ? (gsl_rng_uniform(world.rng) < 0.1 ? 2 : 1) / 1.1 : 1);
}

static void take_sample(size_t cell, size_t round, bool until)
{
	const size_t index = world.cells[cell].samples.count++;
	struct sample *sample = &world.samples[cell][index];

	sample->stopped_on_width = until;
	sample->round = (int64_t)round;
	sample->wall_ns =
		(int64_t)(1e10 * world.slowness * (cell % LOADS ? TRUE_RATIO : 1) * noise(cell));
	world.pointers[cell][index] = sample;
}

/* As the runner does it. With a goal, `rounds` is the most. */
static void take_rounds(size_t rounds, double goal)
{
	bool needing[CELLS];
	bool any = true;

	world.slowness = 1;
	for (size_t i = 0; i < CELLS; i++) {
		world.cells[i] = (struct cell_samples){ .samples = { world.pointers[i], 0 },
							.block = i % LOADS,
							.is_baseline = i % LOADS == 0 };
		needing[i] = true;
	}
	for (size_t round = 1; any && round <= rounds; round++) {
		world.slowness *= exp(gsl_ran_gaussian(world.rng, world.scenario->drift));
		any = false;
		for (size_t i = 0; i < CELLS; i++)
			needing[i - i % LOADS] |= needing[i];
		for (size_t i = 0; i < CELLS; i++) {
			if (needing[i])
				take_sample(i, round, goal > 0);
			world.cells[i].baseline = world.cells[i - i % LOADS].samples;
			any |= needing[i];
		}
		if (goal > 0 && round >= FEWEST_ROUNDS_UNTIL)
			cells_needing_rounds(world.cells, CELLS, MEASURE_RATIO, goal, needing);
	}
}

/* Release 0.3.0's: Student's t on the rounds' relative deviations, with tails of 1% and 0.5%. */
static double former_width(size_t cell, size_t rounds, double ratio)
{
	double top[MOST_ROUNDS];
	double bottom[MOST_ROUNDS];
	double deviations[MOST_ROUNDS];
	double error;

	for (size_t i = 0; i < rounds; i++) {
		top[i] = (double)world.samples[cell][i].wall_ns;
		bottom[i] = (double)world.samples[cell - cell % LOADS][i].wall_ns;
	}
	for (size_t i = 0; i < rounds; i++)
		deviations[i] = top[i] / gsl_stats_mean(top, 1, rounds) -
				bottom[i] / gsl_stats_mean(bottom, 1, rounds);
	error = gsl_stats_sd(deviations, 1, rounds) / sqrt((double)rounds);
	return ratio * (exp(gsl_cdf_tdist_Qinv(0.005, (double)rounds - 1) * error) -
			exp(-gsl_cdf_tdist_Qinv(0.01, (double)rounds - 1) * error));
}

/* Of the Ratios of all loaded cells, or of the noisy one. */
static double coverage(size_t reports, size_t rounds, double goal)
{
	const size_t end = world.scenario->one_noisy ? 2 : CELLS;
	struct estimate ratios[CELLS];
	size_t covered = 0;
	size_t all = 0;

	for (size_t report = 0; report < reports; report++) {
		take_rounds(rounds, goal);
		measure_cells(world.cells, CELLS, MEASURE_RATIO, NULL, ratios);
		for (size_t i = 0; i < end; i++) {
			const struct interval interval = ratios[i].interval;

			all += i % LOADS != 0;
			covered += i % LOADS && interval.low <= TRUE_RATIO &&
				   TRUE_RATIO <= interval.high;
		}
	}
	return (double)covered / (double)all;
}

static void expect_coverage(const struct scenario *scenario, size_t reports, double low,
			    double high)
{
	world.scenario = scenario;
	for (size_t i = 0; i < COUNT_OF(round_counts); i++)
		expect_within("coverage, rounds", (double)round_counts[i],
			      coverage(reports, round_counts[i], 0), low, high);
}

TEST(intervals_cover_the_true_ratio_and_are_no_wider_than_that_takes)
{
	expect_coverage(&normal, trials(), 0.94, 0.97);
	expect_coverage(&lognormal, trials(), 0.94, 0.97);
	expect_coverage(&drifting, trials(), 0.94, 0.97);
}

TEST(skewed_noise_and_a_noisy_cell_cost_little_coverage)
{
	expect_coverage(&skewed, trials(), 0.90, 0.97);
	expect_coverage(&noisy, 2 * trials(), 0.90, 0.97);
}

/* The limit that doc/method.md states. */
TEST(a_stall_that_no_round_met_is_in_no_interval)
{
	world.scenario = &stalls;
	expect_within("coverage, rounds", 5, coverage(trials() / 5, 5, 0), 0.40, 0.75);
	expect_within("coverage, rounds", 30, coverage(trials() / 5, 30, 0), 0.90, 0.97);
}

TEST(stopping_on_width_keeps_the_coverage)
{
	static const struct scenario *const all[] = { &normal, &lognormal, &drifting, &skewed,
						      &noisy };

	for (size_t i = 0; i < COUNT_OF(all); i++) {
		const double spread = hypot(all[i]->baseline_spread, all[i]->loaded_spread);

		world.scenario = all[i];
		/* These stop after some 15 and 7 rounds. */
		for (int step = 1; step <= 2; step++) {
			const double goal = spread * 0.6 * step * (all[i]->one_noisy ? 4 : 1);

			expect_within("coverage, --until %", 100 * goal,
				      coverage(trials() / (all[i]->one_noisy ? 2 : 10), MOST_ROUNDS,
					       goal),
				      0.90, 0.995);
		}
	}
}

static double width_against_former(size_t rounds)
{
	const size_t reports = trials() / 5;
	AUTO_FREE double *now = xcalloc(reports * CELLS, sizeof(*now));
	AUTO_FREE double *former = xcalloc(reports * CELLS, sizeof(*former));
	struct estimate ratios[CELLS];
	size_t count = 0;

	for (size_t report = 0; report < reports; report++) {
		take_rounds(rounds, 0);
		measure_cells(world.cells, CELLS, MEASURE_RATIO, NULL, ratios);
		for (size_t i = 0; i < CELLS; i++) {
			if (i % LOADS == 0)
				continue;
			now[count] = ratios[i].interval.high - ratios[i].interval.low;
			former[count++] = former_width(i, rounds, ratios[i].value);
		}
	}
	return gsl_stats_median(now, 1, count) / gsl_stats_median(former, 1, count);
}

TEST(intervals_are_much_narrower_than_those_of_release_0_3)
{
	static const struct scenario *const all[] = { &normal, &lognormal, &skewed };

	for (size_t i = 0; i < COUNT_OF(all); i++) {
		world.scenario = all[i];
		expect_within("width to 0.3.0's, rounds", 3, width_against_former(3), 0.2, 0.6);
		expect_within("width to 0.3.0's, rounds", 5, width_against_former(5), 0.4, 0.8);
	}
}

/* Whether the report of the world's first rows and loads claims any difference. */
static bool report_has_finding(size_t rows, size_t loads, double planted)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_SUMMARY struct summary summary = { 0 };

	add_run(&results, "a b c d", "no_load w x y z");
	for (size_t i = 0; i < rows * LOADS; i++) {
		for (size_t k = 0; i % LOADS < loads && k < world.cells[i].samples.count; k++) {
			const struct sample *taken = &world.samples[i][k];
			struct sample *sample =
				add_sample(&results, i / LOADS, i % LOADS, (size_t)taken->round,
					   (double)taken->wall_ns / 1e9 * (i == 1 ? planted : 1));

			sample->stopped_on_width = taken->stopped_on_width;
			sample->passes /= noise(i);
		}
	}
	summary = summary_of(&results);
	for_each(a, summary.tables.items[0]->cells)
		for_each(b, summary.tables.items[0]->cells)
			for (size_t measure = MEASURE_TIME;
			     b->row->index < a->row->index && a->block == b->block &&
			     measure < MEASURE_METRICS;
			     measure++)
				if (cells_differ(a, b, measure))
					return true;
	return false;
}

static double reports_with_findings(size_t rows, size_t loads, size_t rounds, double goal,
				    double planted)
{
	const size_t reports = trials() / (rows == ROWS ? 4 : 1);
	size_t found = 0;

	for (size_t report = 0; report < reports; report++) {
		take_rounds(rounds, goal);
		found += report_has_finding(rows, loads, planted);
	}
	return (double)found / (double)reports;
}

TEST(like_rows_are_seldom_said_to_differ_and_unlike_ones_are)
{
	static const struct scenario *const all[] = { &normal, &lognormal, &drifting, &skewed,
						      &noisy };

	for (size_t i = 0; i < COUNT_OF(all); i++) {
		world.scenario = all[i];
		for (size_t k = 0; k < COUNT_OF(round_counts); k++)
			expect_within("false finding, rounds", (double)round_counts[k],
				      reports_with_findings(ROWS, LOADS, round_counts[k], 0, 1), 0,
				      0.05);
		/* Welch's test is a little bold with three rounds of very unlike noise. */
		for (size_t k = 0; k < 2; k++)
			expect_within("the same, 2 rows, 1 load", (double)round_counts[k],
				      reports_with_findings(2, 2, round_counts[k], 0, 1), 0,
				      all[i]->one_noisy ? 0.08 : 0.05);
	}
	world.scenario = &normal;
	expect_within("false finding, --until %", 8,
		      reports_with_findings(ROWS, LOADS, MOST_ROUNDS, 0.08, 1), 0, 0.05);
	expect_within("25% is found, rounds", 5, reports_with_findings(ROWS, LOADS, 5, 0, 1.25),
		      0.9, 1);
}

static int start_world(__attribute__((unused)) void **state)
{
	gsl_rng_set(world.rng, PROPERTY_SEED);
	return 0;
}

int main(void)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(
			intervals_cover_the_true_ratio_and_are_no_wider_than_that_takes,
			start_world),
		cmocka_unit_test_setup(skewed_noise_and_a_noisy_cell_cost_little_coverage,
				       start_world),
		cmocka_unit_test_setup(a_stall_that_no_round_met_is_in_no_interval, start_world),
		cmocka_unit_test_setup(stopping_on_width_keeps_the_coverage, start_world),
		cmocka_unit_test_setup(intervals_are_much_narrower_than_those_of_release_0_3,
				       start_world),
		cmocka_unit_test_setup(like_rows_are_seldom_said_to_differ_and_unlike_ones_are,
				       start_world),
	};

	world.rng = rng;
#ifdef __SANITIZE_ADDRESS__
	/* The rest is too slow under the sanitizers. */
	cmocka_set_test_filter("intervals_*");
#endif
	return cmocka_run_group_tests(tests, NULL, NULL);
}
