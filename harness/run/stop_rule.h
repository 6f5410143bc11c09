/*
 * Whether a run goes on: the rounds that --until and --threshold add, the end that --max-time sets,
 * the samples that are taken again, and the cells that are given up.
 */
#pragma once

#include "harness/plan/schedule.h"
#include "harness/stats/measures.h"

struct stop_rule_cell {
	struct sample **samples; /* kept only for --until */
	size_t count;
	int64_t spent_ns;
	size_t steps;
	bool succeeded; /* once, since contest started */
	const char *last_error; /* interned; or NULL */
	bool given_up; /* it has only failed: twice in the same way, or thrice by a timeout */
	bool exhausted; /* a sample was invalid in all its attempts */
};

struct stop_rule {
	const struct plan *plan;
	/* For --threshold, the runner sets its file, and the plan's place among those in it. */
	const char *results_path;
	size_t part;
	int64_t deadline_ns;
	struct stop_rule_cell *cells; /* by kernel, then as the plan's */
	int64_t other_spent_ns[STEP_KINDS];
	size_t other_steps[STEP_KINDS];
	int64_t retaken_ns; /* by attempts that were disturbed */
	size_t retaken;
};

struct stop_rule stop_rule_new(const struct plan *plan, int64_t deadline_ns);
void stop_rule_free(struct stop_rule *rule);

/* Notes a sample from before the run was resumed. */
void stop_rule_recall(struct stop_rule *rule, const struct step *step, const struct sample *sample);
/* `sample` is NULL for other steps. */
void stop_rule_note(struct stop_rule *rule, const struct step *step, const struct sample *sample,
		    int64_t took_ns);
/* Whether an invalid attempt is retaken. A cell that has once run out of attempts gets no more. */
bool stop_rule_allows_retake(struct stop_rule *rule, const struct step *step);
/* Whether a disturbed attempt is retaken. Such retakes add at most a fifth to a run. */
bool stop_rule_has_time_for_retake(struct stop_rule *rule, const struct schedule *schedule,
				   const struct step *step, int64_t took_ns);
bool stop_rule_has_given_up(const struct stop_rule *rule, const struct step *step);
/* Whether that step is of no use, since it serves only cells that have been given up. */
bool stop_rule_skips(const struct stop_rule *rule, const struct schedule *schedule, size_t step);
/* Adds rounds of the cells that still need them, with their baselines. False if none does. */
bool stop_rule_extend(const struct stop_rule *rule, struct schedule *schedule);
/* Whether there is time for that step; at the start of a round, for all of the round. */
bool stop_rule_has_time(const struct stop_rule *rule, const struct schedule *schedule, size_t step);
