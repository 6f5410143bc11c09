#include "harness/plan/schedule.h"

#include <gsl/gsl_randist.h>
#include <stdlib.h>

#include "lib/random.h"

#define EVERY_TARGET SIZE_MAX

static void add(struct schedule *schedule, struct step step)
{
	*ARRAY_PUSH(schedule->steps, schedule->count) = step;
	schedule->samples += step.kind == STEP_SAMPLE;
}

static void add_shuffled(struct schedule *schedule, const struct plan *plan, uint32_t round,
			 size_t target, gsl_rng *rng)
{
	const size_t first = schedule->count;

	for (size_t i = 0; i < plan->cell_count; i++)
		if (target == EVERY_TARGET || plan->cells[i].target == target)
			add(schedule,
			    (struct step){ STEP_SAMPLE, round, plan->cells[i].target, i });
	if (schedule->count > first)
		gsl_ran_shuffle(rng, &schedule->steps[first], schedule->count - first,
				sizeof(struct step));
}

/* One filesystem exists at a time, and each round starts one target further on. */
static void add_rotated(struct schedule *schedule, const struct plan *plan, uint32_t round,
			gsl_rng *rng)
{
	for (size_t i = 0; i < plan->target_count; i++) {
		const size_t target = (i + round - 1) % plan->target_count;

		if (plan_remakes(plan, target))
			add(schedule, (struct step){ STEP_MAKE, round, target, 0 });
		add_shuffled(schedule, plan, round, target, rng);
		if (plan_remakes(plan, target))
			add(schedule, (struct step){ STEP_DROP, round, target, 0 });
	}
}

struct schedule schedule_of(const struct plan *plan)
{
	AUTO_RNG gsl_rng *rng = rng_new(plan->seed);
	struct schedule schedule = { 0 };

	for (size_t target = 0; target < plan->target_count; target++)
		if (!plan_remakes(plan, target))
			add(&schedule, (struct step){ STEP_MAKE, 0, target, 0 });
	for (uint32_t round = 1; round <= plan->rounds; round++) {
		if (plan->remake)
			add_rotated(&schedule, plan, round, rng);
		else
			add_shuffled(&schedule, plan, round, EVERY_TARGET, rng);
	}
	return schedule;
}

void schedule_free(struct schedule *schedule)
{
	free(schedule->steps);
	*schedule = (struct schedule){ 0 };
}
