/* A plan as its record in the results file, and on its way to a guest, which only follows it. */
#pragma once

#include "harness/plan/plan.h"

struct plan_record plan_record_of(const struct plan *plan);
/* The options of each section of a plan file, by its name. */
struct pairs plans_experiments(const struct plans *plans);
/* All but its kernels, with a new id. `given` is the command line. */
struct header plans_header(const struct plans *plans, size_t part, const struct strv *given);

/* `devices` has the path of each disk in the guest. */
json_t *handover_write(const struct plan *plan, size_t guest, const struct strv *devices);
int handover_read(struct plan *plan, const json_t *message, struct error *err);
