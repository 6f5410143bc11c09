/* The part of "contest run" that the 0.61 command line goes through too. */
#pragma once

#include "harness/cli/commands.h"
#include "harness/proc/leftovers.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"

/* With a request, prints the report of the run. */
enum status run_carry_out(struct plans *plans, const struct run_options *options,
			  const struct report_request *report);
