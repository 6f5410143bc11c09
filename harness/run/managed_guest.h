/* One of a run's guests with its disks: booted for the plan, and followed through each step. */
#pragma once

#include "harness/guest/guest.h"
#include "harness/run/progress.h"
#include "harness/sample/validity.h"
#include "harness/sys/activity.h"

/* What host and guest count at the start or the end of the job. */
struct host_reading {
	int64_t host_ns;
	int64_t guest_ns;
	int64_t stall_ns;
	int64_t engine_cpu_ns; /* the host's CPU time, with that of servers on the same CPU */
	int64_t busy_ns; /* by the guest's clock */
	struct cpu_activity pinned;
};

/* What the host sees of a guest's sample. With --fairness, a second span follows the job's. */
struct host_view {
	struct sample_disks disks;
	struct sample sample;
	struct host_reading start; /* all 0 outside a span */
	struct error fault; /* empty if there is none */
};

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
	struct strv devices; /* the path of each disk in the guest */
	struct kernel description; /* from its first boot; it has no release before that */
	const char *refusal; /* why its kernel refuses the plan's settings, interned; or "" */

	/* For each target, with --other-dir: whether it was made since the last boot. */
	bool made[MOST_TARGETS + 1];
	uint32_t failed_makes[MOST_TARGETS + 1]; /* in a row */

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
/* Adds to the guest's sample what only the host knows, such as what lies under its disks. */
void host_view_add(const struct host_view *view, struct sample *sample);
/* Fails with the cause if the sample is invalid. */
int host_view_check(const struct host_view *view, const struct guest *guest,
		    const struct sample *sample, struct error *err);
