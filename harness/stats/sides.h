/* The two sides of a comparison: one kernel's cells each, and which of them belong together. */
#pragma once

#include "harness/stats/table.h"

struct side {
	const struct summary *summary;
	struct cells cells; /* at least one */
};

struct sides {
	struct side *items;
	size_t count;
};

#define AUTO_SIDES __attribute__((cleanup(sides_free)))

/* One for each machine and kernel that has samples, in the order of the rows. */
struct sides sides_of(const struct summary *summary);
void sides_free(struct sides *sides);
/* The only side, or the one that `choice` names. Messages say that `option` gives the choice. */
const struct side *sides_choose(const struct sides *sides, const char *choice, const char *option,
				struct error *err);

/* "6.1.0 (label old) on host": one line that sets a kernel apart from others. */
const char *side_system_text(const struct row *row);
/* The one cell of `other` that is like this cell of `own`, and like no other; or NULL. */
struct cell *side_partner(const struct side *own, const struct cell *cell,
			  const struct side *other);
/* Adds lines such as "io_load size: 1G -> 512M", against the most similar cell of `other`. */
void side_mismatch(const struct cell *cell, const struct side *other, bool cell_is_old,
		   struct strv *lines);
