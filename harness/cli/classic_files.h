/* The files that the 0.61 command line keeps in the working directory: logs, and a report. */
#pragma once

#include <stdio.h>

#include "harness/plan/plan.h"
#include "harness/record/sample.h"

/* Refuses to add to, or replace, a file that contest did not make. */
int classic_check_logs(const struct plan *plan, struct error *err);
int classic_check_report(const char *report, struct error *err);

/* A void sample is not logged. */
int classic_log(const struct plan *plan, const struct sample *sample, struct error *err);
/* From the logs alone. With `advise`, says so if their whole seconds are too coarse. */
int classic_print_report(FILE *out, bool advise, struct error *err);
int classic_rewrite_report(const char *report, struct error *err);
