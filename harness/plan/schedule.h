/* The order of a run's steps, which follows from the plan and its seed alone. */
#pragma once

#include "harness/plan/plan.h"
#include "lib/util/random.h"

#define MOST_ATTEMPTS 3
#define NO_LANE SIZE_MAX

enum step_kind {
	STEP_MAKE, /* make the target and prepare the workloads on it */
	STEP_SAMPLE,
	STEP_DROP,
	STEP_KINDS,
};

struct step {
	enum step_kind kind;
	uint32_t round; /* from 1; 0 outside the rounds */
	size_t target;
	size_t kernel; /* the guest; 0 on the host */
	size_t cell; /* of STEP_SAMPLE */
	size_t number; /* of a sample, from 1; for other steps, of the one beside them */
	uint32_t earlier_attempts; /* at it, all invalid */
	size_t lane; /* which of the guests side by side takes it; NO_LANE until one has */
};

struct schedule {
	struct step *steps;
	size_t count;
	size_t samples;
	uint32_t rounds;
	gsl_rng *rng;
};

#define AUTO_SCHEDULE __attribute__((cleanup(schedule_free)))

/* Targets that last the whole run get no STEP_DROP. */
struct schedule schedule_of(const struct plan *plan);
/* Adds a round of the cells in `wanted`, by kernel and then by cell; with NULL, as planned. */
void schedule_add_round(struct schedule *schedule, const struct plan *plan, const bool *wanted);
/* Takes out the making and dropping of targets that no sample uses. */
void schedule_drop_idle(struct schedule *schedule, const struct plan *plan);
/* Whether some filesystem serves all rounds, so that each target keeps to one lane. */
bool schedule_keeps_lanes(const struct plan *plan);
/* The step's lane if targets keep to their lanes; otherwise a guess at it. */
size_t schedule_usual_lane(const struct plan *plan, const struct step *step);
/* How many lanes the plan could keep busy. */
uint64_t schedule_most_lanes(const struct plan *plan);
/*
 * The lane's next step from index `first` on, or the schedule's count. A cell and its baseline are
 * in one lane, and so is all that happens on one instance of a filesystem.
 */
size_t schedule_next_of_lane(struct schedule *schedule, const struct plan *plan, size_t lane,
			     size_t first);
void schedule_free(struct schedule *schedule);

/* This schema sends a step to a guest. */
extern const struct schema step_schema;
