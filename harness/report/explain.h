/* --explain: where each cell's time went, as small tables under its block. */
#pragma once

#include <stdio.h>

#include "harness/report/page.h"

/* Without `all`, only what --fairness has measured. */
void explain_print(const struct section *section, bool all, FILE *out);
extern const char explain_legend[];
