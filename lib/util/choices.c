#include "lib/util/choices.h"

#include <string.h>

#include "lib/util/text.h"

/*
 * Counts in half typing errors. A word that is part of a choice, as "deadline" is of "mq-deadline",
 * is as good as one error, and among equals the choice that starts with the word is the nearer.
 */
static size_t distance(const char *typed, const char *choice)
{
	const size_t slips = text_distance(typed, choice);
	const bool part = strlen(typed) > 2 && strstr(choice, typed);

	return 2 * (part ? min_u64(slips, 1) : slips) + !text_starts(choice, typed);
}

const char *choices_nearest(const char *typed, const struct strv *choices)
{
	const char *nearest = NULL;

	for (size_t i = 0; i < choices->count; i++)
		if (!nearest || distance(typed, choices->items[i]) < distance(typed, nearest))
			nearest = choices->items[i];
	return nearest;
}

int fail_with_choices(struct error *err, const char *typed, const struct strv *choices)
{
	AUTO_FREE char *all = strv_join_prose(choices);

	if (choices->count < 2)
		return fail_adding(err, "; there is %s%s", *all ? "only " : "no choice", all);
	return fail_adding(err, "; the choices are %s, and the nearest is %s", all,
			   choices_nearest(typed, choices));
}

int parse_choice(const char *typed, const char *const *words, struct error *err)
{
	AUTO_STRV struct strv choices = { 0 };
	AUTO_FREE char *all = NULL;

	for (int i = !*words[0]; words[i]; i++) {
		if (text_names(text_before(typed, ""), words[i]))
			return i;
		strv_add(&choices, words[i]);
	}
	all = strv_join_prose(&choices);
	return fail(err, "\"%s\" is not one of %s; the nearest is %s", typed, all,
		    choices_nearest(typed, &choices));
}
