/* A plan as its record in the results file. */
#pragma once

#include "harness/plan/plan.h"

struct plan_record plan_record_of(const struct plan *plan);
/* The options of each section of a plan file, by its name. */
struct pairs plans_experiments(const struct plans *plans);
/* The header of one plan, without its kernels and with a new id. `given` is the command line. */
struct header plans_header(const struct plans *plans, size_t part, const struct strv *given);
