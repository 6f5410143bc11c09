/* Whether a run goes on: the rounds that --until adds, and the end that --max-time sets. */
#pragma once

#include "harness/plan/schedule.h"
#include "harness/stats/stopping.h"

struct stop_rule_cell {
	struct sample **samples; /* kept only for --until */
	size_t count;
	int64_t spent_ns;
	size_t steps;
	bool exhausted; /* a sample was invalid in all its attempts */
};

struct stop_rule {
	const struct plan *plan;
	int64_t deadline_ns;
	struct stop_rule_cell *cells; /* by kernel, then as the plan's */
	int64_t other_spent_ns[STEP_KINDS];
	size_t other_steps[STEP_KINDS];
};

struct stop_rule stop_rule_new(const struct plan *plan, int64_t deadline_ns);
void stop_rule_free(struct stop_rule *rule);

/* A sample of an earlier sitting. */
void stop_rule_recall(struct stop_rule *rule, const struct step *step, const struct sample *sample);
/* `sample` is NULL for other steps. */
void stop_rule_note(struct stop_rule *rule, const struct step *step, const struct sample *sample,
		    int64_t took_ns);
/* After an invalid attempt. A cell that has once used them all up gets no more retakes. */
bool stop_rule_allows_retake(struct stop_rule *rule, const struct step *step);
/* Adds a round of the cells that still need one, with their baselines. False if none does. */
bool stop_rule_extend(const struct stop_rule *rule, struct schedule *schedule);
/* Whether there is time for that step; at the start of a round, for all of the round. */
bool stop_rule_has_time(const struct stop_rule *rule, const struct schedule *schedule, size_t step);
