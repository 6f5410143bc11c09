/* The built-in guess at how long a step takes on the host's clock. All times are in seconds. */
#pragma once

#include "harness/plan/schedule.h"

/* A sample counts as if it had no load. NaN if the job gives nothing to go by. */
double guess_step_s(const struct plan *plan, const struct step *step);
/* The time of a sample under a load, over that of its baseline. */
double guess_load_slowdown(const struct plan *plan);
/* Finding the files that the job reads, when the cache lacks them. */
double guess_reduction_s(const struct plan *plan, const struct setup *job);
/* All zero for a job without figures. */
struct effort guess_effort(const struct plan *plan, const struct setup *job);
