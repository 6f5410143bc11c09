/* Which disk lies under each fresh filesystem, and which filesystems share one in turn. */
#pragma once

#include "harness/plan/plan.h"

struct disk_specs {
	struct disk_spec *items;
	size_t count;
};

#define AUTO_DISK_SPECS __attribute__((cleanup(disk_specs_free)))

/* Those of --disk, or else the best that this machine and the plan's guests can do. */
int disks_choose(struct plan *plan, const struct request *request, struct disk_specs *specs,
		 struct error *err);
void disk_specs_free(struct disk_specs *specs);

/* The number of the target's disk, from 0; SIZE_MAX if it needs none. */
size_t disks_index_of(const struct plan *plan, size_t target);
size_t disks_count(const struct plan *plan);
enum disk_user disks_user(enum engine engine);
