/* Whether a command would see other workloads' files in its directory, and what is done about it.
 */
#pragma once

#include "harness/plan/plan.h"

/* Sets hides_files. Where they cannot be hidden, refuses a job that would meet a load's files. */
int views_settle(struct plan *plan, struct error *err);
