/* --rename. It comes after the samples are sorted into cells, so it can merge nothing. */
#pragma once

#include "harness/report/pattern.h"
#include "harness/stats/summary.h"

/* `rows` has the present names of all rows of the summary. Refuses to give two rows one name. */
int rename_apply(const struct strv *renames, const struct candidates *rows, struct summary *summary,
		 struct error *err);
