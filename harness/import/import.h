/* Runs that come from no results file get a header too, with the little that is known. */
#pragma once

#include "harness/record/results.h"

/* Returns the new run's index. `source` is the file or directory. */
size_t import_run(struct results *results, enum origin origin, const char *source, const char *job);
/* These return an index into the header's array, and add to it if they must. */
int64_t import_load(struct run *run, const char *name);
int64_t import_kernel(struct run *run, const char *label, int64_t copy);
/* Takes over a sample that has its load and kernel. */
void import_sample(struct run *run, struct sample sample);
