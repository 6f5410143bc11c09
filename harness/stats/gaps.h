/* What was planned and is not among the results: samples, sections of a plan file, and shards. */
#pragma once

#include "harness/record/results.h"

/* Adds phrases such as "2 of 6 samples were taken". A header from before 0.2 does not say. */
void gaps_find(const struct results *results, struct strv *gaps);
