/*
 * The plan's guests. Each lane has one of every kernel, and they all stay booted for the whole run,
 * so that rounds can alternate between them. Within a lane, only one works at a time.
 *
 * A guest that is lost costs the sample in progress. It is booted again for the next one.
 */
#pragma once

#include "harness/run/managed_guest.h"

struct guest_executor {
	const struct plan *plan;
	const struct janitor *janitor;
	struct progress *progress;
	struct managed_guest *guests; /* by lane, then by kernel */
	size_t count;
	struct pending *pending; /* by kernel, then by target */
	const char *device;
	int device_lock_fd;
	int device_hold_fd;
	bool device_written;
};

/* Boots the first lane. Call guest_executor_close() even if this fails. */
int guest_executor_open(struct guest_executor *executor, const struct plan *plan,
			const struct janitor *janitor, struct progress *progress,
			struct error *err);
/* Fails if a kernel does not take the plan's settings. */
int guest_executor_check(const struct guest_executor *executor, struct error *err);
/* Starts a step, and says whether its lane is now at work. managed_await() waits for such lanes. */
int guest_executor_begin(struct guest_executor *executor, const struct step *step,
			 struct sample *sample, bool *working, struct error *err);
/* Ends a step, with an outcome like that of local_executor_step(). */
int guest_executor_end(struct guest_executor *executor, const struct step *step,
		       struct sample *sample, struct error *err);
/* Reports the trouble that no later sample has taken over, as in the last unmount. */
int guest_executor_finish(const struct guest_executor *executor, struct error *err);
int guest_executor_close(struct guest_executor *executor, struct error *err);
