/* A target in use: made, with a private directory in which every workload has its workspace. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/proc/janitor.h"
#include "harness/sample/validity.h"

/* Whoever has asked for a step: the runner, or a guest's host. */
struct observer {
	void (*moment)(void *arg, enum moment moment); /* may be NULL */
	void (*detail)(void *arg, const char *text); /* how far the making of a target is */
	void (*disk)(void *arg, size_t target, enum disk_action action); /* may be NULL */
	void *arg;
};

/* The members before `target` are the caller's to set. */
struct open_target {
	const struct plan *plan;
	size_t index; /* among the plan's targets */
	const struct janitor *janitor;
	const struct observer *observer;
	const char *mount_point; /* a directory needs none */
	struct target target;
	char *home;
	char *commands_home; /* if home is hidden from commands, a second one for them; or NULL */
	/* Where commands start: the user's directory, or an empty one beside home. */
	const char *start;
	struct strv device_names; /* what the kernel's messages call its devices */
	struct strv trouble; /* what the kernel has logged about it since its last sample */
};

/* A workload's workspace on a target, with interned paths. */
struct owned_workspace {
	const struct workload *work;
	struct workspace space;
	struct strv hidden; /* directories that it must not see */
};

#define AUTO_WORKSPACE __attribute__((cleanup(workspace_free)))

/* Makes the target and prepares the job and the loads on it. */
int open_target_make(struct open_target *opened, struct error *err);
/* Puts an aged image back to the state that it was made in; does nothing to other targets. */
int open_target_restore(struct open_target *opened, struct error *err);
/* Moves the loads' files out of it, to where plan_kept_path() says, if that name is free. */
int open_target_keep(const struct open_target *opened, struct error *err);
/* Removes the target, also after a failed open_target_make(), or if it was never made. */
int open_target_drop(struct open_target *opened, struct error *err);

/* Each worker of a load has its own workspace; workers count from 0. */
struct owned_workspace workspace_of(const struct open_target *opened, const struct setup *setup,
				    uint32_t worker);
void workspace_free(struct owned_workspace *workspace);
/* Runs one untimed step of the workload, which may be NULL. `doing` is for messages. */
int workspace_run(const struct owned_workspace *workspace, workload_step *step, const char *doing,
		  struct error *err);
int workspace_empty_scratch(const struct owned_workspace *workspace, struct error *err);
/* Empties the scratch directory by moving it to WORKSPACE_LAST beside it. */
int workspace_shelve_scratch(const struct owned_workspace *workspace, struct error *err);
