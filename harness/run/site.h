/* A target in use: made, with a private directory in which every workload has its workspace. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/run/janitor.h"
#include "harness/run/validity.h"

/* Whoever has asked for a step: the runner, or a guest's host. */
struct observer {
	void (*moment)(void *arg, enum moment moment); /* may be NULL */
	void (*detail)(void *arg, const char *text); /* how far the making of a target is */
	void *arg;
};

struct site {
	struct target target;
	char *home;
	char *start; /* where commands start: the user's directory, or an empty one beside home */
};

/* A workspace that owns its paths. */
struct berth {
	const struct workload *work;
	struct workspace space;
	char *kept;
	char *scratch;
};

#define AUTO_BERTH __attribute__((cleanup(berth_free)))

/* Makes the target and prepares the job and the loads on it. */
int site_make(struct site *site, const struct plan *plan, size_t target, const char *mount_point,
	      const struct janitor *janitor, const struct observer *observer, struct error *err);
/* Moves the loads' files out of the site, to where plan_kept_path() says, if that name is free. */
int site_keep(const struct site *site, const struct plan *plan, struct error *err);
/* Also after a failed site_make(), and for a site that was never made. */
int site_drop(struct site *site, struct error *err);

struct berth berth_of(const struct site *site, const struct plan *plan, const struct setup *setup);
void berth_free(struct berth *berth);
/* Runs one untimed step of the workload, which may be NULL. `doing` is for messages. */
int berth_run(const struct berth *berth, workload_step *step, const char *doing,
	      int64_t deadline_ns, struct error *err);
int berth_empty_scratch(const struct berth *berth, struct error *err);
/* The same, but its files replace those in WORKSPACE_LAST beside it. */
int berth_shelve_scratch(const struct berth *berth, struct error *err);
