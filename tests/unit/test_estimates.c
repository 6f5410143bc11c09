/* Intervals and tests against R 4.2 and limma 3.54, and Holm's method. */
#include "tests/unit/support.h"

#include <math.h>

#include "harness/stats/threshold.h"
#include "lib/util/random.h"

#define MOST 6

/* Rows of times that end with 0. In `runs`, a row's digit says which run it is of. */
static void estimate_rows(const double (*times)[MOST], const char *runs, struct estimate *estimates)
{
	struct observation items[MOST][MOST];
	struct observations all[MOST];
	size_t count = 0;

	for (; runs[count]; count++) {
		struct observations *own = &all[count];

		*own = (struct observations){ .items = items[count], .widening = 1 };
		estimates[count] = (struct estimate){ 0 };
		for (; times[count][own->count] > 0; own->count++) {
			items[count][own->count] =
				(struct observation){ (uint64_t)runs[count], (int64_t)own->count,
						      log(times[count][own->count]) };
			estimates[count].log_value += log(times[count][own->count]);
		}
		estimates[count].log_value /= (double)own->count;
		estimates[count].value = exp(estimates[count].log_value);
	}
	estimates_finish(estimates, all, count);
}

/* t.test(log(x)) */
TEST(a_lone_figure_has_students_interval)
{
	static const double times[][MOST] = { { 10.2, 9.7, 10.5, 9.9 } };
	struct estimate estimate;

	estimate_rows(times, "1", &estimate);
	assert_near(log(estimate.interval.low), 2.254451947, 1e-8);
	assert_near(log(estimate.interval.high), 2.364759863, 1e-8);
}

/* f <- eBayes(lmFit(log(times), matrix(1, 4, 1))); topTable(f, confint = TRUE) */
TEST(variance_is_shared_as_limma_shares_it_but_for_noisy_figures)
{
	static const double times[][MOST] = {
		{ 10.2, 9.7, 10.5, 9.9 },    { 14.9, 15.6, 15.1, 15.2 }, { 21.0, 18.3, 23.9, 19.6 },
		{ 12.1, 12.0, 12.2, 12.15 }, { 30.5, 33.8, 29.0, 31.9 }, { 8.1, 8.4, 7.9, 8.0 },
	};
	static const double variances[] = { 1.201409844e-03, 3.718632039e-04, 1.298014391e-02,
					    4.983489764e-05, 4.250203359e-03, 7.005702599e-04 };
	const struct prior prior = prior_fit(variances, (const double[]){ 3, 3, 3, 3, 3, 3 }, MOST);
	struct estimate estimates[MOST];

	assert_near(prior.variance, 0.0005961718421, 1e-11);
	assert_near(prior.degrees_of_freedom, 1.4031214015027, 1e-7);
	estimate_rows(times, "123456", estimates);
	assert_near(estimates[1].own.error, 0.010527850597, 1e-9);
	assert_near(estimates[1].own.degrees_of_freedom, 4.403121402, 1e-7);
	assert_near(estimate_half_width(&estimates[1]), 0.028605754, 1e-6);
	assert_near(estimate_half_width(&estimates[3]), 0.020247167, 1e-6);
	assert_near(estimate_half_width(&estimates[5]), 0.035208016, 1e-6);
	/* limma would shrink this one to 0.0475. */
	assert_near(estimates[2].own.error, sqrt(variances[2] / 4), 1e-9);
}

/* t.test(log(x), log(y)) */
TEST(two_figures_that_share_nothing_get_welchs_test)
{
	static const double times[][MOST] = { { 21, 18.3, 23.9, 19.6 },
					      { 14.9, 15.6, 15.1, 15.2, 15.9 } };
	struct estimate estimates[2];
	struct contrast contrast;

	estimate_rows(times, "1", &estimates[0]);
	estimate_rows(times + 1, "1", &estimates[1]);
	contrast = contrast_of(&estimates[0], &estimates[1]);
	assert_near(contrast_score(&contrast), 5.0726868, 1e-6);
	assert_near(p_value_of(5.0726868, contrast.uncertainty.degrees_of_freedom), 0.01210687,
		    1e-7);
	assert_near(log(contrast_interval(&contrast).low), 0.1178718024, 1e-5);
}

/* t.test(log(y), log(x), paired = TRUE) */
TEST(two_figures_that_drift_together_get_the_paired_test)
{
	static const double times[][MOST] = { { 10, 13, 17, 22, 15 },
					      { 10.6, 13.5, 18.0, 22.9, 15.8 } };
	struct estimate estimates[2];
	struct contrast contrast;

	estimate_rows(times, "11", estimates);
	contrast = contrast_of(&estimates[1], &estimates[0]);
	assert_near(log(contrast_interval(&contrast).low), 0.03714589287, 1e-7);
	assert_near(log(contrast_interval(&contrast).high), 0.06094284556, 1e-7);
}

TEST(every_number_of_degrees_has_a_quantile)
{
	struct contrast contrast = { .value = 1, .uncertainty = { 1, 1, 0 } };
	double last = INFINITY;

	assert_near(log(contrast_interval(&contrast).high), 12.7062047, 1e-6);
	for (int i = 0; i < 3000; i++) {
		contrast.uncertainty.degrees_of_freedom = pow(1.004, i);
		assert_true(contrast_interval(&contrast).high < last);
		last = contrast_interval(&contrast).high;
	}
	assert_near(log(last), 1.96, 1e-4);
}

/* GSL aborts on what it cannot compute, and a file may hold any figures. */
TEST(wild_figures_get_an_interval_that_holds_them)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (size_t run = 0; run < PROPERTY_CASES; run++) {
		double times[MOST][MOST] = { 0 };
		struct estimate estimates[MOST];
		struct contrast contrast;

		for (size_t i = 0; i < MOST; i++) {
			const double spread = pow(10, 2.5 - 14 * gsl_rng_uniform(rng));

			for (size_t k = 0; k < 3 + run % 3; k++)
				times[i][k] =
					exp(spread * gsl_rng_uniform(rng) + (double)(run % 2 * k));
		}
		estimate_rows(times, &"111111"[run % 5], estimates);
		contrast = contrast_of(&estimates[0], &estimates[1]);
		assert_true(estimates->interval.low <= estimates->value);
		assert_true(contrast_interval(&contrast).high >= contrast.value);
		assert_true(p_value_of(contrast_score(&contrast),
				       contrast.uncertainty.degrees_of_freedom) <= 1);
	}
}

/* The textbook's way: the smallest p-value that is left is tested against the number left. */
static size_t holm_rejects(double *p_values, size_t count)
{
	for (size_t left = count; left; left--) {
		size_t least = 0;

		for (size_t i = 0; i < left; i++)
			least = p_values[i] < p_values[least] ? i : least;
		if (p_values[least] > 0.03 / (double)left)
			return count - left;
		p_values[least] = p_values[left - 1];
	}
	return count;
}

TEST(the_threshold_is_holms)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (size_t run = 0; run < PROPERTY_CASES; run++) {
		const size_t count = 1 + rng_below(rng, 40);
		const double reach = 1 + rng_below(rng, 20);
		struct tests tests = tests_new(count, 1);
		struct contrast contrasts[40];
		struct threshold threshold;
		double p_values[40];
		size_t standing = 0;

		for (size_t i = 0; i < count; i++) {
			contrasts[i] =
				(struct contrast){ .log_value = reach * gsl_rng_uniform_pos(rng),
						   .uncertainty = { 1, 2 + rng_below(rng, 5), 0 } };
			p_values[i] = p_value_of(contrasts[i].log_value,
						 contrasts[i].uncertainty.degrees_of_freedom);
			tests_add(&tests, &contrasts[i]);
		}
		threshold = tests_finish(&tests);
		for (size_t i = 0; i < count; i++)
			standing += threshold_passes(&threshold, &contrasts[i]);
		assert_int_equal(standing, holm_rejects(p_values, count));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lone_figure_has_students_interval),
		cmocka_unit_test(variance_is_shared_as_limma_shares_it_but_for_noisy_figures),
		cmocka_unit_test(two_figures_that_share_nothing_get_welchs_test),
		cmocka_unit_test(two_figures_that_drift_together_get_the_paired_test),
		cmocka_unit_test(every_number_of_degrees_has_a_quantile),
		cmocka_unit_test(wild_figures_get_an_interval_that_holds_them),
		cmocka_unit_test(the_threshold_is_holms),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
