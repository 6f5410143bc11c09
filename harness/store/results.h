/* Results files read into memory. doc/results.md describes the format. */
#pragma once

#include <stdio.h>

#include "harness/store/sample.h"

/* One header and the samples that name it. */
struct run {
	json_t *header;
	struct sample *samples;
	size_t sample_count;
};

struct results {
	struct run *runs;
	size_t run_count;
	struct strv warnings;
	json_t *run_indexes; /* by run id */
	json_t *samples_seen; /* by run id and number, so that a file given twice counts once */
};

#define AUTO_RESULTS __attribute__((cleanup(results_free)))

/* Adds a file, every *.jsonl in a directory, or standard input for "-". */
int results_read(struct results *results, const char *path, struct error *err);
int results_read_stream(struct results *results, FILE *in, const char *name, struct error *err);
void results_free(struct results *results);

/* Parts of a run's header. Those that a sample points to are known to be there. */
const json_t *run_plan(const struct run *run);
const json_t *run_kernel(const struct run *run, int64_t index);
const json_t *run_load(const struct run *run, int64_t index);
const json_t *run_target(const struct run *run, int64_t index);
