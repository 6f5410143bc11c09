/* Reading a results file. doc/results.md describes the format. */
#pragma once

#include <stdio.h>

#include "harness/store/results.h"

/* `lines_before` have been taken from the stream already. */
int jsonl_read(struct results *results, FILE *in, const char *name, size_t lines_before,
	       struct error *err);
