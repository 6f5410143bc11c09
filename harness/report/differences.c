/* Letters that show which rows of one load differ: those that share one cannot be told apart. */
#include "harness/stats/differences.h"

#include <string.h>

#include "harness/report/parts.h"

#define LETTERS 26

struct lettering {
	const struct line **lines; /* those that can be tested, the best first */
	size_t count;
	size_t measure;
	uint32_t *sets; /* of letters, one for each line */
};

static bool differ(const struct lettering *lettering, size_t i, size_t k)
{
	const struct line *a = lettering->lines[i];

	return cells_differ(a->table, a->cell, lettering->lines[k]->cell, lettering->measure);
}

/* Gives the letter to those two lines, and to every further one that differs from none that has it.
 */
static void give_letter(struct lettering *lettering, size_t first, size_t second, uint32_t letter)
{
	lettering->sets[first] |= letter;
	lettering->sets[second] |= letter;
	for (size_t i = 0; i < lettering->count; i++) {
		bool fits = true;

		for (size_t k = 0; k < lettering->count && fits; k++)
			fits = k == i || !(lettering->sets[k] & letter) || !differ(lettering, i, k);
		if (fits)
			lettering->sets[i] |= letter;
	}
}

/* Returns false if the alphabet is too short. */
static bool give_letters(struct lettering *lettering)
{
	size_t used = 0;

	for (size_t i = 0; i < lettering->count; i++) {
		for (size_t k = i; k < lettering->count; k++) {
			if ((lettering->sets[i] & lettering->sets[k]) ||
			    (k > i && differ(lettering, i, k)))
				continue;
			if (used == LETTERS)
				return false;
			give_letter(lettering, i, k, 1U << used++);
		}
	}
	return true;
}

static void insert_by_rank(struct lettering *lettering, const struct line *line)
{
	const int direction = measure_direction(line->table, lettering->measure);
	const double value = line->cell->estimates[lettering->measure].value;
	size_t at = lettering->count++;

	for (; at &&
	       direction * (value -
			    lettering->lines[at - 1]->cell->estimates[lettering->measure].value) >
		       0;
	     at--)
		lettering->lines[at] = lettering->lines[at - 1];
	lettering->lines[at] = line;
}

/* Rows of separate runs or machines may be beyond any test, however far apart they lie. */
static bool can_be_tested(const struct lettering *lettering)
{
	const struct line *first = lettering->lines[0];

	for (size_t i = 1; i < lettering->count; i++) {
		const enum outcome outcome =
			difference_of(first->table, first->cell, lettering->lines[i]->cell,
				      lettering->measure)
				.outcome;

		if (outcome == OUTCOME_SEPARATE_RUNS || outcome == OUTCOME_SEPARATE_MACHINES)
			return false;
	}
	return lettering->count > 1;
}

struct strv group_letters(const struct group *group)
{
	AUTO_FREE const struct line **lines =
		xcalloc(group->line_count, sizeof(const struct line *));
	AUTO_FREE uint32_t *sets = xcalloc(group->line_count, sizeof(*sets));
	struct lettering lettering = { lines, 0, block_measure(group->block), sets };
	struct strv texts = { 0 };

	for (size_t i = 0; i < group_span(group, 0); i++)
		if (group->lines[i].cell->estimates[lettering.measure].count >=
			    FEWEST_FOR_INTERVAL &&
		    !row_is_other(group->lines[i].row))
			insert_by_rank(&lettering, &group->lines[i]);
	if (!can_be_tested(&lettering) || !give_letters(&lettering))
		return texts;
	for (size_t i = 0; i < group->line_count; i++) {
		char text[LETTERS + 1] = "";

		for (size_t k = 0; k < lettering.count; k++)
			for (int letter = 0; lines[k] == &group->lines[i] && letter < LETTERS;
			     letter++)
				if (sets[k] >> letter & 1)
					text[strlen(text)] = (char)('a' + letter);
		strv_add(&texts, text);
	}
	return texts;
}
