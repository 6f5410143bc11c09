/*
 * The plan's guests and their disks. All stay booted for the whole run, so that rounds can
 * alternate between them; only one works at a time. To the runner this is what a station is.
 *
 * A guest that is lost costs the sample in progress. It is booted again for the next one.
 */
#pragma once

#include "harness/plan/schedule.h"
#include "harness/run/guest.h"
#include "harness/run/progress.h"
#include "harness/store/sample.h"

struct guest_target {
	bool made; /* since the last boot */
	uint32_t failed_makes; /* in a row */
	struct strv trouble; /* what the kernel logged while it was made, for its next sample */
	struct sample failure; /* of its making, for the next sample on it; no error if none */
};

struct member {
	struct guest guest;
	bool running;
	enum acceleration acceleration;
	struct disk *disks;
	size_t disk_count;
	struct guest_target *targets;
	json_t *description; /* its element of the header's "kernels" */
};

struct fleet {
	const struct plan *plan;
	const struct janitor *janitor;
	struct progress *progress;
	struct member *members;
	size_t count;
	int uml_cpu; /* the host's, to which those guests are pinned */
	const char *device;
	int device_lock_fd;
	int device_hold_fd;
	bool device_written;
};

/* Call fleet_close() even if this fails. */
int fleet_open(struct fleet *fleet, const struct plan *plan, const struct janitor *janitor,
	       struct progress *progress, struct error *err);
/* As station_step(). */
int fleet_step(struct fleet *fleet, const struct step *step, struct sample *sample,
	       struct error *err);
/* Fails with a failure that no later sample has taken over, as in the last unmount. */
int fleet_check_reported(const struct fleet *fleet, struct error *err);
int fleet_close(struct fleet *fleet, struct error *err);
