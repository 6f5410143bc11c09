/* The last part of planning: replaces every "auto" and "ram", sizes the images, checks space. */
#pragma once

#include "harness/plan/plan.h"
#include "lib/fs/stream.h"

int sizing_settle(struct plan *plan, struct error *err);

/*
 * The largest pass that the setup with this index should get by default: UINT64_MAX unless it is a
 * load that is sized to the job, and `if_unknown` for a job without an estimate.
 */
uint64_t sizing_most_for_job(const struct plan *plan, size_t index, uint64_t if_unknown);
/* SYNC_NONE where a pass is too large to stay in memory, otherwise SYNC_RANGE. */
enum sync_mode sizing_sync(enum device_use use, uint64_t pass_bytes, int64_t memory_bytes,
			   int64_t dirty_limit_bytes);
