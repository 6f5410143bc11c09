#include "harness/stats/estimate.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <math.h>
#include <stdlib.h>

#define EVEN_TAIL 0.025
/*
 * Runs that happen to miss the long tail look both fast and steady, so Student's interval ends too
 * low. These tails keep 93% coverage or more down to exponential noise: tests/unit/test_coverage.c.
 */
#define UPPER_TAIL 0.005
#define LOWER_TAIL 0.0125
/* Below 5%, since skewed noise and --until both make the tests a little bolder. */
#define FALSE_FINDINGS 0.04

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

struct side {
	const struct sample **samples;
	size_t count;
	enum measure measure;
	struct parts mean;
};

#define AUTO_SIDE __attribute__((cleanup(side_free)))

static void side_free(struct side *side)
{
	free(side->samples);
}

static int by_round(const void *first, const void *second)
{
	const struct sample *a = *(const struct sample *const *)first;
	const struct sample *b = *(const struct sample *const *)second;

	if (a->session != b->session)
		return a->session < b->session ? -1 : 1;
	return (a->round > b->round) - (a->round < b->round);
}

static struct side side_of(struct series series, enum measure measure)
{
	struct side side = { .samples = xcalloc(series.count, sizeof(const struct sample *)),
			     .measure = measure };

	for (size_t i = 0; i < series.count; i++)
		if (!series.samples[i]->error)
			side.samples[side.count++] = series.samples[i];
	qsort(side.samples, side.count, sizeof(const struct sample *), by_round);
	return side;
}

/* Returns the measure. */
static double take_means(struct side *side)
{
	side->mean = (struct parts){ 0 };
	for (size_t i = 0; i < side->count; i++) {
		const struct parts parts = parts_of(side->samples[i], side->measure);

		side->mean.top += parts.top / (double)side->count;
		side->mean.bottom += parts.bottom / (double)side->count;
	}
	return side->mean.bottom > 0 ? side->mean.top / side->mean.bottom : (double)NAN;
}

/* What this sample adds to the logarithm of the measure, to first order. */
static double deviation(const struct side *side, size_t index)
{
	const struct parts parts = parts_of(side->samples[index], side->measure);

	return parts.top / side->mean.top - parts.bottom / side->mean.bottom;
}

/* A log's whole seconds can all be equal, and still say nothing about their fractions. */
static double rounding_variance(const struct side *side)
{
	const double seconds =
		side->measure == MEASURE_RATE ? side->mean.bottom : side->mean.top / 1e9;
	const double cpu_seconds =
		side->measure == MEASURE_STRETCH ? side->mean.bottom / 1e9 : (double)INFINITY;

	return side->count && side->samples[0]->logged ?
		       (pow(seconds, -2) + 2 * pow(cpu_seconds, -2)) / 12 :
		       0;
}

static void set_error(struct estimate *estimate, const struct side *top, const struct side *bottom)
{
	const double count = (double)top->count;
	double squares = 0;

	if (top->count < FEWEST_FOR_INTERVAL || !(estimate->centre > 0) ||
	    !isfinite(estimate->centre))
		return;
	for (size_t i = 0; i < top->count; i++)
		squares += pow(deviation(top, i) - (bottom ? deviation(bottom, i) : 0), 2);
	estimate->freedom = count - 1;
	estimate->error =
		sqrt(fmax(squares / (count - 1),
			  rounding_variance(top) + (bottom ? rounding_variance(bottom) : 0)) /
		     count);
}

struct estimate estimate_unknown(void)
{
	return (struct estimate){ NAN, NAN, NAN, NAN, false };
}

struct estimate estimate_of(struct series series, enum measure measure)
{
	AUTO_SIDE struct side side = side_of(series, measure);
	struct estimate estimate = estimate_unknown();

	estimate.value = estimate.centre = take_means(&side);
	set_error(&estimate, &side, NULL);
	return estimate;
}

/* Leaves the samples that have a partner. A log has rounds only if it has no line too few. */
static void keep_pairs(struct side *top, struct side *bottom)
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
	const struct estimate above = estimate_of(top, measure);
	const struct estimate below = estimate_of(bottom, measure);
	struct estimate estimate = estimate_divide(&above, &below);
	AUTO_SIDE struct side upper = side_of(top, measure);
	AUTO_SIDE struct side lower = side_of(bottom, measure);

	keep_pairs(&upper, &lower);
	if (upper.count < FEWEST_FOR_INTERVAL || isnan(estimate.error))
		return estimate;
	estimate.paired = true;
	estimate.error = NAN;
	estimate.centre = take_means(&upper) / take_means(&lower);
	set_error(&estimate, &upper, &lower);
	return estimate;
}

struct estimate estimate_divide(const struct estimate *top, const struct estimate *bottom)
{
	const double above = top->error * top->error;
	const double below = bottom->error * bottom->error;
	/* Welch and Satterthwaite. */
	const double freedom = pow(above + below, 2) /
			       (above * above / top->freedom + below * below / bottom->freedom);

	if (!(bottom->value > 0))
		return estimate_unknown();
	return (struct estimate){
		.value = top->value / bottom->value,
		.centre = top->centre / bottom->centre,
		.error = sqrt(above + below),
		.freedom = isnan(freedom) ? fmin(top->freedom, bottom->freedom) : freedom,
	};
}

static struct interval interval_with(const struct estimate *estimate, double lower_tail,
				     double upper_tail)
{
	if (!isfinite(estimate->error))
		return (struct interval){ NAN, NAN };
	return (struct interval){
		fmin(estimate->value,
		     estimate->centre / exp(gsl_cdf_tdist_Qinv(lower_tail, estimate->freedom) *
					    estimate->error)),
		fmax(estimate->value,
		     estimate->centre * exp(gsl_cdf_tdist_Qinv(upper_tail, estimate->freedom) *
					    estimate->error)),
	};
}

struct interval estimate_interval(const struct estimate *estimate)
{
	return interval_with(estimate, LOWER_TAIL, UPPER_TAIL);
}

struct interval estimate_even_interval(const struct estimate *estimate)
{
	return interval_with(estimate, EVEN_TAIL, EVEN_TAIL);
}

double estimate_reach(const struct estimate *estimate)
{
	const struct interval interval = estimate_interval(estimate);

	return fmax(interval.high / estimate->value - 1, 1 - interval.low / estimate->value);
}

double estimate_chance(const struct estimate *estimate)
{
	const double distance = fabs(log(estimate->centre));

	if (!isfinite(estimate->error))
		return NAN;
	if (estimate->error == 0)
		return distance == 0;
	return 2 * gsl_cdf_tdist_Q(distance / estimate->error, estimate->freedom);
}

double estimate_bar(const double *chances, size_t count)
{
	AUTO_FREE double *sorted = xcalloc(count, sizeof(*sorted));
	size_t tested = 0;
	double bar = -1;

	for (size_t i = 0; i < count; i++)
		if (!isnan(chances[i]))
			sorted[tested++] = chances[i];
	gsl_sort(sorted, 1, tested);
	for (size_t i = 0; i < tested && sorted[i] <= FALSE_FINDINGS / (double)(tested - i); i++)
		bar = sorted[i];
	return bar;
}
