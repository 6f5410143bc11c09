#include "harness/stats/changepoints.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <stdlib.h>
#include <string.h>

/* The median distance between two normal values, in standard deviations. */
#define MEDIAN_DISTANCE 0.9539
/* Equal values would have no noise, and the least change would be a step. */
#define LEAST_DEVIATION 0.002
#define LEVELS_PER_DEVIATION 4
/* The loss stops growing at three standard deviations, or at this share of the penalty. */
#define LEAST_CAP 9
#define CAP_SHARE 0.6
#define FEWEST_SETTLED 4
#define FEWEST_UNSTEADY 3
/* One value may be wild, and one more for so many. It lies this much further out than the rest. */
#define VALUES_PER_WILD 20
#define WILD_FACTOR 1.5
/* Noise that wandered more slowly still could not be told from steps. */
#define MOST_CORRELATION 0.8
/* False steps hide some of the correlation. tests/unit/test_changepoints.c checks this figure. */
#define CORRELATION_PENALTY 5
/* Two levels are modes of the noise if the values go between them so often, so near to a step. */
#define FEWEST_SWITCHES 5
#define SWITCHES_WITHIN 60

struct problem {
	const double *values;
	size_t count;
	double deviation;
	double penalty; /* for each change point, in squared standard deviations */
	/* The most loss of one value. Two wild values outweigh the penalty, and one cannot. */
	double cap;
};

static double loss_of(const struct problem *problem, size_t index, double level)
{
	const double distance = (problem->values[index] - level) / problem->deviation;

	return fmin(distance * distance, problem->cap);
}

/* The levels that are tried: the values on a grid, each once. Returns their number. */
static size_t list_levels(const struct problem *problem, double *levels)
{
	const double grid = problem->deviation / LEVELS_PER_DEVIATION;
	size_t count = 0;

	for (size_t i = 0; i < problem->count; i++)
		levels[i] = round(problem->values[i] / grid) * grid;
	gsl_sort(levels, 1, problem->count);
	for (size_t i = 0; i < problem->count; i++)
		if (!count || levels[i] != levels[count - 1])
			levels[count++] = levels[i];
	return count;
}

/* Dynamic programming. Sets last[i] to the last segment of the best partition of values 0 to i. */
static void partition(const struct problem *problem, struct segment *last)
{
	AUTO_FREE double *levels = xcalloc(problem->count, sizeof(*levels));
	AUTO_FREE double *costs = xcalloc(problem->count, sizeof(*costs));
	AUTO_FREE size_t *starts = xcalloc(problem->count, sizeof(*starts));
	const size_t level_count = list_levels(problem, levels);
	double best = 0;

	for (size_t i = 0; i < problem->count; i++) {
		const double anew = best + problem->penalty;

		best = INFINITY;
		for (size_t k = 0; k < level_count; k++) {
			if (anew < costs[k]) {
				costs[k] = anew;
				starts[k] = i;
			}
			costs[k] += loss_of(problem, i, levels[k]);
			if (costs[k] < best) {
				best = costs[k];
				last[i] = (struct segment){ starts[k], levels[k] };
			}
		}
	}
}

static size_t end_of(const struct problem *problem, const struct segments *segments, size_t index)
{
	return index + 1 < segments->count ? segments->items[index + 1].start : problem->count;
}

/* Moves each level to the mean of its values that are not wild. Returns their deviation. */
static double refine(const struct problem *problem, struct segments *segments)
{
	AUTO_FREE double *near = xcalloc(problem->count, sizeof(*near));
	double squares = 0;
	size_t freedom = 0;

	for (size_t k = 0; k < segments->count; k++) {
		struct segment *segment = &segments->items[k];
		size_t count = 0;

		for (size_t i = segment->start; i < end_of(problem, segments, k); i++)
			if (loss_of(problem, i, segment->level) < problem->cap)
				near[count++] = problem->values[i];
		if (!count)
			continue;
		segment->level = gsl_stats_mean(near, 1, count);
		squares += gsl_stats_tss(near, 1, count);
		freedom += count - 1;
	}
	return freedom ? fmax(sqrt(squares / (double)freedom), LEAST_DEVIATION) :
			 problem->deviation;
}

/* `segments` has room for one for each value. Returns as refine() does. */
static double fit(const struct problem *problem, struct segments *segments)
{
	AUTO_FREE struct segment *last = xcalloc(problem->count, sizeof(*last));
	size_t first = problem->count;

	partition(problem, last);
	for (size_t end = problem->count; end; end = last[end - 1].start)
		segments->items[--first] = last[end - 1];
	segments->count = problem->count - first;
	memmove(segments->items, &segments->items[first], segments->count * sizeof(*last));
	return refine(problem, segments);
}

/* Estimates the deviation from the differences of neighbours, of which a step spoils only one. */
static double first_deviation(const double *values, size_t count)
{
	AUTO_FREE double *distances = xcalloc(count, sizeof(*distances));

	for (size_t i = 1; i < count; i++)
		distances[i - 1] = fabs(values[i] - values[i - 1]);
	return fmax(gsl_stats_median(distances, 1, count - 1) / MEDIAN_DISTANCE, LEAST_DEVIATION);
}

/* Whether each value is near the level of a segment that has lasted. */
static void find_settled(const struct problem *problem, const struct segments *segments,
			 double *levels, bool *settled)
{
	for (size_t k = 0; k < segments->count; k++) {
		const size_t start = segments->items[k].start;
		const size_t end = end_of(problem, segments, k);
		size_t near = 0;

		for (size_t i = start; i < end; i++) {
			levels[i] = segments->items[k].level;
			settled[i] = loss_of(problem, i, levels[i]) < problem->cap;
			near += settled[i];
		}
		if (k && near < FEWEST_SETTLED)
			memset(&settled[start], false, end - start);
	}
}

/* -1 or 1 for a wild value below or above the level; otherwise 0. */
static int side_of(const struct problem *problem, size_t index, double level)
{
	if (loss_of(problem, index, level) < problem->cap)
		return 0;
	return problem->values[index] > level ? 1 : -1;
}

/*
 * A regression may make the runs unsteady too. They are then all wild, or fall into short segments.
 * Such values in a row, all on one side of the last settled level, become one segment.
 */
static void gather_unsteady(const struct problem *problem, struct segments *segments)
{
	AUTO_FREE double *levels = xcalloc(problem->count, sizeof(*levels));
	AUTO_FREE bool *settled = xcalloc(problem->count, sizeof(*settled));
	double steady = segments->items->level;

	find_settled(problem, segments, levels, settled);
	for (size_t first = 0, end; first < problem->count; first = max_u64(end, first + 1)) {
		const int side = settled[first] ? 0 : side_of(problem, first, steady);
		double mean;

		steady = settled[first] ? levels[first] : steady;
		for (end = first; side && end < problem->count && !settled[end] &&
				  side_of(problem, end, steady) == side;)
			end++;
		mean = gsl_stats_mean(&problem->values[first], 1, end - first);
		for (size_t i = first; i < end && end - first >= FEWEST_UNSTEADY; i++)
			levels[i] = mean;
	}
	segments->count = 0;
	for (size_t i = 0; i < problem->count; i++)
		if (!i || levels[i] != levels[i - 1])
			segments->items[segments->count++] = (struct segment){ i, levels[i] };
}

/*
 * The values, with their segment's level in place of each wild one. Only a few can be wild: more
 * are part of the noise, as those of a second mode are.
 */
static double *without_wild(const struct problem *problem, const struct segments *segments)
{
	AUTO_FREE double *distances = xcalloc(problem->count, sizeof(*distances));
	double *values = xcalloc(problem->count, sizeof(*values));
	double limit;

	for (size_t i = 0, k = 0; i < problem->count; i++) {
		k += i == end_of(problem, segments, k);
		values[i] = segments->items[k].level;
		distances[i] = fabs(problem->values[i] - values[i]);
	}
	limit = gsl_stats_select(distances, 1, problem->count,
				 problem->count - 2 - problem->count / VALUES_PER_WILD);
	limit = fmax(WILD_FACTOR * limit, sqrt(problem->cap) * problem->deviation);
	for (size_t i = 0; i < problem->count; i++)
		if (fabs(problem->values[i] - values[i]) <= limit)
			values[i] = problem->values[i];
	return values;
}

/*
 * Moves each level to the mean of its values. Returns the variance of what neither the levels nor
 * the value before explain: the noise is taken for a first-order autoregression.
 */
static double unexplained(const struct problem *problem, struct segments *segments)
{
	double squares = 0;
	double products = 0;
	double before = 0;
	double correlation;
	double inner;

	for (size_t k = 0; k < segments->count; k++) {
		struct segment *segment = &segments->items[k];
		const size_t end = end_of(problem, segments, k);

		segment->level =
			gsl_stats_mean(&problem->values[segment->start], 1, end - segment->start);
		for (size_t i = segment->start; i < end; i++) {
			const double residual = problem->values[i] - segment->level;

			squares += residual * residual;
			products += residual * before;
			before = residual;
		}
	}
	correlation = fmin(fmax(products / squares, 0), MOST_CORRELATION);
	/* The exact likelihood treats the two ends apart. */
	inner = squares - pow(problem->values[0] - segments->items->level, 2) - before * before;
	squares += correlation * (correlation * inner - 2 * products);
	squares /= pow(1 - correlation * correlation, 1 / (double)problem->count);
	return fmax(squares / (double)problem->count, LEAST_DEVIATION * LEAST_DEVIATION);
}

/* The size of the step before a segment, or 0 if it only goes from one mode to the other. */
static double step_at(const struct problem *problem, const struct segments *segments, size_t index)
{
	const struct segment *next = &segments->items[index];
	const double step = fabs(next->level - next[-1].level);
	const size_t end = min_u64(next->start + SWITCHES_WITHIN, problem->count);
	const struct segment *current = NULL;
	size_t stays = 0;

	/* A stay takes two values in a row, so that wild ones make none. */
	for (size_t i = max_u64(next->start, SWITCHES_WITHIN) - SWITCHES_WITHIN + 1; i < end; i++) {
		for (const struct segment *side = next - 1; side <= next; side++) {
			if (side != current && fabs(problem->values[i] - side->level) < step / 3 &&
			    fabs(problem->values[i - 1] - side->level) < step / 3) {
				current = side;
				stays++;
			}
		}
	}
	return stays > FEWEST_SWITCHES ? 0 : step;
}

/* The segment whose step explains least; those below `least_step` go first. 0 if there is none. */
static size_t weakest_of(const struct problem *problem, const struct segments *segments,
			 double least_step)
{
	double least = INFINITY;
	size_t weakest = 0;

	for (size_t k = 1; k < segments->count; k++) {
		const size_t start = segments->items[k].start;
		const double before = (double)(start - segments->items[k - 1].start);
		const double after = (double)(end_of(problem, segments, k) - start);
		const double step = step_at(problem, segments, k);
		const double gain = step < least_step ? step - least_step :
							step * step / (1 / before + 1 / after);

		if (gain < least) {
			least = gain;
			weakest = k;
		}
	}
	return weakest;
}

/* Takes the steps out one by one, and returns the stage with the best penalised likelihood. */
static struct segments best_subset(const struct problem *problem, struct segments *all,
				   double least_step)
{
	/* The likelihood ratio that Student's t of the penalty amounts to. */
	const double penalty =
		log1p((problem->penalty + CORRELATION_PENALTY) / (double)(problem->count - 2));
	struct segments best = { xcalloc(all->count, sizeof(*best.items)), 0 };
	double least = INFINITY;

	for (;;) {
		const double cost = log(unexplained(problem, all)) + penalty * (double)all->count;
		const size_t weakest = weakest_of(problem, all, least_step);

		if (cost < least && (!weakest || step_at(problem, all, weakest) >= least_step)) {
			least = cost;
			best.count = all->count;
			memcpy(best.items, all->items, all->count * sizeof(*all->items));
		}
		if (!weakest)
			return best;
		memmove(&all->items[weakest], &all->items[weakest + 1],
			(--all->count - weakest) * sizeof(*all->items));
	}
}

struct segments segments_of(const double *values, size_t count, double error_rate,
			    double least_step)
{
	struct problem problem = { .values = values, .count = count };
	AUTO_SEGMENTS struct segments segments = { xcalloc(count, sizeof(*segments.items)), 0 };
	AUTO_FREE double *kept = NULL;

	if (count < FEWEST_FOR_CHANGEPOINT) {
		struct segments whole = { 0 };

		if (count)
			ARRAY_PUSH(whole.items, whole.count)->level =
				gsl_stats_mean(values, 1, count);
		return whole;
	}
	/* Bonferroni's bound over the possible steps, with Student's t for the noise. */
	problem.penalty =
		pow(gsl_cdf_tdist_Qinv(error_rate / 2 / (double)count, (double)count - 2), 2);
	problem.cap = fmax(LEAST_CAP, CAP_SHARE * problem.penalty);
	problem.deviation = first_deviation(values, count);
	problem.deviation = fit(&problem, &segments);
	fit(&problem, &segments);
	gather_unsteady(&problem, &segments);
	problem.values = kept = without_wild(&problem, &segments);
	return best_subset(&problem, &segments, least_step);
}

void segments_free(struct segments *segments)
{
	free(segments->items);
}
