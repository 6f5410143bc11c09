/* How the machines, kernels and targets of a comparison differ. */
#pragma once

#include "harness/stats/comparison.h"

/* Adds lines such as "kernel vm dirty_ratio: 20 -> 10". */
void environment_differences(const struct comparison *comparison, struct strv *lines);
