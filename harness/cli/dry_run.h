/* contest run --dry-run: the plan, its space and its steps. */
#pragma once

#include <stdio.h>

#include "harness/plan/plan.h"

void dry_run_print(const struct plan *plan, const char *results_path, FILE *out);
