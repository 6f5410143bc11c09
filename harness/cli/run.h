/* The parts of "contest run" that "contest ab" and the 0.61 command line go through too. */
#pragma once

#include "harness/cli/commands.h"
#include "harness/cli/experiments.h"
#include "harness/run/runner.h"

enum status run_as_given(const struct given_options *given, const struct strv *command_line,
			 bool reports);
/* Removes what dead runs have left, and makes and checks the plans. A failure is a refusal. */
int run_make_plans(struct plans *plans, const struct experiments *experiments,
		   const struct run_options *options, struct error *err);
/* Runs the plans, and prints their report unless `report` is NULL. */
enum status run_carry_out(struct plans *plans, const struct run_options *options,
			  const struct report_request *report);

/* dry_run.c: `earlier` is the run that is resumed, or NULL. */
void dry_run_print(const struct plan *plan, const struct run *earlier, const char *results_path,
		   FILE *out);
/* Prints all plans' time and space, and the options that lessen them. `resumption` may be NULL. */
void dry_run_print_totals(const struct plans *plans, const struct resumption *resumption,
			  FILE *out);
