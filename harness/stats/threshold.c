#include "harness/stats/threshold.h"

#include <stdlib.h>

/* Below 5%, since skewed noise and shared variance make the tests a little bolder. */
#define FALSE_FINDINGS 0.03
/* No lower score has such a p-value, even alone. */
#define LEAST_SCORE 2

static struct threshold threshold_among(size_t tests, double share)
{
	return (struct threshold){ .p_value = share * FALSE_FINDINGS / (double)max_u64(tests, 1) };
}

/* The degrees of freedom are rounded down to a step. */
static bool score_passes(struct threshold *threshold, double score, double degrees_of_freedom)
{
	size_t step;
	bool passes;

	if (!(score > LEAST_SCORE))
		return false;
	step = degrees_of_freedom > 1 ? (size_t)ceil(THRESHOLD_STEPS / degrees_of_freedom - 1e-9) :
					THRESHOLD_STEPS;
	if (score <= threshold->fails[step])
		return false;
	if (threshold->passes[step] > 0 && score >= threshold->passes[step])
		return true;
	passes = p_value_of(score, THRESHOLD_STEPS / (double)step) <= threshold->p_value;
	(passes ? threshold->passes : threshold->fails)[step] = score;
	return passes;
}

bool threshold_passes(struct threshold *threshold, const struct contrast *contrast)
{
	return score_passes(threshold, contrast_score(contrast),
			    contrast->uncertainty.degrees_of_freedom);
}

struct tests tests_new(size_t most, double share)
{
	return (struct tests){ .strictest = threshold_among(most, share), .share = share };
}

void tests_add(struct tests *tests, const struct contrast *contrast)
{
	const double score = contrast_score(contrast);
	const double degrees = contrast->uncertainty.degrees_of_freedom;

	/* Figures that are equal to the last digit, as counts are, could never be a finding. */
	if (!(score > 0) || score_passes(&tests->strictest, score, degrees))
		return;
	if (score > LEAST_SCORE)
		*ARRAY_PUSH(tests->open, tests->open_count) =
			(struct open_test){ (float)fmin(score, 1e30), (float)degrees };
	else
		tests->failed++;
}

/* Each test that stands leaves the error rate to be shared among fewer. */
struct threshold tests_finish(struct tests *tests)
{
	struct threshold threshold;
	size_t before;

	do {
		before = tests->open_count;
		threshold = threshold_among(tests->failed + before, tests->share);
		tests->open_count = 0;
		for (size_t i = 0; i < before; i++)
			if (!score_passes(&threshold, (double)tests->open[i].score,
					  (double)tests->open[i].degrees_of_freedom))
				tests->open[tests->open_count++] = tests->open[i];
	} while (tests->open_count < before);
	free(tests->open);
	return threshold;
}
