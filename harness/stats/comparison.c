#include "harness/stats/comparison.h"

#include <stdlib.h>

#include "lib/util/text.h"

/*
 * Each look at a run's rounds is another chance of a false verdict. As in Pocock's design, the
 * looks are few, and each has intervals that are wider by one factor. tests/unit/test_verdicts.c
 * checks that this keeps the error rates of a single look.
 */
#define LOOKS_WIDENING 1.4

static const char *const aspect_keys[ASPECTS] = { "time", "ratio", "rate" };

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_NONE] = "",	       [VERDICT_SAME] = "same",
		[VERDICT_BETTER] = "better",   [VERDICT_INCONCLUSIVE] = "inconclusive",
		[VERDICT_STARVED] = "starved", [VERDICT_WORSE] = "worse",
	};

	return names[verdict];
}

static size_t measure_in(const struct cell *cell, const struct match *match, const char *key)
{
	const size_t measure = table_measure_named(cell->table, key);
	const struct block *before = match->old_cell->block;
	const struct block *after = match->new_cell->block;

	if (measure < MEASURE_METRICS && measure != MEASURE_TIME && !measure_counter(measure) &&
	    block_is_baseline(before))
		return SIZE_MAX;
	/* Ratios against unlike baselines, such as no_load and mem_baseline, do not compare. */
	if (measure == MEASURE_RATIO && !before->load->baseline != !after->load->baseline)
		return SIZE_MAX;
	if (measure == MEASURE_LOAD_RATE && before->rate_in_bytes != after->rate_in_bytes)
		return MEASURE_PASS_RATE;
	return measure;
}

/* Between the match's cells, or between their baselines. */
static struct change change_in(const struct match *match, const char *key, bool of_baselines)
{
	const struct cell *before = match->old_cell;
	const struct cell *after = match->new_cell;
	const size_t old_measure = measure_in(match->old_cell, match, key);
	const size_t measure = measure_in(match->new_cell, match, key);
	struct change change = { key, SIZE_MAX, .before = estimate_unknown(),
				 .after = estimate_unknown() };

	before = of_baselines ? before->baseline : before;
	after = of_baselines ? after->baseline : after;
	if (before && after && old_measure != SIZE_MAX && measure != SIZE_MAX) {
		change.measure = measure;
		change.direction = measure_direction(match->new_cell->table, measure);
		change.before = before->figures[old_measure];
		change.after = after->figures[measure];
	}
	change.quotient = contrast_of(&change.after, &change.before);
	if (match->repeated_looks)
		change.quotient.uncertainty.error *= LOOKS_WIDENING;
	change.interval = contrast_interval(&change.quotient);
	return change;
}

static bool decides(const struct comparison *comparison, const struct match *match,
		    const struct change *change)
{
	const size_t leading = match->new_cell->block->measure;
	const size_t measure = change->measure;

	if (measure == SIZE_MAX)
		return false;
	for (size_t i = 0; i < comparison->on.count; i++)
		if (measure_in(match->new_cell, match, comparison->on.items[i]) == measure)
			return true;
	if (comparison->on.count)
		return false;
	if (change == &match->changes[ASPECT_RATE])
		return true;
	if (leading >= MEASURE_METRICS)
		return measure == leading;
	/* Ratio cancels the drift between separate runs. In turns, it only repeats two Times. */
	if (measure == MEASURE_RATIO)
		return !match->interleaved;
	return change->direction != 0;
}

static void measure_changes(const struct comparison *comparison, const struct strv *keys,
			    struct match *match)
{
	const struct settings *settings = &match->new_cell->runs[0]->header.plan.settings;

	match->interleaved = match->old_cell->figures[MEASURE_TIME].runs_digest ==
			     match->new_cell->figures[MEASURE_TIME].runs_digest;
	match->repeated_looks =
		match->interleaved && settings->threshold > 0 && !(settings->until > 0);
	match->change_count = keys->count;
	match->changes = xcalloc(keys->count, sizeof(*match->changes));
	for (size_t i = 0; i < keys->count; i++) {
		match->changes[i] = change_in(match, text_intern(keys->items[i]), false);
		match->changes[i].decides = decides(comparison, match, &match->changes[i]);
	}
}

/*
 * How much of a change's logarithm the machine's drift between two separate runs could explain.
 * Only their baselines show that drift, so it could explain all of a baseline's own change. In
 * virtual time only the CPU can drift, and Time shows that for a job's own figures too.
 */
static double drift_of(const struct match *match, const struct change *change)
{
	const bool own = change->measure >= MEASURE_METRICS &&
			 match->new_cell->row->plan->settings.clock != CLOCK_VIRTUAL;
	/* A slower machine raises Time, and lowers a load's rate. */
	const bool rose = (change->quotient.log_value > 0) == (own || change->direction < 0);
	struct interval drift;

	/* A slower machine needs no more memory. */
	if (!change->quotient.drift_unknown ||
	    change->measure == MEASURE_COUNTERS + MONITOR_MAX_RSS)
		return 0;
	drift = change_in(match, own ? change->key : "time", true).interval;
	return isnan(drift.low) ? (double)INFINITY :
				  fmax(rose ? log(drift.high) : -log(drift.low), 0);
}

/* The logarithm of how much worse it got. A rate that falls is a slowdown too. */
static double slowdown_of(const struct change *change)
{
	return change->direction > 0 ? -change->quotient.log_value : change->quotient.log_value;
}

static enum verdict judge(const struct match *match, struct change *change, double matters,
			  struct threshold *threshold)
{
	const struct contrast *quotient = &change->quotient;
	const bool rate = change->direction > 0;
	const double slowdown = slowdown_of(change);
	const double most = fmax(change->direction <= 0 ? change->interval.high : (double)NAN,
				 change->direction >= 0 ? 1 / change->interval.low : (double)NAN);
	const double drift = drift_of(match, change);
	const double explained = drift + contrast_disturbed(quotient);
	const double hidden = rate ? quotient->raised : quotient->lowered;

	if (change->measure == SIZE_MAX ||
	    (change->measure != MEASURE_TIME && change->measure < MEASURE_METRICS &&
	     !(change->before.value > 0) && !(change->after.value > 0)))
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
	if (change->direction && fabs(slowdown) - explained > log1p(matters) &&
	    contrast_exceeds(quotient, explained))
		return slowdown > 0 ? VERDICT_WORSE : VERDICT_BETTER;
	change->doubt = !change->direction		     ? DOUBT_NEUTRAL :
			isinf(contrast_disturbed(quotient))  ? DOUBT_BOUND :
			drift > contrast_disturbed(quotient) ? DOUBT_DRIFT :
							       DOUBT_DISTURBED;
	return VERDICT_INCONCLUSIVE;
}

static enum verdict graver(enum verdict a, enum verdict b)
{
	return a > b ? a : b;
}

static enum verdict judge_cell(const struct match *match)
{
	const struct change *rate = &match->changes[ASPECT_RATE];
	/* The samples that failed may be just the slow ones. */
	enum verdict job = match->new_cell->failed ? VERDICT_INCONCLUSIVE : VERDICT_NONE;
	bool gained = false;

	for (size_t i = 0; i < match->change_count; i++) {
		if (i == ASPECT_RATE || !match->changes[i].decides)
			continue;
		job = graver(job, match->changes[i].verdict);
		gained |= match->changes[i].verdict == VERDICT_BETTER;
	}
	if (!rate->decides)
		return job;
	return graver(job,
		      gained && rate->verdict == VERDICT_WORSE ? VERDICT_STARVED : rate->verdict);
}

/* Each job has its share of the error rate, so a later job cannot undo an earlier one's verdict. */
static void judge_job(struct match *matches, size_t count, double matters, size_t jobs)
{
	struct tests tests = tests_new(count * matches->change_count, 1 / (double)jobs);
	struct threshold threshold;

	for (const struct match *match = matches; match < matches + count; match++)
		for (size_t i = 0; i < match->change_count; i++)
			if (match->changes[i].decides)
				tests_add(&tests, &match->changes[i].quotient);
	threshold = tests_finish(&tests);
	for (struct match *match = matches; match < matches + count; match++) {
		for (size_t i = 0; i < match->change_count; i++)
			match->changes[i].verdict =
				judge(match, &match->changes[i], matters, &threshold);
		match->verdict = judge_cell(match);
	}
}

static void judge_all(struct comparison *comparison)
{
	struct match *matches = comparison->matches;
	size_t planned = 0;
	size_t jobs = 0;

	for (size_t i = 0; i < comparison->count; i++) {
		jobs += !i || matches[i].old_cell->table != matches[i - 1].old_cell->table;
		planned = max_u64(planned,
				  matches[i].new_cell->runs[0]->header.experiments.names.count);
	}
	for (size_t first = 0, end = 0; first < comparison->count; first = end) {
		while (end < comparison->count &&
		       matches[end].old_cell->table == matches[first].old_cell->table)
			end++;
		judge_job(&matches[first], end - first, comparison->threshold,
			  max_u64(jobs, planned));
	}
	for (size_t i = 0; i < comparison->count; i++)
		if (!match_is_set_aside(comparison, &matches[i]))
			comparison->verdict = graver(comparison->verdict, matches[i].verdict);
	if (!comparison->verdict || comparison->count < comparison->old_side->cells.count)
		comparison->verdict = graver(comparison->verdict, VERDICT_INCONCLUSIVE);
}

bool match_is_set_aside(const struct comparison *comparison, const struct match *match)
{
	if (match->verdict != VERDICT_INCONCLUSIVE || !block_is_baseline(match->new_cell->block) ||
	    match->new_cell->failed)
		return false;
	for (size_t i = 0; i < comparison->count; i++)
		if (&comparison->matches[i] != match && comparison->matches[i].verdict &&
		    comparison->matches[i].new_cell->baseline == match->new_cell)
			return true;
	return false;
}

/* Adds the columns beyond the aspects: those that --on names, and those that are a job's result. */
static void add_keys(const struct table *table, const struct strv *on, struct strv *keys)
{
	for (size_t i = 0; table->main_view && i < table->main_view->metric_count; i++)
		strv_add_once(keys, table->main_view->metrics[i].key);
	for (size_t i = 0; i < on->count; i++) {
		const size_t measure = table_measure_named(table, on->items[i]);

		if (measure != SIZE_MAX && (measure < MEASURE_TIME || measure >= MEASURE_METRICS))
			strv_add_once(keys, table_measure_key(table, measure));
	}
}

struct comparison comparison_of(const struct side *old_side, const struct side *new_side,
				struct criteria criteria)
{
	const struct settings *recorded = &new_side->cells.items[0]->runs[0]->header.plan.settings;
	struct comparison comparison = { .old_side = old_side, .new_side = new_side };
	AUTO_STRV struct strv keys = { 0 };

	comparison.threshold = criteria.threshold >= 0 ? criteria.threshold :
			       recorded->threshold > 0 ? recorded->threshold :
							 DEFAULT_THRESHOLD;
	strv_split_trimmed(&comparison.on, criteria.on ? criteria.on : recorded->on, ",");
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		strv_add(&keys, aspect_keys[aspect]);
	for_each(table, new_side->summary->tables)
		add_keys(table, &comparison.on, &keys);
	for (size_t i = 0; i < old_side->cells.count; i++) {
		struct match match = { .old_cell = old_side->cells.items[i] };

		match.new_cell = side_partner(old_side, match.old_cell, new_side);
		if (!match.new_cell)
			continue;
		measure_changes(&comparison, &keys, &match);
		*ARRAY_PUSH(comparison.matches, comparison.count) = match;
	}
	judge_all(&comparison);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->count; i++)
		free(comparison->matches[i].changes);
	free(comparison->matches);
	strv_free(&comparison->on);
}

int comparison_check_figures(const struct summary *summary, const char *on, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	strv_split_trimmed(&names, on, ",");
	for (size_t i = 0; i < names.count && summary->tables.count; i++) {
		bool found = false;

		for_each(table, summary->tables)
			found |= table_measure_named(table, names.items[i]) != SIZE_MAX;
		if (!found)
			return fail(err, "--on: there is no figure \"%s\"; there are %s",
				    intern_printable(names.items[i]),
				    table_measure_names(summary->tables.items[0]));
	}
	return 0;
}

uint32_t comparison_next_look(uint32_t rounds)
{
	return (uint32_t)min_u64(rounds + (rounds + 1) / 2, MOST_ROUNDS_FOR_VERDICT);
}

bool match_needs_rounds(const struct comparison *comparison, const struct match *match)
{
	for (size_t i = 0; i < match->change_count && comparison->verdict != VERDICT_WORSE; i++) {
		const struct change *change = &match->changes[i];

		if (!change->decides || change->doubt == DOUBT_BOUND ||
		    change->doubt == DOUBT_NEUTRAL || isnan(change->interval.low))
			continue;
		/* A gain that is not yet proven is "same" so far, and must not end as that. */
		if (change->verdict == VERDICT_INCONCLUSIVE ||
		    (change->verdict == VERDICT_SAME &&
		     -slowdown_of(change) > log1p(comparison->threshold) &&
		     change->before.value > 0))
			return true;
	}
	return false;
}

bool comparison_has(const struct comparison *comparison, const struct cell *cell)
{
	for (size_t i = 0; i < comparison->count; i++)
		if (comparison->matches[i].old_cell == cell ||
		    comparison->matches[i].new_cell == cell)
			return true;
	return false;
}

bool comparison_misses_loads(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->count; i++)
		if (!block_is_baseline(comparison->matches[i].old_cell->block))
			return false;
	return cells_have_load(comparison->old_side->cells) ||
	       cells_have_load(comparison->new_side->cells);
}

void comparison_mismatches(const struct comparison *comparison, struct strv *lines)
{
	const struct side *const sides[] = { comparison->old_side, comparison->new_side };

	for (size_t side = 0; side < COUNT_OF(sides); side++)
		for_each(cell, sides[side]->cells)
			if (!comparison_has(comparison, cell))
				side_mismatch(cell, sides[!side], !side, lines);
}
