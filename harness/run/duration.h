/*
 * How long a run will take. A step is expected to take what it took in this run; or else in an
 * earlier one; or else what follows from its baseline's earlier time; or else the built-in figure.
 */
#pragma once

#include "harness/plan/schedule.h"
#include "harness/proc/janitor.h"

struct duration_entry;
struct duration_trend;

/* Of one plan's steps. */
struct durations {
	const struct plan *plan;
	const struct schedule *schedule;
	size_t counted; /* steps of the schedule, which --until makes longer */
	struct duration_entry *entries; /* one for all the steps that differ only in their round */
	size_t count;
	struct duration_trend *trends;
};

struct durations durations_new(const struct plan *plan, const struct schedule *schedule);
void durations_free(struct durations *durations);
/* A step is done. One that failed gives UNKNOWN for its time. */
void durations_note(struct durations *durations, const struct step *step, int64_t took_ns);
/* For the steps that are not done; UNKNOWN if the job's time is. */
int64_t durations_left_ns(struct durations *durations);
/* Keeps what was measured, for later runs. */
void durations_save(const struct durations *durations, const struct janitor *janitor);

/* Of all that is still to do in a run. */
struct forecast {
	double seconds; /* without the samples whose time is unknown */
	double limit_s; /* by --max-time; infinite without it */
	size_t samples;
	size_t unknown_samples;
	bool open_ended; /* it may take any time longer */
	bool cut_short; /* by --max-time */
	bool from_earlier_runs;
	bool from_built_in;
};

/* Counts the schedule's steps in the forecast, and returns the seconds of those that are known. */
double durations_forecast(struct forecast *forecast, const struct plan *plan,
			  const struct schedule *schedule);
/* Rounded up to a second. */
int64_t duration_whole_ns(double seconds);
