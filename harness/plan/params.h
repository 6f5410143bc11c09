/* Applies --set and --vary to the job, the loads and the targets. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/plan/request.h"

/* Needs the job and the loads. Each value of a --vary makes one more setup of its workload. */
int params_give_workloads(struct plan *plan, const struct request *request, struct error *err);
/* For keys such as queue.scheduler. Each value of a --vary makes one more of every target. */
int params_give_targets(struct plan *plan, const struct request *request, struct error *err);
/* A target's `settings` or `varied`, by key. */
struct pairs params_split(const char *text);
