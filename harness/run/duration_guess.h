/* How long steps take, going by built-in figures alone. All times are in seconds. */
#pragma once

#include "harness/plan/schedule.h"

struct guess {
	double fixed_s; /* around the work, however long that is */
	double work_s;
	bool unknown; /* the job has no figure, so only the proportions between loads mean anything
		       */
};

struct guess guess_step(const struct plan *plan, const struct step *step);
/* Finding the files that the job reads, when the cache lacks them. */
double guess_reduction_s(const struct plan *plan, const struct setup *job);
/* Decompressing sources and booting guests. */
double guess_start_s(const struct plan *plan);
/* All zero for a job without figures. */
struct effort guess_effort(const struct plan *plan, const struct setup *job);
