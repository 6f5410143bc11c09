/* How long all that is still to do in a run will take, with its preparing. */
#pragma once

#include "harness/run/duration.h"
#include "harness/run/resume.h"

/* Only reads. `resumption` may be NULL. */
struct forecast forecast_of(const struct plans *plans, const struct resumption *resumption);
/* "about 12m, going by built-in figures". */
char *forecast_text(const struct forecast *forecast);
/* The line of progress that comes before all others. */
void forecast_announce(const struct plans *plans, const struct resumption *resumption);
