#include "harness/stats/comparison.h"

#include <math.h>
#include <stdlib.h>

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_NONE] = "",	       [VERDICT_SAME] = "same",
		[VERDICT_BETTER] = "better",   [VERDICT_INCONCLUSIVE] = "inconclusive",
		[VERDICT_STARVED] = "starved", [VERDICT_WORSE] = "worse",
	};

	return names[verdict];
}

static struct change change_in(const struct cell *old_cell, const struct cell *new_cell,
			       enum measure measure)
{
	return (struct change){
		.old_value = estimate_of(cell_series(old_cell), measure).value,
		.new_value = estimate_of(cell_series(new_cell), measure).value,
		.quotient =
			estimate_quotient(cell_series(new_cell), cell_series(old_cell), measure),
	};
}

/* A load that gets nothing done has no logarithm; the sureness is then that of the old rate. */
static void allow_for_standstill(struct change *rate, const struct cell *old_cell,
				 const struct cell *new_cell)
{
	const struct estimate old_rate = estimate_of(cell_series(old_cell), MEASURE_RATE);

	if (rate->new_value != 0 || new_cell->figures.runs < FEWEST_FOR_INTERVAL ||
	    !(old_rate.value > 0))
		return;
	rate->quotient = old_rate;
	rate->quotient.value = rate->quotient.centre = 0;
}

static void measure_changes(struct match *match)
{
	const struct cell *old_cell = match->old_cell->cell;
	const struct cell *new_cell = match->new_cell->cell;
	const struct change none = { .old_value = NAN,
				     .new_value = NAN,
				     .quotient = estimate_unknown() };
	struct change *changes = match->changes;

	changes[ASPECT_TIME] = change_in(old_cell, new_cell, MEASURE_TIME);
	changes[ASPECT_RATIO] = changes[ASPECT_RATE] = none;
	if (block_is_baseline(placed_block(match->old_cell)))
		return;
	changes[ASPECT_RATIO].old_value = old_cell->ratio.value;
	changes[ASPECT_RATIO].new_value = new_cell->ratio.value;
	changes[ASPECT_RATIO].quotient = estimate_divide(&new_cell->ratio, &old_cell->ratio);
	changes[ASPECT_RATE] = change_in(old_cell, new_cell, MEASURE_RATE);
	allow_for_standstill(&changes[ASPECT_RATE], old_cell, new_cell);
}

/* A rate that falls is a slowdown too: each pass takes longer. */
static enum verdict judge(const struct change *change, enum aspect aspect, double threshold,
			  double p_threshold)
{
	const bool rate = aspect == ASPECT_RATE;
	const double slowdown = rate ? 1 / change->quotient.value : change->quotient.value;
	const double most = rate ? 1 / change->interval.low : change->interval.high;
	const bool sure = estimate_p_value(&change->quotient) <= p_threshold;

	if (aspect != ASPECT_TIME && !(change->old_value > 0) && !(change->new_value > 0))
		return VERDICT_NONE;
	if (rate && change->old_value == 0)
		return VERDICT_SAME;
	if (sure && slowdown > 1 + threshold)
		return VERDICT_WORSE;
	if (sure && slowdown < 1 / (1 + threshold))
		return VERDICT_BETTER;
	return most <= 1 + threshold ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
}

static enum verdict graver(enum verdict a, enum verdict b)
{
	return a > b ? a : b;
}

static enum verdict judge_cell(const struct change *changes)
{
	const enum verdict job =
		graver(changes[ASPECT_TIME].verdict, changes[ASPECT_RATIO].verdict);
	const bool gained = changes[ASPECT_TIME].verdict == VERDICT_BETTER ||
			    changes[ASPECT_RATIO].verdict == VERDICT_BETTER;

	if (gained && job != VERDICT_WORSE && changes[ASPECT_RATE].verdict == VERDICT_WORSE)
		return VERDICT_STARVED;
	return graver(job, changes[ASPECT_RATE].verdict);
}

static void judge_all(struct comparison *comparison)
{
	AUTO_FREE double *p_values = xcalloc(comparison->count * ASPECTS, sizeof(*p_values));
	double p_threshold;

	for (size_t i = 0; i < comparison->count * ASPECTS; i++)
		p_values[i] = estimate_p_value(
			&comparison->matches[i / ASPECTS].changes[i % ASPECTS].quotient);
	p_threshold = estimate_threshold(p_values, comparison->count * ASPECTS);
	for (size_t i = 0; i < comparison->count; i++) {
		struct match *match = &comparison->matches[i];

		for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
			struct change *change = &match->changes[aspect];

			change->interval = estimate_even_interval(&change->quotient);
			change->verdict = judge(change, aspect, comparison->threshold, p_threshold);
		}
		match->verdict = judge_cell(match->changes);
		/* The samples that failed may be just the slow ones. */
		if (match->new_cell->cell->figures.failed)
			match->verdict = graver(match->verdict, VERDICT_INCONCLUSIVE);
		comparison->verdict = graver(comparison->verdict, match->verdict);
	}
}

struct comparison comparison_of(const struct side *old_side, const struct side *new_side,
				double threshold)
{
	struct comparison comparison = { .old_side = old_side,
					 .new_side = new_side,
					 .threshold = threshold };

	for (size_t i = 0; i < old_side->count; i++) {
		struct match match = { .old_cell = &old_side->cells[i] };

		match.new_cell = side_partner(old_side, match.old_cell, new_side);
		if (!match.new_cell)
			continue;
		measure_changes(&match);
		*ARRAY_PUSH(comparison.matches, comparison.count) = match;
	}
	judge_all(&comparison);
	if (comparison.count < old_side->count)
		comparison.verdict = graver(comparison.verdict, VERDICT_INCONCLUSIVE);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	free(comparison->matches);
}

bool comparison_has(const struct comparison *comparison, const struct placed_cell *cell)
{
	for (size_t i = 0; i < comparison->count; i++)
		if (comparison->matches[i].old_cell == cell ||
		    comparison->matches[i].new_cell == cell)
			return true;
	return false;
}
