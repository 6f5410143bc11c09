/* The part of planning that picks the job and the loads and applies --set. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/plan/request.h"

int workloads_choose(struct plan *plan, const struct request *request, struct error *err);
/* Once the targets are known: fits the parameters to the machine, and checks what they need. */
int workloads_settle(struct plan *plan, const struct request *request, struct error *err);
/* Once no load can be given up any more: adds those that are LOAD+LOAD. */
int workloads_mix(struct plan *plan, const struct request *request, struct error *err);
/* `err` says why the load cannot run. An optional one is left out with a note; others fail. */
int workloads_give_up(struct plan *plan, size_t load, struct error *err);
/* Decides which tree each workload uses, and measures the user's trees. */
int workloads_survey(struct plan *plan, struct error *err);
