/*
 * What a command line of "contest run" comes to: one experiment, or one for each section of its
 * plan file, with the section's keys over the shared ones, and the command line's over both.
 */
#pragma once

#include "harness/cli/planfile.h"
#include "harness/cli/run_options.h"

struct experiment {
	const char *name; /* NULL unless it is a section */
	const char *plan_text; /* NULL without a plan file */
	const char *shipped_plan; /* NULL unless that is one of the shipped ones */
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
/* Adds the options that are the experiment's own, in one order however they were given. */
void experiment_words(const struct experiment *experiment, struct strv *words);
/* If an error is about one option, says so, and puts its plan file and line, if any, in front. */
bool experiment_name_line(const struct experiment *experiment, struct error *err);
/* The same, but puts at least the plan file and the section there. */
void experiment_name_origin(const struct experiment *experiment, struct error *err);
void experiments_free(struct experiments *experiments);
