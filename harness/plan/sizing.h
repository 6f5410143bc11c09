/* The last part of planning: replaces every "auto" and "ram", sizes the images, checks space. */
#pragma once

#include "harness/plan/plan.h"
#include "lib/fs/stream.h"

int sizing_settle(struct plan *plan, struct error *err);

/* SYNC_NONE where a pass is too large to stay in memory, otherwise SYNC_RANGE. */
enum sync_mode sizing_sync(enum device_use use, uint64_t pass_bytes, int64_t memory_bytes,
			   int64_t dirty_limit_bytes);
