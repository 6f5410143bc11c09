#include "harness/stats/differences.h"

#include <math.h>

/* Rows are the same if their interval shows that they differ by no more than this. */
#define SAME_WITHIN 0.10
/* Of the error rate. A job has so many figures of its own that they would drown the main ones. */
#define MAIN_SHARE 0.25

/* A baseline has no load, and its Ratio is 1. */
static bool is_tested(bool baseline, size_t measure)
{
	return measure >= MEASURE_TIME &&
	       !(baseline && (measure == MEASURE_RATIO || measure == MEASURE_LOAD_RATE));
}

static struct threshold *threshold_of(const struct table *table, size_t measure)
{
	return &table->thresholds[measure >= MEASURE_METRICS];
}

/* OUTCOME_UNSETTLED, and the contrast, if the two can be tested; otherwise why not. */
static enum outcome prepare(const struct table *table, const struct cell *a, const struct cell *b,
			    size_t measure, struct contrast *contrast)
{
	const struct row *first = &table->rows[a->row];
	const struct row *second = &table->rows[b->row];
	const struct estimate *top = &a->estimates[measure];
	const struct estimate *bottom = &b->estimates[measure];

	*contrast = contrast_of(top, bottom);
	if (!top->count || !bottom->count || first->target->other != second->target->other)
		return OUTCOME_NONE;
	if (first->host != second->host && !top->cancels_drift)
		return OUTCOME_SEPARATE_MACHINES;
	return contrast->drift_unknown ? OUTCOME_SEPARATE_RUNS : OUTCOME_UNSETTLED;
}

/* Does not tell OUTCOME_SAME from OUTCOME_UNSETTLED. */
static enum outcome test(const struct table *table, const struct cell *a, const struct cell *b,
			 size_t measure, struct contrast *contrast)
{
	const enum outcome outcome = prepare(table, a, b, measure, contrast);
	double disturbed;

	if (outcome != OUTCOME_UNSETTLED ||
	    !threshold_passes(threshold_of(table, measure), contrast))
		return outcome;
	disturbed = contrast_disturbed(contrast);
	if (isinf(disturbed))
		return OUTCOME_NONE;
	return disturbed == 0 || contrast_exceeds(contrast, disturbed) ? OUTCOME_DIFFERS :
									 OUTCOME_DISTURBED;
}

/* The end of the block's cells, from its first. */
static size_t block_end(const struct table *table, size_t first)
{
	size_t end = first;

	while (end < table->cell_count && table->cells[end].block == table->cells[first].block)
		end++;
	return end;
}

static void add_tests(const struct table *table, size_t first, size_t end, struct tests *tests)
{
	const bool baseline = block_is_baseline(&table->blocks[table->cells[first].block]);
	const size_t measures = table_measures(table);
	struct contrast contrast;

	for (size_t measure = 0; measure < measures; measure++)
		for (size_t i = first; i < end && is_tested(baseline, measure); i++)
			for (size_t k = i + 1; k < end && table->cells[i].estimates[measure].count;
			     k++)
				if (prepare(table, &table->cells[i], &table->cells[k], measure,
					    &contrast) == OUTCOME_UNSETTLED)
					tests_add(&tests[measure >= MEASURE_METRICS], &contrast);
}

void differences_set_thresholds(struct summary *summary)
{
	struct table *const end = summary->tables ? summary->tables + summary->table_count : NULL;
	struct tests tests[2];
	double main_share = 1;
	size_t most = 0;

	for (const struct table *table = summary->tables; table < end; table++) {
		most += table->cell_count * table->cell_count * table_measures(table);
		main_share = table->view_count ? MAIN_SHARE : main_share;
	}
	tests[0] = tests_new(most, main_share);
	tests[1] = tests_new(most, 1 - main_share);
	summary->thresholds = xcalloc(COUNT_OF(tests), sizeof(*summary->thresholds));
	for (struct table *table = summary->tables; table < end; table++) {
		for (size_t first = 0; first < table->cell_count; first = block_end(table, first))
			add_tests(table, first, block_end(table, first), tests);
		table->thresholds = summary->thresholds;
	}
	for (size_t i = 0; i < COUNT_OF(tests); i++)
		summary->thresholds[i] = tests_finish(&tests[i]);
}

bool cells_differ(const struct table *table, const struct cell *a, const struct cell *b,
		  size_t measure)
{
	struct contrast contrast;

	return test(table, a, b, measure, &contrast) == OUTCOME_DIFFERS &&
	       is_tested(block_is_baseline(&table->blocks[a->block]), measure);
}

/* The share by which the two differ at most; NaN without an interval. */
static double most_apart(const struct contrast *contrast)
{
	const struct interval interval = contrast_interval(contrast);

	return fmax(interval.high, 1 / interval.low) - 1;
}

struct difference difference_of(const struct table *table, const struct cell *a,
				const struct cell *b, size_t measure)
{
	struct contrast contrast;
	struct difference difference = { .outcome = test(table, a, b, measure, &contrast),
					 .interval = { NAN, NAN },
					 .within = NAN };

	difference.factor = contrast.value;
	if (!is_tested(block_is_baseline(&table->blocks[a->block]), measure) ||
	    (difference.outcome == OUTCOME_UNSETTLED && isinf(contrast.raised + contrast.lowered)))
		difference.outcome = OUTCOME_NONE;
	if (difference.outcome > OUTCOME_UNSETTLED)
		return difference;
	difference.interval = contrast_interval(&contrast);
	if (difference.outcome != OUTCOME_UNSETTLED)
		return difference;
	if (most_apart(&contrast) <= SAME_WITHIN) {
		difference.outcome = OUTCOME_SAME;
		/* A disturbance could as well hide a difference. */
		difference.within = fmax(difference.interval.high * exp(contrast.lowered),
					 exp(contrast.raised) / difference.interval.low) -
				    1;
	}
	return difference;
}
