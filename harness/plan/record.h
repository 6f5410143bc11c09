/* A plan as the "plan" object of the results header. */
#pragma once

#include "harness/plan/plan.h"

json_t *plan_to_json(const struct plan *plan);
/* The options of each section of a plan file, by its name. */
json_t *plans_experiments(const struct plans *plans);
