/* The kernel's side of a disk that contest serves: its queue is made to look like the drive's. */
#pragma once

#include "harness/disk/model.h"
#include "harness/record/header.h"

/*
 * Runs under the kernel that has `device`, while a model is untimed. Sets host_limited if this
 * machine is too slow to keep up with the model, unless `facts` is NULL.
 */
int queue_set_up(const char *device, const struct disk_spec *spec, struct facts *facts,
		 struct error *err);
/* Marks a guest's disk as not rotating, which every virtio disk claims to do. */
int queue_set_solid(const char *device, struct error *err);
/* Gives a model's queue its length again, after a change to this scheduler has reset that. */
int queue_fit_requests(const char *queue, const struct disk_model *model, const char *scheduler,
		       struct error *err);
