/* The record that opens each plan's part of a results file. */
#pragma once

#include "harness/plan/plan.h"

char *header_new_id(void);
/* `given` is the whole command line; `kernels` describes those that take the samples. */
json_t *header_of(const struct plans *plans, size_t part, const char *id, const struct strv *given,
		  json_t *kernels);
