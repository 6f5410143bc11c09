/* Bars beside a terminal's table: Ratio on one scale for the page, or Time where there is no load.
 */
#pragma once

#include "harness/format/terminal.h"
#include "harness/report/page.h"

struct bars {
	const struct terminal *terminal;
	size_t width;
	bool of_time;
	double longest; /* the figure that fills the width; 0 if there are no bars */
};

struct bars bars_of(const struct page *page, const struct section *section,
		    const struct terminal *terminal, size_t width);
/* "Time" or "Ratio". */
const char *bars_title(const struct bars *bars);
/* Whether the cell gets one: not if its figure is unknown. */
bool bars_cover(const struct bars *bars, const struct cell *cell);
/* For such a cell. Returns how many columns it took. */
size_t bars_print(const struct bars *bars, const struct cell *cell, FILE *out);
