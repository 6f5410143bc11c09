/* The parts of "contest run" that the 0.61 command line goes through too. */
#pragma once

#include "harness/cli/commands.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"

struct run_arguments {
	struct request request;
	const char *out;
	struct report_request report;
	bool dry_run;
	bool quiet;
};

/* The arguments point into argv. Call request_free() even if this fails. */
enum parsed run_parse(int argc, char **argv, struct run_arguments *args, struct error *err);
/* With a request, prints the report of the run. */
enum status run_carry_out(struct plans *plans, const struct run_options *options,
			  const struct report_request *report);
