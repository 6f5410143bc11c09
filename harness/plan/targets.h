/* The part of planning that gathers the targets, and checks that this machine can make them. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/plan/request.h"

/* Needs the plan's job and loads. An image's size stays 0 unless --size gives it. */
int targets_choose(struct plan *plan, const struct request *request, struct error *err);
