#include "harness/stats/differences.h"

/* Rows are the same if their interval shows that they differ by no more than this. */
#define SAME_WITHIN 0.10
/* A share of the error rate. A job has so many figures that they would drown the main ones. */
#define MAIN_SHARE 0.25

/* A baseline has no load, and its Ratio is 1. */
static bool is_tested(const struct cell *cell, size_t measure)
{
	return measure >= MEASURE_TIME &&
	       !(block_is_baseline(cell->block) &&
		 (measure == MEASURE_RATIO || measure == MEASURE_LOAD_RATE));
}

/* OUTCOME_UNSETTLED, and the contrast, if the two can be tested; otherwise why not. */
static enum outcome prepare(const struct cell *a, const struct cell *b, size_t measure,
			    struct contrast *contrast)
{
	const struct estimate *top = &a->figures[measure];
	const struct estimate *bottom = &b->figures[measure];

	*contrast = contrast_of(top, bottom);
	if (!is_tested(a, measure) || !top->count || !bottom->count ||
	    a->row->target->other != b->row->target->other)
		return OUTCOME_NONE;
	if (a->row->host != b->row->host && !top->cancels_drift)
		return OUTCOME_SEPARATE_MACHINES;
	return contrast->drift_unknown ? OUTCOME_SEPARATE_RUNS : OUTCOME_UNSETTLED;
}

/* Does not tell OUTCOME_SAME from OUTCOME_UNSETTLED. */
static enum outcome test(const struct cell *a, const struct cell *b, size_t measure,
			 struct contrast *contrast)
{
	const enum outcome outcome = prepare(a, b, measure, contrast);
	double disturbed;

	if (outcome != OUTCOME_UNSETTLED ||
	    !threshold_passes(&a->table->thresholds[measure >= MEASURE_METRICS], contrast))
		return outcome;
	disturbed = contrast_disturbed(contrast);
	if (isinf(disturbed))
		return OUTCOME_NONE;
	return disturbed == 0 || contrast_exceeds(contrast, disturbed) ? OUTCOME_DIFFERS :
									 OUTCOME_DISTURBED;
}

/* Adds the tests of the first of these cells against those that follow it in its block. */
static void add_tests(struct cells cells, struct tests *tests)
{
	const struct cell *a = cells.items[0];
	struct contrast contrast;

	for (size_t measure = 0; measure < a->table->measure_count; measure++) {
		if (!is_tested(a, measure) || !a->figures[measure].count)
			continue;
		for (size_t i = 1; i < cells.count && cells.items[i]->block == a->block; i++)
			if (prepare(a, cells.items[i], measure, &contrast) == OUTCOME_UNSETTLED)
				tests_add(&tests[measure >= MEASURE_METRICS], &contrast);
	}
}

void differences_set_thresholds(struct summary *summary)
{
	struct tests tests[2];
	double main_share = 1;
	size_t most = 0;

	for_each(table, summary->tables) {
		most += table->cells.count * table->cells.count * table->measure_count;
		main_share = table->view_count ? MAIN_SHARE : main_share;
	}
	tests[0] = tests_new(most, main_share);
	tests[1] = tests_new(most, 1 - main_share);
	summary->thresholds = xcalloc(COUNT_OF(tests), sizeof(*summary->thresholds));
	for_each(table, summary->tables) {
		for (struct cells rest = table->cells; rest.count; rest.items++, rest.count--)
			add_tests(rest, tests);
		table->thresholds = summary->thresholds;
	}
	for (size_t i = 0; i < COUNT_OF(tests); i++)
		summary->thresholds[i] = tests_finish(&tests[i]);
}

bool cells_differ(const struct cell *a, const struct cell *b, size_t measure)
{
	struct contrast contrast;

	return test(a, b, measure, &contrast) == OUTCOME_DIFFERS;
}

struct difference difference_of(const struct cell *a, const struct cell *b, size_t measure)
{
	struct contrast contrast;
	struct difference difference = { .outcome = test(a, b, measure, &contrast),
					 .interval = { NAN, NAN },
					 .within = NAN };

	difference.factor = contrast.value;
	if (difference.outcome == OUTCOME_UNSETTLED && isinf(contrast.raised + contrast.lowered))
		difference.outcome = OUTCOME_NONE;
	if (difference.outcome > OUTCOME_UNSETTLED)
		return difference;
	difference.interval = contrast_interval(&contrast);
	if (difference.outcome != OUTCOME_UNSETTLED)
		return difference;
	if (fmax(difference.interval.high, 1 / difference.interval.low) - 1 <= SAME_WITHIN) {
		difference.outcome = OUTCOME_SAME;
		/* A disturbance could as well hide a difference. */
		difference.within = fmax(difference.interval.high * exp(contrast.lowered),
					 exp(contrast.raised) / difference.interval.low) -
				    1;
	}
	return difference;
}
