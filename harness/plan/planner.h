/* Checks what the user asked for, and works out a plan from it. That only reads. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/plan/request.h"

/* `earlier` is the plan's record in a file that is resumed, or NULL. */
int plans_add(struct plans *plans, const struct request *request, size_t variant,
	      const struct plan_record *earlier, struct error *err);
/*
 * Takes the other shards' cells out of the plans, which may leave some empty. `text` is I/N. Every
 * machine finds the same shards, and each has the baselines of its own cells.
 */
int shard_take(struct plans *plans, const char *text, struct error *err);
