/*
 * How long a run's steps will take. A step is expected to take its mean time in this run, or else
 * in an earlier one, or else the built-in guess. The means of earlier runs are one small file in
 * the user's cache.
 */
#pragma once

#include "harness/plan/schedule.h"

struct duration_entry;

struct durations {
	const struct plan *plan;
	const struct schedule *schedule;
	struct plan_record record; /* the plan's, which says what steps are alike in two runs */
	const char *cpu; /* the machine's */
	json_t *cache;
	size_t counted; /* steps of the schedule, which --until makes longer */
	struct duration_entry *entries; /* one for all the steps that differ only in their round */
	size_t count;
};

struct durations durations_new(const struct plan *plan, const struct schedule *schedule);
void durations_free(struct durations *durations);
/* Notes that a step is done. One that failed gives UNKNOWN for its time. */
void durations_note(struct durations *durations, const struct step *step, int64_t took_ns);
/* NaN if the step's time is unknown. */
double durations_expected_s(const struct durations *durations, const struct step *step);
bool durations_is_guessed(const struct durations *durations, const struct step *step);
/* The time of the steps that are not done; UNKNOWN if the job's time is. */
int64_t durations_left_ns(struct durations *durations);
/* Keeps what was measured, for later runs. */
void durations_save(const struct durations *durations);
/* The time in nanoseconds, rounded up to a second. */
int64_t duration_whole_ns(double seconds);
