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
	const struct estimate *before = &old_cell->estimates[measure];
	const struct estimate *after = &new_cell->estimates[measure];
	const struct contrast quotient = contrast_of(after, before);

	return (struct change){ .before = *before,
				.after = *after,
				.quotient = quotient,
				.interval = contrast_interval(&quotient) };
}

static void measure_changes(struct match *match)
{
	const struct cell *old_cell = match->old_cell->cell;
	const struct cell *new_cell = match->new_cell->cell;
	const struct estimate unknown = estimate_unknown();
	const struct change none = { .before = unknown,
				     .after = unknown,
				     .quotient = contrast_of(&unknown, &unknown),
				     .interval = { NAN, NAN } };
	struct change *changes = match->changes;

	match->interleaved = old_cell->estimates[MEASURE_TIME].runs_digest ==
			     new_cell->estimates[MEASURE_TIME].runs_digest;
	changes[ASPECT_TIME] = change_in(old_cell, new_cell, MEASURE_TIME);
	changes[ASPECT_RATIO] = changes[ASPECT_RATE] = none;
	if (block_is_baseline(match->old_cell->block))
		return;
	match->rate_in_bytes = isnan(old_cell->figures.loads + new_cell->figures.loads) &&
			       match->old_cell->block->rate_in_bytes &&
			       match->new_cell->block->rate_in_bytes;
	/* Before 0.4.0, mem_load was divided by no_load. */
	if (!match->old_cell->block->load->baseline == !match->new_cell->block->load->baseline)
		changes[ASPECT_RATIO] = change_in(old_cell, new_cell, MEASURE_RATIO);
	changes[ASPECT_RATE] = change_in(
		old_cell, new_cell, match->rate_in_bytes ? MEASURE_LOAD_RATE : MEASURE_PASS_RATE);
}

/*
 * How much of a slowdown's logarithm the machine's drift between two separate runs could explain.
 * Only their baselines show that drift, so it could explain all of a baseline's own change.
 */
static double drift_of(const struct match *match, const struct change *change, double slowdown)
{
	const struct cell *before = match->old_cell->cell->baseline;
	const struct cell *after = match->new_cell->cell->baseline;
	struct interval drift;

	if (!change->quotient.drift_unknown)
		return 0;
	if (!before || !after)
		return INFINITY;
	drift = change_in(before, after, MEASURE_TIME).interval;
	if (isnan(drift.low))
		return INFINITY;
	return fmax(slowdown > 0 ? log(drift.high) : -log(drift.low), 0);
}

/* A rate that falls is a slowdown too: each pass takes longer. */
static enum verdict judge(const struct match *match, struct change *change, enum aspect aspect,
			  double matters, struct threshold *threshold)
{
	const struct contrast *quotient = &change->quotient;
	const bool rate = aspect == ASPECT_RATE;
	const double slowdown = rate ? -quotient->log_value : quotient->log_value;
	const double most = rate ? 1 / change->interval.low : change->interval.high;
	const double drift = drift_of(match, change, slowdown);
	const double explained = drift + contrast_disturbed(quotient);
	const double hidden = rate ? quotient->raised : quotient->lowered;

	if (aspect != ASPECT_TIME && !(change->before.value > 0) && !(change->after.value > 0))
		return VERDICT_NONE;
	if (rate && change->before.value == 0)
		return VERDICT_SAME;
	if (!(fabs(slowdown) > log1p(matters)) || !threshold_passes(threshold, quotient)) {
		if (most * exp(hidden) <= 1 + matters)
			return VERDICT_SAME;
		change->doubt = isinf(hidden)	    ? DOUBT_BOUND :
				most <= 1 + matters ? DOUBT_DISTURBED :
						      DOUBT_NONE;
		return VERDICT_INCONCLUSIVE;
	}
	if (fabs(slowdown) - explained > log1p(matters) && contrast_exceeds(quotient, explained))
		return slowdown > 0 ? VERDICT_WORSE : VERDICT_BETTER;
	change->doubt = isinf(contrast_disturbed(quotient))  ? DOUBT_BOUND :
			drift > contrast_disturbed(quotient) ? DOUBT_DRIFT :
							       DOUBT_DISTURBED;
	return VERDICT_INCONCLUSIVE;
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
	struct tests tests = tests_new(comparison->count * ASPECTS, 1);
	struct threshold threshold;

	for (size_t i = 0; i < comparison->count * ASPECTS; i++)
		tests_add(&tests, &comparison->matches[i / ASPECTS].changes[i % ASPECTS].quotient);
	threshold = tests_finish(&tests);
	for (size_t i = 0; i < comparison->count; i++) {
		struct match *match = &comparison->matches[i];

		for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
			match->changes[aspect].verdict =
				judge(match, &match->changes[aspect], aspect, comparison->threshold,
				      &threshold);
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

bool comparison_has(const struct comparison *comparison, const struct line *cell)
{
	for (size_t i = 0; i < comparison->count; i++)
		if (comparison->matches[i].old_cell == cell ||
		    comparison->matches[i].new_cell == cell)
			return true;
	return false;
}

static bool has_loads(const struct side *side)
{
	for (size_t i = 0; i < side->count; i++)
		if (!block_is_baseline(side->cells[i].block))
			return true;
	return false;
}

bool comparison_misses_loads(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->count; i++)
		if (!block_is_baseline(comparison->matches[i].old_cell->block))
			return false;
	return has_loads(comparison->old_side) || has_loads(comparison->new_side);
}

void comparison_mismatches(const struct comparison *comparison, struct strv *lines)
{
	const struct side *const sides[] = { comparison->old_side, comparison->new_side };

	for (size_t side = 0; side < COUNT_OF(sides); side++)
		for (size_t i = 0; i < sides[side]->count; i++)
			if (!comparison_has(comparison, &sides[side]->cells[i]))
				side_mismatch(&sides[side]->cells[i], sides[!side], !side, lines);
}
