#include "harness/plan/schedule.h"

#include <gsl/gsl_randist.h>
#include <stdlib.h>

#define EVERY_TARGET SIZE_MAX

/* Whether the round, from 1, has this cell. */
static bool round_has(const struct plan *plan, uint32_t round, size_t cell)
{
	return round == plan->settings.rounds || !plan->loads[plan->cells[cell].load].once;
}

/* `step` gives the round and the kernel, and the target where that is not EVERY_TARGET. */
static void add_shuffled(struct schedule *schedule, const struct plan *plan, struct step step,
			 const bool *wanted)
{
	const size_t first = schedule->count;
	const size_t target = step.target;

	step.kind = STEP_SAMPLE;
	for (step.cell = 0; step.cell < plan->cell_count; step.cell++) {
		step.target = plan->cells[step.cell].row_target;
		if ((target == EVERY_TARGET || step.target == target) &&
		    (wanted ? wanted[step.kernel * plan->cell_count + step.cell] :
			      round_has(plan, step.round, step.cell)))
			*ARRAY_PUSH(schedule->steps, schedule->count) = step;
	}
	if (schedule->count > first)
		gsl_ran_shuffle(schedule->rng, &schedule->steps[first], schedule->count - first,
				sizeof(struct step));
	for (size_t i = first; i < schedule->count; i++)
		schedule->steps[i].number = ++schedule->samples;
}

static void add(struct schedule *schedule, enum step_kind kind, struct step step)
{
	step.kind = kind;
	step.number = schedule->samples + (kind == STEP_MAKE);
	*ARRAY_PUSH(schedule->steps, schedule->count) = step;
}

/* One filesystem exists at a time, and each round starts one target further on. */
static void add_rotated(struct schedule *schedule, const struct plan *plan, struct step step,
			const bool *wanted)
{
	for (size_t i = 0; i < plan->target_count; i++) {
		const size_t steps_before = schedule->count;
		const size_t samples_before = schedule->samples;

		step.target = (i + step.round - 1) % plan->target_count;
		if (plan_remakes(plan, step.target))
			add(schedule, STEP_MAKE, step);
		add_shuffled(schedule, plan, step, wanted);
		if (schedule->samples == samples_before)
			schedule->count = steps_before;
		else if (plan_remakes(plan, step.target))
			add(schedule, STEP_DROP, step);
	}
}

void schedule_add_round(struct schedule *schedule, const struct plan *plan, const bool *wanted)
{
	struct step step = { .round = ++schedule->rounds, .target = EVERY_TARGET, .lane = NO_LANE };

	/* Guests take turns to go first, so that drift does not fall on one of them. */
	for (size_t i = 0; i < plan_kernel_count(plan); i++) {
		step.kernel = (i + step.round - 1) % plan_kernel_count(plan);
		(plan->settings.remake ? add_rotated : add_shuffled)(schedule, plan, step, wanted);
	}
}

struct schedule schedule_of(const struct plan *plan)
{
	const size_t kernels = plan_kernel_count(plan);
	struct schedule schedule = { .rng = rng_new(plan->settings.seed) };
	struct step step = { .lane = NO_LANE };

	for (step.kernel = 0; step.kernel < kernels; step.kernel++)
		for (step.target = 0; step.target < plan->target_count; step.target++)
			if (!plan_remakes(plan, step.target))
				add(&schedule, STEP_MAKE, step);
	while (schedule.rounds < plan->settings.rounds)
		schedule_add_round(&schedule, plan, NULL);
	schedule_drop_idle(&schedule, plan);
	return schedule;
}

static bool cell_uses(const struct plan_cell *cell, size_t target)
{
	return cell->target == target || cell->job_target == target;
}

/* Whether a sample uses the target that this step makes, before that is dropped again. */
static bool is_used(const struct schedule *schedule, const struct plan *plan, size_t make)
{
	const struct step *made = &schedule->steps[make];

	/* Rounds that are yet to be added may have any cell. */
	for (size_t i = 0; plan_adds_rounds(plan) && !made->round && i < plan->cell_count; i++)
		if (cell_uses(&plan->cells[i], made->target))
			return true;
	for (const struct step *step = made; step < schedule->steps + schedule->count; step++) {
		if (step->kernel != made->kernel)
			continue;
		if (step->kind == STEP_SAMPLE && cell_uses(&plan->cells[step->cell], made->target))
			return true;
		if (step->kind == STEP_DROP && step->target == made->target)
			break;
	}
	return false;
}

void schedule_drop_idle(struct schedule *schedule, const struct plan *plan)
{
	size_t kept = 0;
	bool used = false;

	/* No other target is made between a remade one's making and its drop. */
	for (size_t i = 0; i < schedule->count; i++) {
		if (schedule->steps[i].kind == STEP_MAKE)
			used = is_used(schedule, plan, i);
		if (used || schedule->steps[i].kind == STEP_SAMPLE)
			schedule->steps[kept++] = schedule->steps[i];
	}
	schedule->count = kept;
}

/* The job's baseline on a second target serves all the other targets, so they form one group. */
static size_t groups_of_targets(const struct plan *plan)
{
	return target_is_second(&plan->targets[plan->target_count - 1]) ? 1 : plan->target_count;
}

static size_t group_of(const struct plan *plan, const struct step *step)
{
	const size_t groups = groups_of_targets(plan);

	return step->kernel * groups + (groups > 1 ? step->target : 0);
}

bool schedule_keeps_lanes(const struct plan *plan)
{
	for (size_t i = 0; i < plan->target_count; i++)
		if (!target_is_second(&plan->targets[i]) && !plan_remakes(plan, i))
			return true;
	return false;
}

size_t schedule_usual_lane(const struct plan *plan, const struct step *step)
{
	return group_of(plan, step) % plan->settings.parallel;
}

uint64_t schedule_most_lanes(const struct plan *plan)
{
	return plan_kernel_count(plan) * groups_of_targets(plan) *
	       (schedule_keeps_lanes(plan) ? 1 : plan->settings.rounds);
}

/* A group's lasting targets stay in one lane. Otherwise each round of it goes to whichever asks. */
static void give_lane(struct schedule *schedule, const struct plan *plan, struct step *first,
		      size_t asking)
{
	const size_t group = group_of(plan, first);

	if (schedule_keeps_lanes(plan)) {
		first->lane = schedule_usual_lane(plan, first);
		return;
	}
	for (struct step *step = first;
	     step < schedule->steps + schedule->count && step->round == first->round &&
	     group_of(plan, step) == group;
	     step++)
		step->lane = asking;
}

size_t schedule_next_of_lane(struct schedule *schedule, const struct plan *plan, size_t lane,
			     size_t first)
{
	for (size_t i = first; i < schedule->count; i++) {
		if (schedule->steps[i].lane == NO_LANE)
			give_lane(schedule, plan, &schedule->steps[i], lane);
		if (schedule->steps[i].lane == lane)
			return i;
	}
	return schedule->count;
}

static const struct field step_members[] = {
	{ MEMBER(struct step, kind, FIELD_WHOLE) },   { MEMBER(struct step, round, FIELD_WHOLE) },
	{ MEMBER(struct step, target, FIELD_INDEX) }, { MEMBER(struct step, kernel, FIELD_INDEX) },
	{ MEMBER(struct step, cell, FIELD_INDEX) },   { MEMBER(struct step, number, FIELD_INDEX) },
};
const struct schema step_schema = SCHEMA_OF(struct step, step_members);

void schedule_free(struct schedule *schedule)
{
	gsl_rng_free(schedule->rng);
	free(schedule->steps);
}
