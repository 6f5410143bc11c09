/* A finished plan on its way from the host to a guest, which then decides nothing again. */
#pragma once

#include "harness/plan/plan.h"

/* `devices` has the path of each disk in the guest. */
json_t *handover_write(const struct plan *plan, size_t guest, const struct strv *devices);
/* The plan points into `message`, which must outlive it. */
int handover_read(struct plan *plan, const json_t *message, struct error *err);
