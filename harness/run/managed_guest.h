/* One of a run's guests with its disks: booted for the plan, and followed through each step. */
#pragma once

#include "harness/run/host_view.h"
#include "harness/run/progress.h"

/* The members up to `guest` are the caller's to set, and the others start as zeros. */
struct managed_guest {
	const struct plan *plan;
	const struct janitor *janitor;
	struct progress *progress;
	size_t kernel; /* which of the plan's */
	size_t lane;
	enum acceleration acceleration;

	struct guest guest;
	bool running;
	struct disk *disks;
	size_t disk_count;
	struct kernel description; /* from its first boot; it has no release before that */
	const char *refusal; /* why its kernel refuses the plan's settings, interned; or "" */

	/* The step that the guest has been asked to take. */
	bool asked;
	bool finished; /* it has answered, or is lost */
	json_t *answer; /* NULL if it is lost */
	struct error loss;
	struct step step;
	struct host_view view;
	uint64_t console_start;
	int64_t untimed_since_ns; /* 0 while a job is timed */
	int64_t longest_untimed_ns;
};

/* Call managed_shut_down() even if this fails. */
int managed_boot(struct managed_guest *managed, struct error *err);
/* Ends the guest and closes its disks, which loses its filesystems. */
int managed_shut_down(struct managed_guest *managed, struct error *err);
/* The target's disk; NULL for a target in memory. */
struct disk *managed_disk(const struct managed_guest *managed, size_t target);

/* Starts the step in the guest, which is booted first if it is not running. */
void managed_ask(struct managed_guest *managed, const struct step *step);
/*
 * Serves every guest that has a step, until `wanted` has finished, or with NULL any of them.
 * Returns that guest. After a signal, they all count as lost.
 */
struct managed_guest *managed_await(struct managed_guest *all, size_t count,
				    struct managed_guest *wanted);
/* A finished guest's answer, which the caller releases; or NULL, with the cause of its loss. */
json_t *managed_take_answer(struct managed_guest *managed, struct error *err);
