#include "harness/stats/estimate.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <math.h>
#include <stdlib.h>

enum tail {
	TAIL_EVEN,
	TAIL_LOWER,
	TAIL_UPPER,
	TAILS
};

/*
 * Runs that happen to miss the long tail look both fast and steady, so Student's interval ends too
 * low. These tails keep 93% coverage or more down to exponential noise: tests/unit/test_coverage.c.
 */
static const double tail_p_values[TAILS] = { 0.025, 0.01, 0.005 };

/* --until stops when the runs look steady, so their spread reads low, by about this over n - 1. */
#define STOPPING_ALLOWANCE 1.5
/* Below 5%, since skewed noise makes the tests a little bolder. */
#define FALSE_FINDINGS 0.04
#define QUANTILES_KEPT 512

/* A measure is the mean of one of these over the mean of the other. */
struct parts {
	double top;
	double bottom;
};

static double known(int64_t value)
{
	return value == UNKNOWN ? (double)NAN : (double)value;
}

static struct parts parts_of(const struct sample *sample, enum measure measure)
{
	const double wall = known(sample->wall_ns);

	if (measure == MEASURE_RATE)
		return (struct parts){ sample->passes, (double)sample_span_ns(sample) / 1e9 };
	if (measure == MEASURE_STRETCH)
		return (struct parts){ wall, known(sample->job_cpu.total_ns) };
	return (struct parts){ wall, 1e9 };
}

struct rounds {
	const struct sample **samples;
	size_t count;
	enum measure measure;
	struct parts mean;
};

#define AUTO_ROUNDS __attribute__((cleanup(rounds_free)))

static void rounds_free(struct rounds *rounds)
{
	free(rounds->samples);
}

static int by_round(const void *first, const void *second)
{
	const struct sample *a = *(const struct sample *const *)first;
	const struct sample *b = *(const struct sample *const *)second;

	if (a->session != b->session)
		return a->session < b->session ? -1 : 1;
	return (a->round > b->round) - (a->round < b->round);
}

void samples_sort_by_round(const struct sample **samples, size_t count)
{
	bool sorted = true;

	for (size_t i = 1; i < count && sorted; i++)
		sorted = by_round(&samples[i - 1], &samples[i]) <= 0;
	if (!sorted)
		qsort(samples, count, sizeof(const struct sample *), by_round);
}

static struct rounds rounds_of(struct series series, enum measure measure)
{
	struct rounds rounds = { .samples = xcalloc(series.count, sizeof(const struct sample *)),
				 .measure = measure };

	for (size_t i = 0; i < series.count; i++)
		if (!series.samples[i]->error)
			rounds.samples[rounds.count++] = series.samples[i];
	samples_sort_by_round(rounds.samples, rounds.count);
	return rounds;
}

/* Returns the measure. */
static double take_means(struct rounds *rounds)
{
	rounds->mean = (struct parts){ 0 };
	for (size_t i = 0; i < rounds->count; i++) {
		const struct parts parts = parts_of(rounds->samples[i], rounds->measure);

		rounds->mean.top += parts.top;
		rounds->mean.bottom += parts.bottom;
	}
	rounds->mean.top /= (double)rounds->count;
	rounds->mean.bottom /= (double)rounds->count;
	return rounds->mean.bottom > 0 ? rounds->mean.top / rounds->mean.bottom : (double)NAN;
}

/* What this sample adds to the logarithm of the measure, to first order. */
static double deviation(const struct rounds *rounds, size_t index)
{
	const struct parts parts = parts_of(rounds->samples[index], rounds->measure);

	return parts.top / rounds->mean.top - parts.bottom / rounds->mean.bottom;
}

/* A log's whole seconds can all be equal, and still say nothing about their fractions. */
static double rounding_variance(const struct rounds *rounds)
{
	const double seconds =
		rounds->measure == MEASURE_RATE ? rounds->mean.bottom : rounds->mean.top / 1e9;
	const double cpu_seconds =
		rounds->measure == MEASURE_STRETCH ? rounds->mean.bottom / 1e9 : (double)INFINITY;

	return rounds->count && rounds->samples[0]->logged ?
		       (pow(seconds, -2) + 2 * pow(cpu_seconds, -2)) / 12 :
		       0;
}

static void set_error(struct estimate *estimate, const struct rounds *top,
		      const struct rounds *bottom)
{
	const double count = (double)top->count;
	double squares = 0;

	if (top->count < FEWEST_FOR_INTERVAL || !(estimate->centre > 0) ||
	    !isfinite(estimate->centre))
		return;
	for (size_t i = 0; i < top->count; i++)
		squares += pow(deviation(top, i) - (bottom ? deviation(bottom, i) : 0), 2);
	estimate->degrees_of_freedom = count - 1;
	estimate->error =
		sqrt(fmax(squares / (count - 1),
			  rounding_variance(top) + (bottom ? rounding_variance(bottom) : 0)) /
		     count);
	if (top->samples[0]->stopped_on_width)
		estimate->error *= 1 + STOPPING_ALLOWANCE / estimate->degrees_of_freedom;
}

struct estimate estimate_unknown(void)
{
	return (struct estimate){ NAN, NAN, NAN, NAN, false };
}

struct estimate estimate_of(struct series series, enum measure measure)
{
	AUTO_ROUNDS struct rounds rounds = rounds_of(series, measure);
	struct estimate estimate = estimate_unknown();

	estimate.value = estimate.centre = take_means(&rounds);
	set_error(&estimate, &rounds, NULL);
	return estimate;
}

/* Leaves the samples that have a partner. A log has rounds only if it has no line too few. */
static void keep_pairs(struct rounds *top, struct rounds *bottom)
{
	const bool ragged = top->count && top->samples[0]->logged && top->count != bottom->count;
	size_t pairs = 0;

	for (size_t i = 0, k = 0; !ragged && i < top->count && k < bottom->count;) {
		const int order = by_round(&top->samples[i], &bottom->samples[k]);

		if (order == 0) {
			top->samples[pairs] = top->samples[i];
			bottom->samples[pairs++] = bottom->samples[k];
		}
		i += order <= 0;
		k += order >= 0;
	}
	top->count = bottom->count = pairs;
}

struct estimate estimate_quotient(struct series top, struct series bottom, enum measure measure)
{
	AUTO_ROUNDS struct rounds upper = rounds_of(top, measure);
	AUTO_ROUNDS struct rounds lower = rounds_of(bottom, measure);
	struct estimate estimate = estimate_unknown();

	estimate.value = take_means(&upper) / take_means(&lower);
	keep_pairs(&upper, &lower);
	if (upper.count < FEWEST_FOR_INTERVAL || !isfinite(estimate.value)) {
		const struct estimate above = estimate_of(top, measure);
		const struct estimate below = estimate_of(bottom, measure);

		return estimate_divide(&above, &below);
	}
	estimate.paired = true;
	estimate.centre = take_means(&upper) / take_means(&lower);
	set_error(&estimate, &upper, &lower);
	/* The baseline went on for other cells, and the machine may have drifted meanwhile. */
	if (upper.samples[0]->stopped_on_width)
		estimate.value = estimate.centre;
	return estimate;
}

struct estimate estimate_divide(const struct estimate *top, const struct estimate *bottom)
{
	const double above = top->error * top->error;
	const double below = bottom->error * bottom->error;
	/* Welch and Satterthwaite. */
	const double degrees_of_freedom =
		pow(above + below, 2) / (above * above / top->degrees_of_freedom +
					 below * below / bottom->degrees_of_freedom);

	if (!(bottom->value > 0))
		return estimate_unknown();
	return (struct estimate){
		.value = top->value / bottom->value,
		.centre = top->centre / bottom->centre,
		.error = sqrt(above + below),
		.degrees_of_freedom = isnan(degrees_of_freedom) ? fmin(top->degrees_of_freedom,
								       bottom->degrees_of_freedom) :
								  degrees_of_freedom,
	};
}

/* GSL finds a quantile by iteration, so those of whole degrees of freedom are remembered. */
static double reach_in_logs(const struct estimate *estimate, enum tail tail)
{
	static double kept[TAILS][QUANTILES_KEPT];
	const double degrees_of_freedom = estimate->degrees_of_freedom;
	double unkept = 0;
	double *quantile = degrees_of_freedom < QUANTILES_KEPT &&
					   degrees_of_freedom == floor(degrees_of_freedom) ?
				   &kept[tail][(size_t)degrees_of_freedom] :
				   &unkept;

	if (*quantile == 0)
		*quantile = gsl_cdf_tdist_Qinv(tail_p_values[tail], degrees_of_freedom);
	return *quantile * estimate->error;
}

static struct interval interval_with(const struct estimate *estimate, enum tail lower,
				     enum tail upper)
{
	if (!isfinite(estimate->error))
		return (struct interval){ NAN, NAN };
	return (struct interval){
		fmin(estimate->value, estimate->centre / exp(reach_in_logs(estimate, lower))),
		fmax(estimate->value, estimate->centre * exp(reach_in_logs(estimate, upper))),
	};
}

struct interval estimate_interval(const struct estimate *estimate)
{
	return interval_with(estimate, TAIL_LOWER, TAIL_UPPER);
}

struct interval estimate_even_interval(const struct estimate *estimate)
{
	return interval_with(estimate, TAIL_EVEN, TAIL_EVEN);
}

double estimate_reach(const struct estimate *estimate)
{
	const struct interval interval = estimate_interval(estimate);

	return fmax(interval.high / estimate->value - 1, 1 - interval.low / estimate->value);
}

double estimate_score(const struct estimate *estimate)
{
	const double distance = fabs(log(estimate->centre));

	if (!isfinite(estimate->error))
		return NAN;
	if (estimate->error == 0)
		return distance == 0 ? 0 : (double)INFINITY;
	return distance / estimate->error;
}

double estimate_p_value_of(double score, double degrees_of_freedom)
{
	if (isnan(score))
		return NAN;
	return score == 0 || isinf(score) ? score == 0 :
					    2 * gsl_cdf_tdist_Q(score, degrees_of_freedom);
}

double estimate_p_value(const struct estimate *estimate)
{
	return estimate_p_value_of(estimate_score(estimate), estimate->degrees_of_freedom);
}

/* Student's t has longer tails than the normal distribution, whatever its freedom. */
double estimate_least_score(size_t ruled_out)
{
	return gsl_cdf_ugaussian_Qinv(FALSE_FINDINGS / 2 / (double)(ruled_out + 1));
}

double estimate_threshold_beside(const double *p_values, size_t count, size_t ruled_out)
{
	AUTO_FREE double *sorted = xcalloc(count, sizeof(*sorted));
	size_t tested = 0;
	double p_threshold = -1;

	for (size_t i = 0; i < count; i++)
		if (!isnan(p_values[i]))
			sorted[tested++] = p_values[i];
	gsl_sort(sorted, 1, tested);
	for (size_t i = 0;
	     i < tested && sorted[i] <= FALSE_FINDINGS / (double)(ruled_out + tested - i); i++)
		p_threshold = sorted[i];
	return p_threshold;
}

double estimate_threshold(const double *p_values, size_t count)
{
	return estimate_threshold_beside(p_values, count, 0);
}
