/* The two sides of a comparison: one kernel's cells each, and which of them belong together. */
#pragma once

#include "harness/stats/table.h"

struct side {
	const struct summary *summary;
	struct line *cells;
	size_t count;
};

struct sides {
	struct side *items;
	size_t count;
};

#define AUTO_SIDES __attribute__((cleanup(sides_free)))

/* One for each machine and kernel that has samples, in the order of the rows. */
struct sides sides_of(const struct summary *summary);
void sides_free(struct sides *sides);
/*
 * Takes the cells of the summary's one machine and kernel, or of the one that `choice` names.
 * `option` is what gives the choice, for messages.
 */
int side_choose(struct side *side, const struct summary *summary, const char *choice,
		const char *option, struct error *err);
/* See table_name_rows(). */
void side_name_rows(const struct side *side);
void side_free(struct side *side);

/* "6.1.0 (label old) on host": one line that sets a kernel apart from others. */
const char *side_system_text(const struct row *row);
/* The one cell of `other` that is like this cell of `own`, and like no other; or NULL. */
const struct line *side_partner(const struct side *own, const struct line *cell,
				const struct side *other);
/* Adds lines such as "io_load size: 1G -> 512M", against the most similar cell of `other`. */
void side_mismatch(const struct line *cell, const struct side *other, bool cell_is_old,
		   struct strv *lines);
