/* contest run --dry-run: the plan, its space and its steps. */
#pragma once

#include <stdio.h>

#include "harness/plan/plan.h"
#include "harness/store/results.h"

/* `earlier` is the run that is resumed, or NULL. */
void dry_run_print(const struct plan *plan, const struct run *earlier, const char *results_path,
		   FILE *out);
