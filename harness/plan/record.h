/* A plan as the "plan" object of the results header. */
#pragma once

#include "harness/plan/plan.h"

json_t *plan_to_json(const struct plan *plan);
