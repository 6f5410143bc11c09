/* Letters that show which rows of one load differ: those that share one cannot be told apart. */
#include "harness/stats/differences.h"

#include <string.h>

#include "harness/report/parts.h"

#define LETTERS 26

struct lettering {
	struct cells cells; /* those that can be tested, the best first */
	size_t measure;
	uint32_t *sets; /* of letters, one for each cell */
};

static bool differ(const struct lettering *lettering, size_t i, size_t k)
{
	return cells_differ(lettering->cells.items[i], lettering->cells.items[k],
			    lettering->measure);
}

/* Gives the letter to those two cells, and to each further one that differs from none with it. */
static void give_letter(struct lettering *lettering, size_t first, size_t second, uint32_t letter)
{
	lettering->sets[first] |= letter;
	lettering->sets[second] |= letter;
	for (size_t i = 0; i < lettering->cells.count; i++) {
		bool fits = true;

		for (size_t k = 0; k < lettering->cells.count && fits; k++)
			fits = k == i || !(lettering->sets[k] & letter) || !differ(lettering, i, k);
		if (fits)
			lettering->sets[i] |= letter;
	}
}

/* Returns false if the alphabet is too short. */
static bool give_letters(struct lettering *lettering)
{
	size_t used = 0;

	for (size_t i = 0; i < lettering->cells.count; i++) {
		for (size_t k = i; k < lettering->cells.count; k++) {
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

static int best_first(const void *first, const void *second, void *data)
{
	const struct cell *a = *(const struct cell *const *)first;
	const struct cell *b = *(const struct cell *const *)second;
	const size_t measure = *(const size_t *)data;

	return measure_direction(a->table, measure) *
	       ORDER(b->figures[measure].value, a->figures[measure].value);
}

/* Rows of separate runs or machines may be beyond any test, however far apart they lie. */
static bool can_be_tested(struct cells cells, size_t measure)
{
	for_each(cell, cells) {
		const enum outcome outcome = difference_of(cells.items[0], cell, measure).outcome;

		if (outcome == OUTCOME_SEPARATE_RUNS || outcome == OUTCOME_SEPARATE_MACHINES)
			return false;
	}
	return cells.count > 1;
}

void add_letters(const struct block *block, struct text_table *out)
{
	AUTO_LIST struct cells tested = { 0 };
	AUTO_FREE uint32_t *sets = xcalloc(block->shown.count, sizeof(*sets));
	size_t measure = block->measure;

	for_each(cell, block->own)
		if (cell->figures[measure].count >= FEWEST_FOR_INTERVAL && !row_is_other(cell->row))
			LIST_ADD(tested, cell);
	cells_sort(tested, best_first, &measure);
	if (!can_be_tested(tested, measure) ||
	    !give_letters(&(struct lettering){ tested, measure, sets }))
		return;
	out->lettered = true;
	text_table_add_column(out, "", (struct text_column){ .left = true, .follows = true });
	for_each(cell, block->shown) {
		char text[LETTERS + 1] = "";

		for (size_t i = 0; i < tested.count; i++)
			for (int letter = 0; tested.items[i] == cell && letter < LETTERS; letter++)
				if (sets[i] >> letter & 1)
					text[strlen(text)] = (char)('a' + letter);
		text_table_put(out, text);
	}
}
