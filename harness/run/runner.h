/* Carries out plans: prepares their sources, has their steps taken, and cleans up. */
#pragma once

#include "harness/run/steps.h"

/* Catches the signals that end a run: see signals_die_if_interrupted(). */
struct run_outcome runner_run(struct plans *plans, const struct run_options *options);
