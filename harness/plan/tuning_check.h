/*
 * What can be told of the kernel's settings, priorities and limits before a kernel has tried them:
 * refusals, and notes on those that can have no effect or that change the user's machine.
 */
#pragma once

#include "harness/plan/plan.h"

/* Needs the cells. */
int tuning_check(struct plan *plan, struct error *err);

bool tuning_has_controls(const struct setup *setup);
/* The block device of a directory or a device; otherwise 0. */
dev_t tuning_device_of(const struct target_spec *spec);
