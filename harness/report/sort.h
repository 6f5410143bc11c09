/* --sort: the rows of each block, by columns. What is unknown comes last either way. */
#pragma once

#include "harness/report/report.h"

int sort_apply(const struct report_request *request, const struct strv *own_keys,
	       struct summary *summary, struct error *err);
