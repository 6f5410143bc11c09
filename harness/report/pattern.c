#include "harness/report/pattern.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "harness/stats/arrange.h"
#include "lib/util/text.h"

void candidates_free(struct candidates *candidates)
{
	for (size_t i = 0; i < candidates->count; i++)
		for (size_t k = 0; k < CLOSENESSES; k++)
			strv_free(&candidates->items[i].names[k]);
	free(candidates->items);
}

void candidate_add_name(struct candidate *candidate, enum closeness closeness, const char *name)
{
	if (*name)
		strv_add_once(&candidate->names[closeness], name);
}

static bool fits(const char *pattern, const struct strv *names, bool exactly)
{
	if (exactly)
		return strv_has(names, pattern);
	for (size_t i = 0; i < names->count; i++)
		if (text_names(pattern, names->items[i]) ||
		    fnmatch(pattern, names->items[i], FNM_CASEFOLD) == 0)
			return true;
	return false;
}

bool pattern_match(const char *pattern, const struct candidate *items, size_t count, bool *meant)
{
	bool any = false;

	/* Each closeness is tried letter for letter first, since names may differ only in case. */
	for (size_t attempt = 0; attempt / 2 < CLOSENESSES && !any; attempt++) {
		for (size_t i = 0; i < count; i++) {
			meant[i] = fits(pattern, &items[i].names[attempt / 2], attempt % 2 == 0);
			any = any || meant[i];
		}
	}
	return any;
}

int pattern_refuse(const char *option, const char *pattern, const struct candidates *candidates,
		   struct error *err)
{
	AUTO_STRV struct strv known = { 0 };
	AUTO_FREE char *list = NULL;
	AUTO_FREE char *typed = text_printable(pattern);

	for (size_t i = 0; i < candidates->count; i++) {
		const struct strv *names = &candidates->items[i].names[NAME_SHOWN];

		for (size_t k = 0; k < names->count; k++)
			strv_add_once(&known, names->items[k]);
	}
	list = strv_join(&known, ", ");
	text_replace(&list, text_printable(list));
	return fail(err, "%s: there is no %s \"%s\"; there are %s", option, candidates->noun, typed,
		    list);
}

/*
 * A name such as "ext4:noatime,data=journal" holds commas itself, so the longest start of the list
 * that means something is taken. Returns its length, or 0.
 */
static size_t match_start(const char *list, const struct candidates *candidates, bool *meant,
			  bool *hides)
{
	AUTO_FREE char *start = xstrdup(list);

	for (char *end = start + strlen(start); end; end = strrchr(start, ',')) {
		*end = '\0';
		*hides = !pattern_match(start, candidates->items, candidates->count, meant);
		if (!*hides || (*start == '-' && pattern_match(start + 1, candidates->items,
							       candidates->count, meant)))
			return strlen(start);
	}
	return 0;
}

struct ranking {
	const struct candidates *candidates;
	size_t *ranks;
	bool *hidden;
	size_t next_rank;
};

static int rank_list(const char *option, const char *list, struct ranking *ranking,
		     struct error *err)
{
	const struct candidates *candidates = ranking->candidates;
	AUTO_FREE bool *meant = xcalloc(candidates->count, sizeof(*meant));

	do {
		bool hides = false;
		const size_t length = match_start(list, candidates, meant, &hides);

		if (!length) {
			const char *name = list + (*list == '-');
			AUTO_FREE char *first = must(strndup(name, strcspn(name, ",")));

			return pattern_refuse(option, first, candidates, err);
		}
		for (size_t i = 0; i < candidates->count; i++) {
			if (meant[i] && hides)
				ranking->hidden[i] = true;
			else if (meant[i])
				ranking->ranks[i] = min_u64(ranking->ranks[i], ranking->next_rank);
		}
		ranking->next_rank += !hides;
		list += length;
	} while (*list++);
	return 0;
}

int pattern_rank(const char *option, const struct strv *lists, const struct candidates *candidates,
		 size_t *ranks, struct error *err)
{
	AUTO_FREE bool *hidden = xcalloc(candidates->count, sizeof(*hidden));
	struct ranking ranking = { candidates, ranks, hidden, 0 };

	for (size_t i = 0; i < candidates->count; i++)
		ranks[i] = RANK_HIDDEN;
	for (size_t i = 0; i < lists->count; i++)
		if (rank_list(option, lists->items[i], &ranking, err))
			return -1;
	for (size_t i = 0; i < candidates->count; i++)
		if (hidden[i] || !ranking.next_rank)
			ranks[i] = hidden[i] ? RANK_HIDDEN : 0;
	return 0;
}
