/* --explain: where each cell's time went, as small tables under its block. */
#pragma once

#include "harness/report/page.h"
#include "harness/report/sheet.h"

/* Without `all`, only what --fairness has measured. */
void explain_add_sheets(const struct section *section, bool all, struct sheets *sheets);
#define FAIRNESS_LEGEND "Kept%: the load's rate against its rate alone (--fairness).\n"
extern const char explain_legend[];
