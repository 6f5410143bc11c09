/*
 * The statistics keep their promises, shown by seeded simulation with skewed noise and drift.
 * COVERAGE_TRIALS=N in the environment sets the number of trials, and prints the figures.
 */
#include "tests/unit/support.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness/stats/cells.h"
#include "harness/stats/differences.h"
#include "harness/stats/stopping.h"
#include "lib/util/random.h"

#define USUAL_TRIALS 6000
/* Under the sanitizers it is too slow for more than the first scenario. */
#ifdef __SANITIZE_ADDRESS__
#define SCENARIOS 1
#else
#define SCENARIOS COUNT_OF(scenarios)
#endif
#define LEAST_COVERAGE 0.93
#define MOST_FALSE_REPORTS 0.05
#define TRUE_RATIO 1.5
#define ROWS 4
#define BLOCKS 3

enum shape {
	LOGNORMAL,
	EXPONENTIAL, /* a floor, and delays on top of it */
	STALLS, /* one run in ten takes twice as long */
};

static const struct scenario {
	const char *name;
	enum shape shape;
	double baseline_spread; /* standard deviations, as shares of the mean */
	double loaded_spread;
	double trend; /* of the machine's speed in each round, as is its random walk */
	double walk;
} scenarios[] = {
	{ "lognormal, 10% and 10%", LOGNORMAL, 0.10, 0.10, 0, 0 },
	{ "lognormal, 3% and 25%", LOGNORMAL, 0.03, 0.25, 0, 0 },
	{ "exponential, 1% and 10%", EXPONENTIAL, 0.01, 0.10, 0, 0 },
	{ "exponential, 10% and 3%", EXPONENTIAL, 0.10, 0.03, 0, 0 },
	{ "exponential, 30% and 3%", EXPONENTIAL, 0.30, 0.03, 0, 0 },
	{ "lognormal, 2% and 4%, drift", LOGNORMAL, 0.02, 0.04, 0.01, 0.03 },
	{ "exponential, 2% and 5%, drift", EXPONENTIAL, 0.02, 0.05, 0.01, 0.03 },
};

static const size_t run_counts[] = { 3, 4, 5, 7, 10, 15, 30 };

struct world {
	gsl_rng *rng;
	const struct scenario *scenario;
	double slowness;
	bool stops_on_width;
	size_t trials;
	bool prints;
};

struct history {
	struct sample samples[MOST_ROUNDS_UNTIL];
	const struct sample *pointers[MOST_ROUNDS_UNTIL];
	size_t count;
};

static struct world world_of(gsl_rng *rng, const struct scenario *scenario)
{
	const char *given = getenv("COVERAGE_TRIALS");

	return (struct world){
		rng, scenario, 1, false, given ? strtoul(given, NULL, 10) : USUAL_TRIALS, given
	};
}

/* With a mean of 1. */
static double noise(const struct world *world, double spread)
{
	const double sigma = sqrt(log(1 + spread * spread));
	const bool stalls =
		world->scenario->shape == STALLS && spread == world->scenario->loaded_spread;

	if (world->scenario->shape == EXPONENTIAL)
		return 1 - spread + gsl_ran_exponential(world->rng, spread);
	return gsl_ran_lognormal(world->rng, -sigma * sigma / 2, sigma) *
	       (stalls ? (gsl_rng_uniform(world->rng) < 0.1 ? 2 : 1) / 1.1 : 1);
}

static void start_round(struct world *world)
{
	world->slowness *=
		exp(world->scenario->trend + gsl_ran_gaussian(world->rng, world->scenario->walk));
}

/* The machine also drifts within a round, and the sample falls anywhere in it. */
static void take_sample(const struct world *world, struct history *history, bool loaded,
			size_t round)
{
	const struct scenario *scenario = world->scenario;
	const double slowness =
		world->slowness * exp(scenario->trend * gsl_rng_uniform(world->rng));
	struct sample *sample = &history->samples[history->count];

	sample->stopped_on_width = world->stops_on_width;
	sample->round = (int64_t)round;
	sample->wall_ns = (int64_t)(1e10 * slowness *
				    (loaded ? TRUE_RATIO * noise(world, scenario->loaded_spread) :
					      noise(world, scenario->baseline_spread)));
	sample->job_cpu.total_ns =
		(int64_t)(1e10 * slowness * noise(world, scenario->baseline_spread / 4));
	sample->passes = loaded ? noise(world, scenario->loaded_spread) : 0;
	history->pointers[history->count++] = sample;
}

static struct series series_of(const struct history *history)
{
	return (struct series){ history->pointers, history->count };
}

/* histories[0] is the baseline. As the runner does it: without a goal, `rounds` rounds of all. */
static void take_rounds(struct world *world, struct history *histories, size_t rows, size_t blocks,
			size_t rounds, const struct goal *goal)
{
	bool any = true;

	world->slowness = 1;
	for (size_t i = 0; i < rows * blocks; i++)
		histories[i].count = 0;
	world->stops_on_width = goal;
	for (size_t round = 1; any && round <= rounds; round++) {
		start_round(world);
		any = false;
		for (struct history *row = histories; row < histories + rows * blocks;
		     row += blocks) {
			bool wanted = false;

			for (size_t k = 1; k < blocks; k++) {
				if (goal &&
				    stopping_is_met(series_of(&row[k]), series_of(row), goal))
					continue;
				take_sample(world, &row[k], true, round);
				any = wanted = true;
			}
			if (wanted)
				take_sample(world, row, false, round);
		}
	}
}

static double coverage(struct world *world, size_t rounds, const struct goal *goal,
		       enum measure measure)
{
	static struct history histories[BLOCKS];
	size_t covered = 0;

	for (size_t run = 0; run < world->trials; run++) {
		struct estimate estimate;
		struct interval interval;

		take_rounds(world, histories, 1, goal ? BLOCKS : 2, rounds, goal);
		estimate = estimate_quotient(series_of(&histories[1]), series_of(&histories[0]),
					     measure);
		interval = estimate_interval(&estimate);
		covered += interval.low <= TRUE_RATIO && TRUE_RATIO <= interval.high;
	}
	return (double)covered / (double)world->trials;
}

/* A table of the histories, with its figures. */
struct simulated {
	struct run run;
	const struct run *runs[1];
	struct row rows[ROWS];
	struct block blocks[BLOCKS];
	struct cell cells[ROWS * BLOCKS];
	struct table table;
};

static void tabulate(struct simulated *made, struct history *histories, size_t rows,
		     const struct workload_record *loads)
{
	*made = (struct simulated){ .runs = { &made->run } };
	made->table = (struct table){ .runs = made->runs,
				      .run_count = 1,
				      .rows = made->rows,
				      .row_count = rows,
				      .blocks = made->blocks,
				      .block_count = BLOCKS,
				      .cells = made->cells,
				      .cell_count = rows * BLOCKS };
	for (size_t i = 0; i < rows * BLOCKS; i++) {
		made->blocks[i % BLOCKS].load = &loads[i % BLOCKS];
		made->cells[i] = (struct cell){ .block = i % BLOCKS,
						.row = i / BLOCKS,
						.job_row = i / BLOCKS,
						.samples = histories[i].pointers,
						.sample_count = histories[i].count };
	}
	cells_compute(&made->table);
}

static const struct workload_record names[] = { { .name = BASELINE_LOAD },
						{ .name = "a" },
						{ .name = "b" } };

/* The share of reports that find some difference, where row 0 is slowed `planted` times more. */
static double reports_with_findings(struct world *world, size_t rounds, const struct goal *goal,
				    double planted)
{
	static struct history histories[ROWS * BLOCKS];
	size_t reports = 0;

	for (size_t run = 0; run < world->trials; run++) {
		struct simulated made;
		size_t findings = 0;

		take_rounds(world, histories, ROWS, BLOCKS, rounds, goal);
		for (size_t i = 0; i < histories[1].count; i++)
			histories[1].samples[i].wall_ns =
				(int64_t)((double)histories[1].samples[i].wall_ns * planted);
		tabulate(&made, histories, ROWS, names);
		differences_find(&(struct summary){ &made.table, 1 });
		for (size_t i = 0; i < COUNT_OF(made.cells); i++) {
			findings += made.cells[i].above_count;
			free(made.cells[i].above);
			free(made.cells[i].above_sorted);
			free(made.cells[i].by_round);
		}
		reports += findings > 0;
	}
	return (double)reports / (double)world->trials;
}

static void expect_within(const struct world *world, const char *what, double how, double share,
			  double low, double high)
{
	if (world->prints)
		printf("# %-30s %-22s %6.3g: %5.1f%%\n", world->scenario->name, what, how,
		       100 * share);
	assert_near(share, (low + high) / 2, (high - low) / 2 + 1e-12);
}

TEST(intervals_cover_the_true_ratio_and_stretch)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (size_t i = 0; i < SCENARIOS; i++) {
		struct world world = world_of(rng, &scenarios[i]);

		for (size_t k = 0; k < COUNT_OF(run_counts); k++) {
			const size_t runs = run_counts[k];

			/* Intervals that are wider than they need be would pass too, but for the
			 * top. */
			expect_within(&world, "Ratio, runs", (double)runs,
				      coverage(&world, runs, NULL, MEASURE_TIME), LEAST_COVERAGE,
				      0.995);
			expect_within(&world, "Stretch, runs", (double)runs,
				      coverage(&world, runs, NULL, MEASURE_STRETCH), LEAST_COVERAGE,
				      0.995);
		}
	}
}

/* The limit that doc/method.md states. Five runs meet such a stall 41% of the time. */
TEST(a_stall_that_no_run_met_is_in_no_interval)
{
	static const struct scenario stalls = { "stalls, 1% and 3%", STALLS, 0.01, 0.03, 0, 0 };
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	struct world world = world_of(rng, &stalls);

	expect_within(&world, "Ratio, runs", 5, coverage(&world, 5, NULL, MEASURE_TIME), 0.41,
		      0.55);
	expect_within(&world, "Ratio, runs", 30, coverage(&world, 30, NULL, MEASURE_TIME),
		      LEAST_COVERAGE, 1);
}

TEST(stopping_on_width_keeps_the_coverage)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (size_t i = 0; i < SCENARIOS; i++) {
		struct world world = world_of(rng, &scenarios[i]);
		const double spread =
			hypot(scenarios[i].baseline_spread, scenarios[i].loaded_spread);

		world.trials /= 3;
		/* These stop after some 30, 15 and 8 rounds. */
		for (int halves = 1; halves <= 3; halves++) {
			const struct goal goal = { spread * halves * halves / 8 + spread * 0.4,
						   MEASURE_TIME };

			expect_within(&world, "Ratio, --until %", 100 * goal.reach,
				      coverage(&world, MOST_ROUNDS_UNTIL, &goal, MEASURE_TIME),
				      LEAST_COVERAGE, 1);
		}
	}
}

TEST(like_filesystems_are_seldom_said_to_differ_and_unlike_ones_are)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (size_t i = 0; i < SCENARIOS; i++) {
		struct world world = world_of(rng, &scenarios[i]);
		const double spread =
			hypot(scenarios[i].baseline_spread, scenarios[i].loaded_spread);
		const struct goal goal = { spread, MEASURE_TIME };

		world.trials /= 6;
		for (size_t k = 0; k < COUNT_OF(run_counts); k += 2)
			expect_within(&world, "A/A differs, runs", (double)run_counts[k],
				      reports_with_findings(&world, run_counts[k], NULL, 1), 0,
				      MOST_FALSE_REPORTS);
		expect_within(&world, "A/A differs, --until %", 100 * goal.reach,
			      reports_with_findings(&world, MOST_ROUNDS_UNTIL, &goal, 1), 0,
			      MOST_FALSE_REPORTS);
		expect_within(&world, "3 sigma found, runs", 10,
			      reports_with_findings(&world, 10, NULL, exp(3 * spread)), 0.9, 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_cover_the_true_ratio_and_stretch),
		cmocka_unit_test(a_stall_that_no_run_met_is_in_no_interval),
		cmocka_unit_test(stopping_on_width_keeps_the_coverage),
		cmocka_unit_test(like_filesystems_are_seldom_said_to_differ_and_unlike_ones_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
