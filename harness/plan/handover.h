/* A finished plan on its way from the host to a guest, which then decides nothing again. */
#pragma once

#include "harness/plan/plan.h"

/* `disk_prefix` is what the guest's disks are called before their letter: "/dev/vd". */
json_t *handover_write(const struct plan *plan, size_t guest, const char *disk_prefix);
/* The plan points into `message`, which must outlive it. */
int handover_read(struct plan *plan, const json_t *message, struct error *err);
