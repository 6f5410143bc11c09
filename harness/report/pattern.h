/* Finding the rows or loads that a user means by a name, a pattern or a list of them. */
#pragma once

#include "lib/util/strv.h"

/* A less close name counts only where nothing has a closer one. */
enum closeness {
	NAME_SHOWN,
	NAME_FORMER, /* before renaming */
	NAME_KIND, /* such as its filesystem's type */
	CLOSENESSES,
};

struct candidate {
	struct strv names[CLOSENESSES];
};

struct candidates {
	const char *noun; /* for messages */
	struct candidate *items;
	size_t count;
};

#define AUTO_CANDIDATES __attribute__((cleanup(candidates_free)))

void candidates_free(struct candidates *candidates);
/* Passes over an empty name. */
void candidate_add_name(struct candidate *candidate, enum closeness closeness, const char *name);
/* Sets a flag for each candidate, and returns whether the pattern means any. */
bool pattern_match(const char *pattern, const struct candidate *items, size_t count, bool *meant);
/* Fails with the names that there are. */
int pattern_refuse(const char *option, const char *pattern, const struct candidates *candidates,
		   struct error *err);
/*
 * Ranks each candidate by the first pattern in the lists that means it, or as RANK_HIDDEN. "-NAME"
 * hides. If the lists do nothing else, all others get rank 0.
 */
int pattern_rank(const char *option, const struct strv *lists, const struct candidates *candidates,
		 size_t *ranks, struct error *err);
