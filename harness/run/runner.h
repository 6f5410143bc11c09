/* Carries out plans: prepares their sources, takes and retakes their steps, and cleans up. */
#pragma once

#include "harness/run/resume.h"

struct run_options {
	const char *out; /* NULL: a dated file in results/ */
	struct resumption *resumption; /* of that file; or NULL for a new one */
	const struct strv *command_line;
	bool quiet;
	bool bar;
	/* Called once a sample is in the results file; may be NULL. Its failure ends the run. */
	int (*after_sample)(const struct plan *plan, const struct sample *sample, const void *arg,
			    struct error *err);
	const void *arg;
	/* Shows the results file after a first round that was long; may be NULL. */
	void (*preview)(const char *path);
};

struct run_outcome {
	char *path; /* of the results file; NULL if no sample was taken */
	size_t failed_samples;
	bool refused; /* it could not start, and has touched nothing; the cause has been printed */
	bool failed; /* the run stopped early, or could not clean up; the cause has been printed */
};

/* Catches the signals that end a run: see signals_die_if_interrupted(). */
struct run_outcome runner_run(struct plans *plans, const struct run_options *options);
