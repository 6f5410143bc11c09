/*
 * The plan's guests and their disks. All stay booted for the whole run, so that rounds can
 * alternate between them; only one works at a time.
 *
 * A guest that is lost costs the sample in progress. It is booted again for the next one.
 */
#pragma once

#include "harness/guest/guest.h"
#include "harness/plan/schedule.h"
#include "harness/record/sample.h"
#include "harness/run/progress.h"

struct guest_target {
	bool made; /* since the last boot */
	uint32_t failed_makes; /* in a row */
	struct strv trouble; /* what the kernel logged while it was made, for its next sample */
	struct sample failure; /* of its making, for the next sample on it; no error if none */
};

struct managed_guest {
	struct guest guest;
	bool running;
	enum acceleration acceleration;
	struct disk *disks;
	size_t disk_count;
	struct guest_target *targets;
	json_t *description; /* its element of the header's "kernels" */
};

struct guest_executor {
	const struct plan *plan;
	const struct janitor *janitor;
	struct progress *progress;
	struct managed_guest *guests;
	size_t count;
	int uml_cpu; /* the host's, to which those guests are pinned */
	const char *device;
	int device_lock_fd;
	int device_hold_fd;
	bool device_written;
};

/* Call guest_executor_close() even if this fails. */
int guest_executor_open(struct guest_executor *executor, const struct plan *plan,
			const struct janitor *janitor, struct progress *progress,
			struct error *err);
/* As local_executor_step(). */
int guest_executor_step(struct guest_executor *executor, const struct step *step,
			struct sample *sample, struct error *err);
/* Fails with a failure that no later sample has taken over, as in the last unmount. */
int guest_executor_check_reported(const struct guest_executor *executor, struct error *err);
int guest_executor_close(struct guest_executor *executor, struct error *err);
