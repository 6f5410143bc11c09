/* The kernel's side of a disk that contest serves: its queue is made to look like the drive's. */
#pragma once

#include "harness/disk/spec.h"
#include "harness/record/header.h"

/*
 * Runs under the kernel that has `device`, while a model is untimed. Sets host_limited if this
 * machine is too slow to keep up with the model.
 */
int queue_set_up(const char *device, const struct disk_spec *spec, struct facts *facts,
		 struct error *err);
