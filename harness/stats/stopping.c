#include "harness/stats/stopping.h"

#define FEWEST_HOPELESS_VOIDS 3
/* A few runs in a row may agree by luck, and stopping just then would make the interval lie. */
#define ROUNDS_IN_A_ROW 3

bool stopping_is_met(struct series cell, struct series baseline, const struct goal *goal)
{
	if (cell.count < FEWEST_ROUNDS_UNTIL)
		return false;
	for (size_t i = 0; i < ROUNDS_IN_A_ROW; i++, cell.count--) {
		const struct estimate estimate =
			baseline.count ? estimate_quotient(cell, baseline, goal->measure) :
					 estimate_of(cell, MEASURE_TIME);

		if (!(estimate_reach(&estimate) <= goal->reach))
			return false;
	}
	return true;
}

bool stopping_is_hopeless(struct series cell)
{
	size_t voids = 0;

	for (size_t i = 0; i < cell.count; i++)
		voids += cell.samples[i]->error != NULL;
	return voids >= FEWEST_HOPELESS_VOIDS && 2 * voids >= cell.count;
}
