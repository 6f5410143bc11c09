/* The part of planning that reads --guest, --memory and --label, and sizes the guests. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/plan/request.h"

/* Needs plan->settings.cpus as --cpus gave it. With guests, it becomes the number that each one
 * has. */
int guests_choose(struct plan *plan, const struct request *request, struct error *err);
/* What can only be checked once the targets and the parameters are known. */
int guests_check(struct plan *plan, struct error *err);
/* Adds to an error of the host's the command that would measure these filesystems in a guest. */
void guests_suggest(const struct request *request, struct error *err);
