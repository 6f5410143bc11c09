/* The options of "contest run", which are also the keys of a plan file. */
#pragma once

#include "harness/cli/options.h"
#include "harness/plan/request.h"
#include "harness/report/report.h"

struct run_arguments {
	struct request request; /* of one experiment; all else holds for the whole run */
	const char *plan;
	struct strv sections;
	struct strv without;
	const char *shard;
	bool resume;
	const char *out;
	struct report_request report;
	bool dry_run;
	bool quiet;
};

const struct usage *run_usage(void);
/* The loads, which a command line gives without an option. */
extern const struct option_row run_loads_row;

/* By its name in any spelling, or its letter. If there is none, the error names the nearest. */
const struct option_row *run_option_find(const char *key, struct error *err);
bool run_option_is_per_experiment(const struct option_row *row);
void run_arguments_free(struct run_arguments *args);
