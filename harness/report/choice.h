/* Carries --rename, --reference, --rows and --show-loads out on a summary, for every format. */
#pragma once

#include "harness/report/report.h"

int choice_apply(const struct report_request *request, struct summary *summary, struct error *err);
