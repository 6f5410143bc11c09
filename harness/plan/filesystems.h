/* Turning --fs, --mkfs, --disk, --size and --device into the plan's fresh filesystems. */
#pragma once

#include "harness/plan/plan.h"

#define GUEST_DEFAULT_TYPE "ext4"

/* *size_bytes is set to --size, or to 0; *first_disk to that of the first image. */
int filesystems_choose(struct plan *plan, const struct request *request, uint64_t *size_bytes,
		       struct disk_spec *first_disk, struct error *err);
