/* contest run --dry-run: the plan, its steps, and the time and space that it takes. */
#pragma once

#include <stdio.h>

#include "harness/plan/plan.h"
#include "harness/run/resume.h"

/* `earlier` is the run that is resumed, or NULL. */
void dry_run_print(const struct plan *plan, const struct run *earlier, const char *results_path,
		   FILE *out);
/* Of all the plans together, with the options that lessen them. `resumption` may be NULL. */
void dry_run_print_totals(const struct plans *plans, const struct resumption *resumption,
			  FILE *out);
