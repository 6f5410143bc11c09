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
extern const struct field run_loads_row;

/* Finds an option by its name in any spelling, or by its letter; NULL if there is none. */
const struct field *run_option(const char *name);
/* The same for a key that a user wrote. The error names the nearest. */
const struct field *run_option_find(const char *key, struct error *err);
bool run_option_is_per_experiment(const struct field *row);
void run_arguments_free(struct run_arguments *args);
