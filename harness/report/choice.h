/* Carries out the options that hide, choose, rename and sort, for every format. */
#pragma once

#include "harness/report/report.h"

/*
 * The report has its request and the summary of `results`. The statistics are done by then, so no
 * choice can make a finding.
 */
int choice_apply(struct report *report, const struct results *results, struct error *err);
