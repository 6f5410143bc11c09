/*
 * What a command line of "contest run" comes to: one experiment, or one for each section of its
 * plan file, with the section's keys over the shared ones, and the command line's over both.
 */
#pragma once

#include "harness/cli/planfile.h"
#include "harness/cli/run_options.h"

struct experiment {
	const char *name; /* NULL unless it is a section */
	struct given_options choices;
	struct run_arguments args;
};

struct experiments {
	struct planfile file;
	struct experiment *items; /* they agree in all but their requests */
	size_t count;
};

#define AUTO_EXPERIMENTS __attribute__((cleanup(experiments_free)))

/* As options_scan(), for "contest run". */
enum parsed experiments_scan(int argc, char **argv, struct given_options *given, struct error *err);
/* The experiments share the values of `given`. A `plan_text` that is not "" stands for the file. */
int experiments_make(struct experiments *experiments, const struct given_options *given,
		     const char *plan_text, struct error *err);
/* Both of those, for "run OPTION... LOAD...". */
int experiments_of_words(struct experiments *experiments, const struct strv *words,
			 struct error *err);
/* Fills what `request` leaves unset from a plan's report keys. */
int experiments_shape_report(const char *path, struct report_request *request, struct error *err);
/* If the error is about one line of a plan file, puts the file and line in front. Returns -1. */
int fail_at_line(struct error *err, const struct experiment *experiment);
/* The same, but puts at least the plan file and the section there. */
int fail_in_experiment(struct error *err, const struct experiment *experiment);
void experiments_free(struct experiments *experiments);
