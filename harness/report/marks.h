/* The marks that a cell of any job can earn, in the order in which the notes explain them. */
#pragma once

#include "harness/stats/summary.h"

struct mark {
	const char *mark;
	bool (*holds)(const struct table *table, const struct cell *cell);
	const char *explanation; /* NULL: the table's gaps say it */
};

extern const struct mark known_marks[];
extern const size_t known_marks_count;
