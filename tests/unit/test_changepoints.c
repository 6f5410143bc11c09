/* The change-point method on simulated nights. VERBOSE=1 prints the rates. */
#include <gsl/gsl_randist.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness/stats/changepoints.h"
#include "lib/util/random.h"
#include "tests/unit/support.h"

#define NIGHTS 60
#define MOST_NIGHTS 120
#define NOISE 0.03
#define ERROR_RATE 0.05
#define LEAST_STEP 0.03

struct scenario {
	size_t nights;
	double step; /* as a factor; 1 for none */
	size_t margin; /* the fewest nights on either side of it */
	double wild; /* the factor of one night; 1 for none */
	double error_rate;
	double correlation; /* of one night's noise with the next one's */
	double slow_share; /* of nights in a second mode, 10% up; each mode then has 1% noise */
	double switching; /* the chance that a night changes the mode; 0 if each draws its own */
};

static void fill_with_noise(gsl_rng *rng, const struct scenario *scenario, double *values)
{
	const double deviation = scenario->slow_share > 0 ? 0.01 : NOISE;
	const double fresh = deviation * sqrt(1 - pow(scenario->correlation, 2));
	double noise = gsl_ran_gaussian(rng, deviation);
	bool slow = false;

	for (size_t k = 0; k < scenario->nights; k++) {
		noise = scenario->correlation * noise + gsl_ran_gaussian(rng, fresh);
		if (k && scenario->switching > 0)
			slow ^= gsl_rng_uniform(rng) < scenario->switching;
		else
			slow = gsl_rng_uniform(rng) < scenario->slow_share;
		values[k] = noise + (slow ? log(1.1) : 0);
	}
}

/* The share of series with just the step that there is, within one night. */
static double share_right(const char *name, struct scenario scenario)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	double right = 0;

	for (int i = 0; i < PROPERTY_CASES; i++) {
		const size_t at =
			scenario.margin +
			rng_below(rng, (uint32_t)(scenario.nights - 2 * scenario.margin + 1));
		AUTO_SEGMENTS struct segments found = { 0 };
		double values[MOST_NIGHTS];

		fill_with_noise(rng, &scenario, values);
		for (size_t k = at; k < scenario.nights; k++)
			values[k] += log(scenario.step);
		values[rng_below(rng, (uint32_t)scenario.nights)] += log(scenario.wild);
		found = segments_of(values, scenario.nights, scenario.error_rate, LEAST_STEP);
		if (scenario.step == 1)
			right += found.count == 1;
		else
			right += found.count == 2 && found.items[1].start + 1 >= at &&
				 found.items[1].start <= at + 1;
	}
	if (getenv("VERBOSE"))
		printf("# %s: %.1f%%\n", name, 100 * right / PROPERTY_CASES);
	return right / PROPERTY_CASES;
}

#define assert_share(least, ...)                                                             \
	assert_true(share_right(#__VA_ARGS__, (struct scenario){ .nights = __VA_ARGS__ }) >= \
		    (least))

TEST(a_step_of_a_tenth_is_placed_within_one_night)
{
	assert_share(0.9, NIGHTS, 1.1, 3, 1, ERROR_RATE);
	assert_share(0.9, NIGHTS, 1 / 1.1, 3, 1.5, ERROR_RATE);
	assert_share(0.7, 20, 1.1, 3, 1, ERROR_RATE);
	/* As one of forty figures. */
	assert_share(0.9, NIGHTS, 1.1, 3, 1, ERROR_RATE / 40);
}

TEST(flat_series_seldom_raise_an_alarm)
{
	assert_share(0.95, NIGHTS, 1, 0, 1, ERROR_RATE);
	assert_share(0.95, NIGHTS, 1, 0, 1.1, ERROR_RATE);
	assert_share(0.95, NIGHTS, 1, 0, 1.3, ERROR_RATE);
	assert_share(0.95, NIGHTS, 1, 0, 5, ERROR_RATE);
	assert_share(0.95, 5, 1, 0, 1, ERROR_RATE);
	assert_share(0.95, 10, 1, 0, 1.5, ERROR_RATE);
	assert_share(0.95, 20, 1, 0, 1, ERROR_RATE);
}

TEST(noise_that_wanders_or_has_two_modes_seldom_raises_an_alarm)
{
	assert_share(0.9, NIGHTS, 1, 0, 1, ERROR_RATE, .correlation = 0.5);
	assert_share(0.9, NIGHTS, 1, 0, 1, ERROR_RATE, .correlation = 0.7);
	assert_share(0.9, 20, 1, 0, 1, ERROR_RATE, .correlation = 0.7);
	assert_share(0.9, MOST_NIGHTS, 1, 0, 1, ERROR_RATE, .correlation = 0.7);
	assert_share(0.9, NIGHTS, 1, 0, 1, ERROR_RATE, .slow_share = 0.5);
	assert_share(0.9, NIGHTS, 1, 0, 1, ERROR_RATE, .slow_share = 0.3);
	assert_share(0.93, NIGHTS, 1, 0, 1, ERROR_RATE, .slow_share = 0.5, .switching = 0.25);
	assert_share(0.6, NIGHTS, 1, 0, 1, ERROR_RATE, .slow_share = 0.5, .switching = 0.15);
	assert_share(0.5, NIGHTS, 1.15, 3, 1, ERROR_RATE, .slow_share = 0.5, .switching = 0.25);
	assert_share(0.2, NIGHTS, 1.15, 3, 1, ERROR_RATE, .slow_share = 0.5, .switching = 0.15);
}

TEST(a_step_of_15_percent_is_placed_in_such_noise)
{
	assert_share(0.9, NIGHTS, 1.15, 3, 1, ERROR_RATE, .correlation = 0.5);
	assert_share(0.9, NIGHTS, 1.15, 3, 1, ERROR_RATE, .correlation = 0.7);
	assert_share(0.8, NIGHTS, 1.15, 3, 1, ERROR_RATE, .slow_share = 0.5);
	assert_share(0.85, NIGHTS, 1.15, 3, 1, ERROR_RATE, .slow_share = 0.3);
}

TEST(no_step_is_below_the_threshold)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	size_t steps = 0;

	for (int i = 0; i < PROPERTY_CASES; i++) {
		AUTO_SEGMENTS struct segments found = { 0 };
		double values[NIGHTS];
		double level = 0;

		for (size_t k = 0; k < NIGHTS; k++) {
			level += k % 10 ? 0 : gsl_ran_gaussian(rng, LEAST_STEP);
			values[k] = level + gsl_ran_gaussian(rng, 0.003);
		}
		found = segments_of(values, NIGHTS, ERROR_RATE, LEAST_STEP);
		for (size_t k = 1; k < found.count; k++, steps++)
			assert_true(fabs(found.items[k].level - found.items[k - 1].level) >=
				    LEAST_STEP);
	}
	assert_true(steps > PROPERTY_CASES / 2);
}

TEST(a_large_step_shows_after_two_nights_and_in_a_short_series)
{
	assert_share(0.9, NIGHTS, 1.45, 2, 1, ERROR_RATE / 40);
	assert_share(0.9, 6, 1.45, 3, 1, ERROR_RATE);
}

TEST(levels_are_found_and_trifles_are_joined)
{
	const double values[] = { 0, 0, 0, 0, 0.02, 0.02, 0.02, 0.02, 1, 1, 9, 1, 1, 0, 0, 0 };
	AUTO_SEGMENTS struct segments found =
		segments_of(values, COUNT_OF(values), ERROR_RATE, LEAST_STEP);

	assert_int_equal(found.count, 3);
	assert_near(found.items[0].level, 0.01, 1e-9);
	assert_int_equal(found.items[1].start, 8);
	assert_near(found.items[1].level, 1, 1e-9);
	assert_int_equal(found.items[2].start, 13);
}

TEST(a_regression_that_is_mended_twice_is_four_steps)
{
	AUTO_SEGMENTS struct segments found = { 0 };
	double values[50];

	for (size_t k = 0; k < COUNT_OF(values); k++)
		values[k] = k / 10 % 2 ? log(1.1) : 0;
	found = segments_of(values, COUNT_OF(values), ERROR_RATE, LEAST_STEP);
	assert_int_equal(found.count, 5);
}

TEST(a_regression_that_makes_the_nights_unsteady_is_one_step)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	int right = 0;

	for (int i = 0; i < PROPERTY_CASES; i++) {
		AUTO_SEGMENTS struct segments found = { 0 };
		double values[36];

		for (size_t k = 0; k < COUNT_OF(values); k++)
			values[k] = k < 30 ? gsl_ran_gaussian(rng, NOISE) :
					     log(gsl_ran_flat(rng, 2, 6));
		found = segments_of(values, COUNT_OF(values), ERROR_RATE, LEAST_STEP);
		right += found.count == 2 && found.items[1].start == 30;
	}
	assert_true(right >= 0.9 * PROPERTY_CASES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_step_of_a_tenth_is_placed_within_one_night),
		cmocka_unit_test(flat_series_seldom_raise_an_alarm),
		cmocka_unit_test(noise_that_wanders_or_has_two_modes_seldom_raises_an_alarm),
		cmocka_unit_test(a_step_of_15_percent_is_placed_in_such_noise),
		cmocka_unit_test(no_step_is_below_the_threshold),
		cmocka_unit_test(a_large_step_shows_after_two_nights_and_in_a_short_series),
		cmocka_unit_test(a_regression_that_makes_the_nights_unsteady_is_one_step),
		cmocka_unit_test(a_regression_that_is_mended_twice_is_four_steps),
		cmocka_unit_test(levels_are_found_and_trifles_are_joined),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
