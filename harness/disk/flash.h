/* The timing of a drive that does not rotate. It takes requests in the order of their arrival. */
#pragma once

#include "harness/disk/timing.h"

/* Starts the request at `now_ns` or when a unit is free, and returns when it is done. */
int64_t flash_start(const struct disk_model *model, struct disk_state *state,
		    const struct drive_request *request, int64_t now_ns);
