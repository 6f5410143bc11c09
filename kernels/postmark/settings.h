/* What the files of the postmark job share: its parameters, its scripts and its work. */
#pragma once

#include "lib/workload/workload.h"

enum postmark_param {
	POSTMARK_NUMBER,
	POSTMARK_TRANSACTIONS,
	POSTMARK_SIZE,
	POSTMARK_SEED,
	POSTMARK_SUBDIRECTORIES,
	POSTMARK_READ,
	POSTMARK_WRITE,
	POSTMARK_BUFFERING,
	POSTMARK_BIAS_READ,
	POSTMARK_BIAS_CREATE,
	POSTMARK_LOCATION,
	POSTMARK_GENERATOR,
	POSTMARK_REPORT,
	POSTMARK_CONFIG,
	POSTMARK_PARAMS,
};

extern const struct field postmark_params[POSTMARK_PARAMS];

/* Adds the settings of each "run" in a command file, or the last ones without one (script.c). */
int postmark_read_script(const char *path, struct variants *runs, struct error *err);

struct size_range {
	uint32_t low;
	uint32_t high;
};

/* Reads "500-10000", "500 10000" or "4K". */
int postmark_parse_sizes(const char *text, struct size_range *sizes, struct error *err);

#define MOST_LOCATIONS 256

struct location {
	const char *path; /* interned */
	uint32_t weight;
};

struct locations {
	struct location items[MOST_LOCATIONS];
	size_t count;
};

/* Reads "PATH [WEIGHT] PATH [WEIGHT]...", quoted as for a shell. */
int locations_parse(const char *text, struct locations *locations, struct error *err);
char *locations_text(const struct locations *locations);
/* A path that is there already gets the new weight. `weight` may be NULL. */
int locations_add(struct locations *locations, const char *path, const char *weight,
		  struct error *err);
void locations_remove(struct locations *locations, const char *path);

/* The operations that run.c times. */
enum postmark_operation {
	OPERATION_CREATE,
	OPERATION_READ,
	OPERATION_APPEND,
	OPERATION_DELETE,
	OPERATIONS,
};

extern const char *const postmark_operations[OPERATIONS];

/* Each operation's latency is counted under the names OPERATION_NAME_ns. */
struct postmark_quantile {
	const char *name;
	double share;
};

#define POSTMARK_QUANTILES 3
extern const struct postmark_quantile postmark_quantiles[POSTMARK_QUANTILES];

/* The most that its files will take at one time, found by making all of its choices. */
struct space_need postmark_peak(const struct param_value *values);
/* Changes this process's working directory. */
int postmark_run(const struct workspace *space, struct error *err);
