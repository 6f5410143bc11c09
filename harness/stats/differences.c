#include "harness/stats/differences.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

/* Rows are the same if their interval shows that they differ by no more than this. */
#define SAME_WITHIN 0.10
/* The normal quantiles of a 95% interval, and of an 80% chance that more rounds settle it. */
#define Z_INTERVAL 1.96
#define Z_POWER 0.84
/* Of the error rate. A job has so many figures of its own that they would drown the main ones. */
#define MAIN_SHARE 0.25
#define MOST_MORE_ROUNDS 1000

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

/*
 * If the difference is what it seems: the rounds after which it would stand, or else be known to be
 * small. The square that is added makes up for Student's t (Guenther, 1981).
 */
static uint32_t more_rounds(const struct contrast *contrast, size_t rounds, double p_value)
{
	const double z = gsl_cdf_ugaussian_Qinv(p_value / 2);
	const double distance = fabs(contrast->log_value);
	const double variance = pow(contrast->uncertainty.error, 2) * (double)rounds;
	const double to_differ = variance * pow((z + Z_POWER) / distance, 2) + z * z / 4;
	const double to_agree =
		variance * pow((Z_INTERVAL + Z_POWER) / fmax(log1p(SAME_WITHIN) - distance, 0), 2) +
		Z_INTERVAL * Z_INTERVAL / 4;

	if (rounds < FEWEST_FOR_INTERVAL)
		return FEWEST_FOR_INTERVAL - (uint32_t)rounds;
	return (uint32_t)fmin(fmax(ceil(fmin(to_differ, to_agree)) - (double)rounds, 1),
			      MOST_MORE_ROUNDS);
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
	} else {
		difference.more_rounds = more_rounds(
			&contrast,
			min_u64(a->estimates[measure].count, b->estimates[measure].count),
			threshold_of(table, measure)->p_value);
	}
	return difference;
}

/* Which other cells of its block a cell is compared with. */
struct neighbours {
	int nearest; /* the fewest factors that any other differs in */
	/* For each factor, the first cell that differs in that alone, and how many do. */
	size_t set[FACTORS + 1];
	size_t set_size[FACTORS + 1];
};

/* The pair that says most about a set so far. */
struct choice {
	const struct cell *higher;
	const struct cell *lower;
	enum outcome outcome;
	double size;
};

struct block_cells {
	const struct table *table;
	const struct cell *cells;
	size_t count;
	struct neighbours *neighbours;
};

/* Rows that are alike in every factor are two places or instances of a filesystem. */
static uint32_t factors_between(const struct block_cells *block, size_t i, size_t k)
{
	const struct row *rows = block->table->rows;
	const uint32_t set = rows_differ_in(&rows[block->cells[i].row], &rows[block->cells[k].row]);

	return set ? set : 1U << FACTOR_FILESYSTEM;
}

static enum factor factor_of(uint32_t set)
{
	return set & (set - 1) ? FACTORS : (enum factor)__builtin_ctz(set);
}

static void find_neighbours(const struct block_cells *block)
{
	for (size_t i = 0; i < block->count; i++) {
		struct neighbours *own = &block->neighbours[i];

		own->nearest = FACTORS;
		for (size_t factor = 0; factor <= FACTORS; factor++) {
			own->set[factor] = factor == FACTORS ? 0 : i;
			own->set_size[factor] = 1;
		}
		for (size_t k = 0; k < block->count; k++) {
			const uint32_t set = factors_between(block, i, k);

			if (k == i || row_is_other(&block->table->rows[block->cells[k].row]))
				continue;
			own->nearest = (int)min_i64(own->nearest, __builtin_popcount(set));
			own->set[factor_of(set)] = min_u64(own->set[factor_of(set)], k);
			own->set_size[factor_of(set)]++;
		}
	}
}

static void consider(const struct block_cells *block, const struct cell *a, const struct cell *b,
		     size_t measure, struct choice *best)
{
	struct contrast contrast;
	const enum outcome outcome = test(block->table, a, b, measure, &contrast);
	double size = fabs(contrast.log_value);

	if (outcome == OUTCOME_NONE || (best->higher && outcome > best->outcome))
		return;
	/* The widest pair that is not known to be the same goes before all that are. */
	if (outcome == OUTCOME_UNSETTLED && most_apart(&contrast) <= SAME_WITHIN)
		size = most_apart(&contrast) - 1;
	if (!best->higher || outcome < best->outcome || size > best->size)
		*best = (struct choice){ contrast.value > 1 ? a : b, contrast.value > 1 ? b : a,
					 outcome, size };
}

static void add_findings(const struct block_cells *block, size_t measure, struct findings *findings)
{
	AUTO_FREE struct choice *best = xcalloc(block->count * (FACTORS + 1), sizeof(*best));
	const struct neighbours *neighbours = block->neighbours;

	for (size_t i = 0; i < block->count; i++) {
		for (size_t k = i + 1; k < block->count && block->cells[i].estimates[measure].count;
		     k++) {
			const uint32_t set = factors_between(block, i, k);
			const enum factor factor = factor_of(set);

			if (factor < FACTORS ||
			    __builtin_popcount(set) <=
				    max_i64(neighbours[i].nearest, neighbours[k].nearest))
				consider(block, &block->cells[i], &block->cells[k], measure,
					 &best[neighbours[i].set[factor] * (FACTORS + 1) + factor]);
		}
	}
	for (size_t i = 0; i < block->count * (FACTORS + 1); i++) {
		const enum factor factor = i % (FACTORS + 1);

		if (!best[i].higher)
			continue;
		*ARRAY_PUSH(findings->items, findings->count) = (struct finding){
			.table = block->table,
			.measure = measure,
			.factor = factor,
			.rows = neighbours[best[i].higher - block->cells].set_size[factor],
			.higher = best[i].higher,
			.lower = best[i].lower,
			.difference =
				difference_of(block->table, best[i].higher, best[i].lower, measure),
		};
	}
}

static void add_block(const struct table *table, size_t first, struct findings *findings)
{
	const size_t count = block_end(table, first) - first;
	const bool baseline = block_is_baseline(&table->blocks[table->cells[first].block]);
	AUTO_FREE struct neighbours *neighbours = xcalloc(count, sizeof(*neighbours));
	const struct block_cells block = { table, &table->cells[first], count, neighbours };

	find_neighbours(&block);
	for (size_t measure = 0; measure < table_measures(table); measure++)
		if (is_tested(baseline, measure))
			add_findings(&block, measure, findings);
}

static int by_outcome_and_effect(const void *first, const void *second)
{
	const struct finding *a = first;
	const struct finding *b = second;

	if (a->difference.outcome != b->difference.outcome)
		return a->difference.outcome < b->difference.outcome ? -1 : 1;
	if (a->difference.factor != b->difference.factor)
		return a->difference.factor > b->difference.factor ? -1 : 1;
	return (a->measure > b->measure) - (a->measure < b->measure);
}

struct findings findings_of_summary(const struct summary *summary)
{
	struct findings findings = { 0 };

	for (size_t i = 0; i < summary->table_count; i++) {
		const struct table *table = &summary->tables[i];

		for (size_t first = 0; first < table->cell_count; first = block_end(table, first))
			add_block(table, first, &findings);
	}
	if (findings.count)
		qsort(findings.items, findings.count, sizeof(*findings.items),
		      by_outcome_and_effect);
	return findings;
}

void findings_free(struct findings *findings)
{
	free(findings->items);
}
