/* contest run --dry-run: the plan, its space and its steps, on standard output. */
#pragma once

#include "harness/plan/plan.h"

void dry_run_print(const struct plan *plan, const char *out);
