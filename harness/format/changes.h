/* The output of "contest compare". */
#pragma once

#include <stdio.h>

#include "harness/stats/comparison.h"

void changes_print_text(const struct comparison *comparison, FILE *out);
void changes_print_csv(const struct comparison *comparison, FILE *out);
void changes_print_json(const struct comparison *comparison, FILE *out);
/* Adds the cells of one side that have no partner, each with all that it is matched on. */
void changes_unmatched(const struct comparison *comparison, const struct side *side,
		       struct strv *cells);
