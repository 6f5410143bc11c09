/* Turning --fs, --mkfs, --disk, --size and --device into the plan's fresh filesystems. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/plan/request.h"

#define GUEST_DEFAULT_TYPE "ext4"

/* *size_bytes is set to --size, or to 0; *first_disk to that of the first image. */
int filesystems_choose(struct plan *plan, const struct request *request, uint64_t *size_bytes,
		       const char **first_disk, struct error *err);

struct target_spec filesystem_on_image(const char *type, const char *directory, const char *disk,
				       uint64_t size_bytes);
