/* Reading a results file. doc/results.md describes the format. */
#pragma once

#include "harness/record/results.h"
#include "lib/util/textfile.h"

/* No JSON string can hold this, since its quotes would be escaped. */
#define RECORD_START "{\"record\":"

/* A record that a crash or a full disk cut off is left out with a warning, wherever it stands. */
int jsonl_read(struct results *results, struct line_reader *lines, struct error *err);
