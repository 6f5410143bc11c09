/* What takes a plan's steps: the running kernel, or guests. */
#pragma once

#include "harness/run/progress.h"

/* Each operation gets the same `size` bytes of its own, which start as zeros. */
struct executor {
	size_t size;
	/* close is called even if this fails. */
	int (*open)(void *self, const struct plan *plan, const struct janitor *janitor,
		    struct progress *progress, struct error *err);
	/* Before any step: a failure refuses the settings that a kernel does not take. */
	int (*check)(const void *self, struct error *err);
	/* One of the plan's kernels, for the results. */
	struct kernel (*describe)(const void *self, size_t kernel);
	/*
	 * These two are NULL unless several lanes can work at once. `begin` starts a step, and says
	 * whether its lane is now at work. `await` waits until one of those has done, and names it.
	 */
	int (*begin)(void *self, const struct step *step, struct sample *sample, bool *working,
		     struct error *err);
	size_t (*await)(void *self);
	/*
	 * Takes the step, or ends it if it was begun. For a STEP_SAMPLE, fills in its blank sample.
	 * A void sample is no failure here: failure means that the run cannot go on.
	 */
	int (*step)(void *self, const struct step *step, struct sample *sample, struct error *err);
	/* After the last step; may be NULL. */
	int (*finish)(const void *self, struct error *err);
	int (*close)(void *self, struct error *err);
};

extern const struct executor guest_executor;

const struct executor *executor_for(const struct plan *plan);
