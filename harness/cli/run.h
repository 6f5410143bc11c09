/* The parts of "contest run" that "contest ab" and the 0.61 command line go through too. */
#pragma once

#include <stdio.h>

#include "harness/cli/commands.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"

enum status run_as_given(const struct given_options *given, const struct strv *command_line,
			 bool reports);
/* Runs the plans, and prints their report unless `report` is NULL. */
enum status run_carry_out(struct plans *plans, const struct run_options *options,
			  const struct report_request *report);

/* dry_run.c: `earlier` is the run that is resumed, or NULL. */
void dry_run_print(const struct plan *plan, const struct run *earlier, const char *results_path,
		   FILE *out);
/* Prints all plans' time and space, and the options that lessen them. `resumption` may be NULL. */
void dry_run_print_totals(const struct plans *plans, const struct resumption *resumption,
			  FILE *out);
