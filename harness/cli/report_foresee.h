/* Refusing a report's options before the samples are taken, rather than after. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/report/report.h"

/* Whether the request suits the results that these plans will have. */
int report_foresee(const struct report_request *request, const struct plans *plans,
		   struct error *err);
