/* The timing of a rotating drive: its head, its read buffer and its write cache. */
#pragma once

#include <glib.h>

#include "harness/disk/timing.h"

/*
 * For a drive that reorders: which of the waiting requests it starts at `*time_ns`, when the first
 * has arrived. If none, it returns NULL and sets `*time_ns` to when that may have changed.
 */
struct drive_request *rotating_choose(const struct disk_model *model, struct disk_state *state,
				      const GQueue *waiting, int64_t *time_ns);
/* Starts the request at `now_ns`, and returns when it is done. */
int64_t rotating_start(const struct disk_model *model, struct disk_state *state,
		       const struct drive_request *request, int64_t now_ns);
