/* A plan as a message to a guest, which only follows it. */
#pragma once

#include "harness/plan/plan.h"

/* `devices` has the path of each disk in the guest. */
json_t *handover_write(const struct plan *plan, size_t guest, const struct strv *devices);
int handover_read(struct plan *plan, const json_t *message, struct error *err);
