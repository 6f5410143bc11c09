#include "harness/run/duration.h"

#include <math.h>
#include <stdlib.h>

#include "harness/run/duration_cache.h"
#include "harness/run/duration_guess.h"
#include "lib/util/clock.h"

/* Well within what fits in nanoseconds. */
#define LONGEST_S 1e9

enum basis {
	BASIS_BUILT_IN,
	BASIS_BASELINE, /* its earlier time, and the built-in factor of the load */
	BASIS_EARLIER,
};

struct duration_entry {
	struct step step;
	uint64_t key;
	enum basis basis;
	struct guess expected;
	double spent_s;
	size_t measured;
	size_t left;
};

/* How the work of some steps has compared with what was expected of it. */
struct duration_trend {
	double expected_s;
	double measured_s;
};

static size_t entries_of_kernel(const struct plan *plan)
{
	return plan->cell_count + 2 * plan->target_count;
}

static struct duration_entry *entry_of(const struct durations *durations, const struct step *step)
{
	const struct plan *plan = durations->plan;
	const size_t within = step->kind == STEP_SAMPLE ? step->cell :
							  plan->cell_count + 2 * step->target +
								  (step->kind == STEP_DROP);

	return &durations->entries[step->kernel * entries_of_kernel(plan) + within];
}

/*
 * There is a trend for each kind of step and for each load, and each comes twice: an error in the
 * built-in figures says nothing about the times of earlier runs.
 */
static struct duration_trend *trend_of(const struct durations *durations,
				       const struct duration_entry *entry, bool of_load)
{
	const struct step *step = &entry->step;
	const size_t group = of_load && step->kind == STEP_SAMPLE ?
				     STEP_KINDS + durations->plan->cells[step->cell].load :
				     step->kind;

	return &durations->trends[2 * group + (entry->basis == BASIS_EARLIER)];
}

static void add_entry(struct durations *durations, const struct step *step, const json_t *cache,
		      uint64_t plan_key)
{
	const struct plan *plan = durations->plan;
	struct duration_entry *entry = entry_of(durations, step);
	double earlier_s;

	entry->step = *step;
	entry->key = duration_step_key(plan_key, plan, step);
	entry->expected = guess_step(plan, step);
	earlier_s = duration_cache_get(cache, entry->key);
	if (!isnan(earlier_s)) {
		entry->basis = BASIS_EARLIER;
		entry->expected = (struct guess){ .work_s = earlier_s };
	} else if (step->kind == STEP_SAMPLE) {
		struct step baseline = *step;
		struct guess usual;

		baseline.cell = plan_baseline_of(plan, step->cell);
		earlier_s = duration_cache_get(cache, duration_step_key(plan_key, plan, &baseline));
		if (isnan(earlier_s))
			return;
		usual = guess_step(plan, &baseline);
		entry->basis = BASIS_BASELINE;
		entry->expected.work_s *= earlier_s / usual.work_s;
		entry->expected.unknown = false;
	}
}

struct durations durations_new(const struct plan *plan, const struct schedule *schedule)
{
	json_auto_t *cache = duration_cache_read();
	const uint64_t plan_key = duration_plan_key(plan);
	struct durations durations = { .plan = plan, .schedule = schedule };
	struct step step = { 0 };

	durations.count = plan_kernel_count(plan) * entries_of_kernel(plan);
	durations.entries = must(calloc(durations.count, sizeof(*durations.entries)));
	durations.trends =
		must(calloc(2 * (STEP_KINDS + plan->load_count), sizeof(*durations.trends)));
	for (; step.kernel < plan_kernel_count(plan); step.kernel++) {
		step.kind = STEP_SAMPLE;
		for (step.cell = 0; step.cell < plan->cell_count; step.cell++)
			add_entry(&durations, &step, cache, plan_key);
		for (step.target = 0; step.target < plan->target_count; step.target++) {
			step.kind = STEP_MAKE;
			add_entry(&durations, &step, cache, plan_key);
			step.kind = STEP_DROP;
			add_entry(&durations, &step, cache, plan_key);
		}
	}
	return durations;
}

void durations_free(struct durations *durations)
{
	free(durations->entries);
	free(durations->trends);
}

static void count_new_steps(struct durations *durations)
{
	while (durations->counted < durations->schedule->count)
		entry_of(durations, &durations->schedule->steps[durations->counted++])->left++;
}

static void add_to_trend(struct duration_trend *trend, const struct guess *expected, double took_s)
{
	trend->expected_s += expected->work_s;
	trend->measured_s += fmax(took_s - expected->fixed_s, 0);
}

void durations_note(struct durations *durations, const struct step *step, int64_t took_ns)
{
	struct duration_entry *entry = entry_of(durations, step);
	const double took_s = (double)took_ns / 1e9;

	count_new_steps(durations);
	entry->left--;
	if (took_ns == UNKNOWN)
		return;
	entry->spent_s += took_s;
	entry->measured++;
	add_to_trend(trend_of(durations, entry, false), &entry->expected, took_s);
	if (step->kind == STEP_SAMPLE)
		add_to_trend(trend_of(durations, entry, true), &entry->expected, took_s);
}

/* NaN if it is unknown. */
static double expected_s(const struct durations *durations, const struct duration_entry *entry)
{
	const struct duration_trend *trend = trend_of(durations, entry, true);
	const struct guess *expected = &entry->expected;

	if (entry->measured)
		return entry->spent_s / (double)entry->measured;
	if (trend->expected_s <= 0)
		trend = trend_of(durations, entry, false);
	if (trend->expected_s > 0)
		return expected->fixed_s + expected->work_s * trend->measured_s / trend->expected_s;
	return expected->unknown ? (double)NAN : expected->fixed_s + expected->work_s;
}

int64_t duration_whole_ns(double seconds)
{
	return (int64_t)fmin(fmax(ceil(seconds), 1), LONGEST_S) * NS_PER_S;
}

int64_t durations_left_ns(struct durations *durations)
{
	double seconds = 0;

	count_new_steps(durations);
	for (size_t i = 0; i < durations->count; i++)
		if (durations->entries[i].left)
			seconds += (double)durations->entries[i].left *
				   expected_s(durations, &durations->entries[i]);
	seconds /= durations->plan->settings.parallel;
	return isnan(seconds) ? UNKNOWN : duration_whole_ns(seconds);
}

void durations_save(const struct durations *durations, const struct janitor *janitor)
{
	json_auto_t *cache = duration_cache_read();
	bool any_sample = false;

	for (size_t i = 0; i < durations->count; i++) {
		const struct duration_entry *entry = &durations->entries[i];

		if (!entry->measured)
			continue;
		duration_cache_put(cache, entry->key, expected_s(durations, entry));
		any_sample = any_sample || entry->step.kind == STEP_SAMPLE;
	}
	if (any_sample)
		duration_cache_write(cache, janitor);
}

double durations_forecast(struct forecast *forecast, const struct plan *plan,
			  const struct schedule *schedule)
{
	struct durations durations = durations_new(plan, schedule);
	const bool hooks = *plan->targets[0].before || *plan->targets[0].after;
	double seconds = 0;

	for (size_t i = 0; i < schedule->count; i++) {
		const struct duration_entry *entry = entry_of(&durations, &schedule->steps[i]);

		forecast->samples += entry->step.kind == STEP_SAMPLE;
		if (entry->expected.unknown) {
			forecast->unknown_samples++;
			forecast->open_ended = true;
			continue;
		}
		seconds += expected_s(&durations, entry);
		forecast->from_earlier_runs |= entry->basis != BASIS_BUILT_IN;
		forecast->from_built_in |= entry->basis != BASIS_EARLIER;
		forecast->open_ended |= hooks && entry->basis == BASIS_BUILT_IN;
	}
	durations_free(&durations);
	return seconds / plan->settings.parallel;
}
