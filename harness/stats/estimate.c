#include "harness/stats/estimate.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sf_psi.h>
#include <stdlib.h>

#include "lib/util/digest.h"

/* Below this a variance is the noise of the arithmetic. */
#define LEAST_VARIANCE 1e-20
#define RUNS_DISAGREE_P 0.01
#define ROUNDS_DIFFER_P 0.01

/*
 * A few variances can look alike by chance, so the prior counts for no more than this, nor for more
 * than this share of what the other figures have. A figure that looks noisier than the prior, at a
 * p-value below NOISIER_P, borrows less still. tests/unit/test_coverage.c checks these choices.
 */
#define MOST_PRIOR_DEGREES 10
#define MOST_PRIOR_SHARE 0.5
#define NOISIER_P 0.3

#define TAIL_P 0.025
#define QUANTILE_STEPS 240

/* The variance of one figure's rounds. */
struct spread {
	double variance;
	double degrees_of_freedom;
	double independent; /* the share of those that no other spread has as well */
	bool between_runs; /* the runs add to it, so it is not like the others */
};

/* The sums of a one-way analysis of variance by run. */
struct run_sums {
	double count;
	double runs;
	double between;
	double within;
	double squared_counts;
	double run_variance;
};

static const struct uncertainty unknown = { NAN, NAN, 0 };

struct estimate estimate_unknown(void)
{
	return (struct estimate){ .value = NAN,
				  .log_value = NAN,
				  .interval = { NAN, NAN },
				  .own = unknown,
				  .within_rounds = unknown };
}

static double square(double x)
{
	return x * x;
}

static double mean_of(const struct observation *items, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += items[i].log_value;
	return sum / (double)count;
}

static struct run_sums run_sums_of(const struct observations *all)
{
	const double mean = mean_of(all->items, all->count);
	struct run_sums sums = { .count = (double)all->count };
	double distances = 0;
	double squares = 0;

	for (size_t first = 0, end = 0; first < all->count; first = end) {
		double run_mean;

		while (end < all->count && all->items[end].run == all->items[first].run)
			end++;
		run_mean = mean_of(all->items + first, end - first);
		for (size_t i = first; i < end; i++)
			sums.within += square(all->items[i].log_value - run_mean);
		sums.runs++;
		sums.between += (double)(end - first) * square(run_mean - mean);
		sums.squared_counts += square((double)(end - first));
		distances += run_mean - mean;
		squares += square(run_mean - mean);
	}
	if (sums.runs > 1)
		sums.run_variance = (squares - square(distances) / sums.runs) / (sums.runs - 1);
	return sums;
}

/* Fisher's F test of two sums of squares. */
static bool exceeds(double sum, double degrees, double other_sum, double other_degrees, double p)
{
	return degrees > 0 && other_degrees > 0 && sum > LEAST_VARIANCE &&
	       gsl_cdf_fdist_Q(sum / degrees / fmax(other_sum / other_degrees, LEAST_VARIANCE),
			       degrees, other_degrees) < p;
}

static bool runs_disagree(const struct run_sums *sums, double rounding)
{
	const double degrees = sums->count - sums->runs;

	return exceeds(sums->between, sums->runs - 1, fmax(sums->within, rounding * degrees),
		       degrees, RUNS_DISAGREE_P);
}

/*
 * Runs are a random effect. The more of the variance is theirs, the nearer its degrees of freedom
 * come to those of the runs alone.
 */
static struct spread spread_of(const struct observations *all)
{
	const struct run_sums sums = run_sums_of(all);
	const double between = sums.between / (sums.runs - 1);
	const double within = sums.within / (sums.count - sums.runs);
	const double run_size = sums.squared_counts / sums.count;
	struct spread spread = { .variance = (sums.between + sums.within) / (sums.count - 1),
				 .degrees_of_freedom = sums.count - 1,
				 .independent = 1 };

	if (sums.runs > 1 && sums.count > sums.runs && between > fmax(within, LEAST_VARIANCE)) {
		const double of_runs =
			(between - within) * (sums.runs - 1) / (sums.count - run_size);
		const double share = square(1 - within / between);

		spread.variance = within + of_runs * run_size;
		spread.degrees_of_freedom =
			1 / (share / (sums.runs - 1) + (1 - share) / (sums.count - 1));
		spread.between_runs = true;
	}
	spread.variance = fmax(spread.variance, all->rounding);
	return spread;
}

/* Newton's method, from Smyth's appendix. */
static double trigamma_inverse(double x)
{
	double y = 0.5 + 1 / x;
	double step = y;

	while (fabs(step) > 1e-8 * y) {
		const double trigamma = gsl_sf_psi_1(y);

		step = trigamma * (1 - trigamma / x) / gsl_sf_psi_n(2, y);
		y += step;
	}
	return y;
}

/* What the logarithm of a sample variance falls short by, on average. */
static double log_bias(double degrees_of_freedom)
{
	return gsl_sf_psi(degrees_of_freedom / 2) - log(degrees_of_freedom / 2);
}

struct prior prior_fit(const double *variances, const double *degrees_of_freedom, size_t count)
{
	const double n = (double)count;
	double pooled = 0;
	double mean = 0;
	double excess = 0;
	double degrees;

	for (size_t i = 0; i < count; i++) {
		pooled += variances[i] / n;
		mean += (log(variances[i]) - log_bias(degrees_of_freedom[i])) / n;
	}
	for (size_t i = 0; i < count; i++)
		excess += square(log(variances[i]) - log_bias(degrees_of_freedom[i]) - mean) /
				  (n - 1) -
			  gsl_sf_psi_1(degrees_of_freedom[i] / 2) / n;
	if (excess < 1e-6)
		return (struct prior){ pooled, INFINITY };
	degrees = 2 * trigamma_inverse(excess);
	return (struct prior){ exp(mean + log_bias(degrees)), degrees };
}

static struct prior prior_of(const struct spread *spreads, size_t count)
{
	AUTO_FREE double *variances = xcalloc(count, sizeof(*variances));
	AUTO_FREE double *degrees = xcalloc(count, sizeof(*degrees));
	struct prior prior;
	double independent = 0;
	double all = 0;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (!(spreads[i].variance > LEAST_VARIANCE) || spreads[i].between_runs)
			continue;
		variances[kept] = spreads[i].variance;
		degrees[kept++] = spreads[i].degrees_of_freedom;
		all += spreads[i].degrees_of_freedom;
		independent += spreads[i].degrees_of_freedom * spreads[i].independent;
	}
	if (kept < 2)
		return (struct prior){ 0, 0 };
	prior = prior_fit(variances, degrees, kept);
	prior.degrees_of_freedom =
		fmin(fmin(prior.degrees_of_freedom, MOST_PRIOR_DEGREES),
		     MOST_PRIOR_SHARE * fmax(independent - all / (double)kept, 0));
	return prior;
}

static struct uncertainty moderated(const struct spread *spread, struct prior prior,
				    const struct observations *all)
{
	const double own = spread->degrees_of_freedom;
	double borrowed = spread->between_runs ? 0 : prior.degrees_of_freedom;
	double variance;

	if (isnan(spread->variance))
		return unknown;
	if (borrowed > 0) {
		const double p =
			gsl_cdf_chisq_Q(own * fmin(spread->variance / prior.variance, 100), own);

		borrowed *= square(fmin(p / NOISIER_P, 1));
	}
	variance = (borrowed * prior.variance + own * spread->variance) / (borrowed + own);
	variance = fmax(variance, all->rounding) * square(all->widening);
	return (struct uncertainty){ sqrt(variance / (double)all->count + square(all->offset)),
				     (borrowed + own) * spread->independent,
				     borrowed * spread->independent };
}

/* The sums of a two-way analysis of variance by figure and round. */
struct round_sums {
	double of_rounds;
	double round_degrees;
	double left;
	double left_degrees;
};

/* Works out the spreads of figures of the same rounds, once each round's mean is taken off. */
static void block_by_round(const struct observations *all, const size_t *members, size_t count,
			   struct spread *spreads, struct round_sums *sums)
{
	const size_t rounds = all[members[0]].count;
	const double independent = 1 - 1 / (double)count;
	AUTO_FREE struct observation *means = xcalloc(rounds, sizeof(*means));
	AUTO_FREE struct observation *left = xcalloc(rounds, sizeof(*left));

	for (size_t i = 0; i < count; i++)
		for (size_t k = 0; k < rounds; k++)
			means[k].log_value += all[members[i]].items[k].log_value / (double)count;
	for (size_t i = 0; i < count; i++) {
		const struct observations residuals = { .items = left, .count = rounds };
		struct spread *spread = &spreads[members[i]];
		struct run_sums own;

		for (size_t k = 0; k < rounds; k++) {
			left[k] = all[members[i]].items[k];
			left[k].log_value -= means[k].log_value;
		}
		own = run_sums_of(&residuals);
		sums->left += own.between + own.within;
		*spread = spread_of(&residuals);
		spread->variance /= independent;
		spread->independent = independent;
	}
	sums->left_degrees += (double)((count - 1) * (rounds - 1));
	sums->of_rounds +=
		(double)count *
		run_sums_of(&(struct observations){ .items = means, .count = rounds }).within;
	sums->round_degrees += (double)(rounds - 1);
}

static int by_rounds_digest(const void *first, const void *second, void *estimates)
{
	const struct estimate *all = estimates;

	return ORDER(all[*(const size_t *)first].rounds_digest,
		     all[*(const size_t *)second].rounds_digest);
}

/* Blocking costs degrees of freedom, so it is done only where the rounds clearly differ. */
static void remove_drift(struct estimate *estimates, const struct observations *all, size_t count)
{
	AUTO_FREE struct spread *spreads = xcalloc(count, sizeof(*spreads));
	AUTO_FREE size_t *order = xcalloc(count, sizeof(*order));
	struct round_sums sums = { 0 };
	struct prior prior;

	for (size_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_rounds_digest, estimates);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !by_rounds_digest(&order[first], &order[end], estimates))
			end++;
		if (end - first > 1 && all[order[first]].count >= FEWEST_FOR_INTERVAL)
			block_by_round(all, order + first, end - first, spreads, &sums);
	}
	if (!exceeds(sums.of_rounds, sums.round_degrees, sums.left, sums.left_degrees,
		     ROUNDS_DIFFER_P))
		return;
	prior = prior_of(spreads, count);
	for (size_t i = 0; i < count; i++)
		if (spreads[i].independent > 0)
			estimates[i].within_rounds = moderated(&spreads[i], prior, &all[i]);
}

static void describe_rounds(struct estimate *estimate, const struct observations *all)
{
	const struct run_sums sums = run_sums_of(all);
	const uint64_t shape[] = { all->group, all->count };

	estimate->count = all->count;
	estimate->runs = (size_t)sums.runs;
	estimate->run_variance = sums.run_variance;
	estimate->runs_disagree = runs_disagree(&sums, all->rounding);
	estimate->runs_digest = DIGEST_START;
	estimate->rounds_digest = digest_bytes(DIGEST_START, shape, sizeof(shape));
	for (size_t i = 0; i < all->count; i++) {
		const struct observation *one = &all->items[i];
		const uint64_t round[] = { one->run, (uint64_t)one->round };

		if (!i || one->run != one[-1].run)
			estimate->runs_digest =
				digest_bytes(estimate->runs_digest, &one->run, sizeof(one->run));
		estimate->rounds_digest =
			digest_bytes(estimate->rounds_digest, round, sizeof(round));
	}
}

/* GSL finds each quantile by iteration, so they are remembered, in steps of 1 over the degrees. */
static double quantile_at(size_t step)
{
	static double known[QUANTILE_STEPS + 1];

	if (known[step] == 0)
		known[step] = step ? gsl_cdf_tdist_Qinv(TAIL_P, QUANTILE_STEPS / (double)step) :
				     gsl_cdf_ugaussian_Qinv(TAIL_P);
	return known[step];
}

static struct interval interval_of(double value, double log_value, struct uncertainty uncertainty)
{
	const double place = QUANTILE_STEPS / fmax(uncertainty.degrees_of_freedom, 1);
	const size_t step = min_u64((size_t)place, QUANTILE_STEPS - 1);
	const double quantile =
		quantile_at(step) +
		(place - (double)step) * (quantile_at(step + 1) - quantile_at(step));
	const double reach = quantile * uncertainty.error;

	if (isnan(reach) || isnan(log_value))
		return (struct interval){ NAN, NAN };
	/* A value of 0 lies below the resolution that its logarithm was taken at. */
	return (struct interval){ fmin(exp(log_value - reach), value),
				  fmax(exp(log_value + reach), value) };
}

/* The interval of a bound is open on one side. */
static struct interval opened(struct interval interval, double raised, double lowered)
{
	if (isinf(raised) && isfinite(interval.low))
		interval.low = 0;
	if (isinf(lowered) && isfinite(interval.high))
		interval.high = INFINITY;
	return interval;
}

void estimates_finish(struct estimate *estimates, const struct observations *all, size_t count)
{
	AUTO_FREE struct spread *spreads = xcalloc(count, sizeof(*spreads));
	struct prior prior;

	for (size_t i = 0; i < count; i++) {
		describe_rounds(&estimates[i], &all[i]);
		spreads[i] = all[i].count < FEWEST_FOR_INTERVAL ?
				     (struct spread){ .variance = NAN } :
				     spread_of(&all[i]);
	}
	prior = prior_of(spreads, count);
	for (size_t i = 0; i < count; i++) {
		struct estimate *one = &estimates[i];

		one->own = one->within_rounds = moderated(&spreads[i], prior, &all[i]);
		one->interval = opened(interval_of(one->value, one->log_value, one->own),
				       one->raised, one->lowered);
	}
	remove_drift(estimates, all, count);
}

bool estimate_is_bound(const struct estimate *estimate)
{
	return isinf(estimate->raised + estimate->lowered);
}

double estimate_half_width(const struct estimate *estimate)
{
	return estimate_is_bound(estimate) ? (double)INFINITY :
					     estimate->interval.high / estimate->value - 1;
}

/* Welch and Satterthwaite. What both borrowed counts once, and none of it from each other. */
static struct uncertainty combined(struct uncertainty a, struct uncertainty b)
{
	const double first = square(a.error);
	const double second = square(b.error);
	const double shares =
		square(first) / a.degrees_of_freedom + square(second) / b.degrees_of_freedom;
	const double own = a.degrees_of_freedom - a.borrowed + b.degrees_of_freedom - b.borrowed;
	const double most = own + fmax(a.borrowed + b.borrowed - MOST_PRIOR_SHARE * own, 0) / 2;

	return (struct uncertainty){
		.error = sqrt(first + second),
		.degrees_of_freedom =
			shares > 0 ? fmin(square(first + second) / shares, most) : most,
	};
}

/* Each run counts as one observation. A side that has one run is taken to vary as the other. */
static struct uncertainty between_runs(const struct estimate *a, const struct estimate *b,
				       struct uncertainty least)
{
	const double first = (double)a->runs;
	const double second = (double)b->runs;
	const double degrees = first + second - 2;
	const double variance =
		((first - 1) * a->run_variance + (second - 1) * b->run_variance) / degrees;

	return (struct uncertainty){ fmax(sqrt(variance / first + variance / second), least.error),
				     degrees, 0 };
}

struct contrast contrast_of(const struct estimate *top, const struct estimate *bottom)
{
	struct contrast contrast = {
		.value = top->value == bottom->value ? 1 : top->value / bottom->value,
		.log_value = top->log_value - bottom->log_value,
		.uncertainty = top->rounds_digest == bottom->rounds_digest ?
				       combined(top->within_rounds, bottom->within_rounds) :
				       combined(top->own, bottom->own),
		.raised = top->raised + bottom->lowered,
		.lowered = top->lowered + bottom->raised,
	};

	if (top->runs_digest == bottom->runs_digest ||
	    (top->cancels_drift && !top->runs_disagree && !bottom->runs_disagree))
		return contrast;
	if (top->runs + bottom->runs <= 2)
		contrast.drift_unknown = true;
	else if (!isnan(contrast.uncertainty.error))
		contrast.uncertainty = between_runs(top, bottom, contrast.uncertainty);
	return contrast;
}

struct interval contrast_interval(const struct contrast *contrast)
{
	return opened(interval_of(contrast->value, contrast->log_value, contrast->uncertainty),
		      contrast->raised, contrast->lowered);
}

double contrast_disturbed(const struct contrast *contrast)
{
	return contrast->log_value > 0 ? contrast->raised : contrast->lowered;
}

bool contrast_exceeds(const struct contrast *contrast, double explained)
{
	const struct interval interval = interval_of(1, 0, contrast->uncertainty);

	return fabs(contrast->log_value) - log(interval.high) > explained;
}

double contrast_score(const struct contrast *contrast)
{
	const double distance = fabs(contrast->log_value);

	if (isnan(distance) || isnan(contrast->uncertainty.error))
		return NAN;
	return distance > sqrt(LEAST_VARIANCE) ? distance / contrast->uncertainty.error : 0;
}

double p_value_of(double score, double degrees_of_freedom)
{
	return isinf(score) ? 0 : 2 * gsl_cdf_tdist_Q(score, degrees_of_freedom);
}
