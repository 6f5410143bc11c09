/* One machine's part of a run, which follows from the plans alone. */
#include "harness/plan/planner.h"

#include <string.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

#define MOST_SHARDS 100000

struct division {
	struct shard shard;
	bool whole_blocks;
	size_t pieces;
	size_t assigned;
};

static int parse(const char *text, struct shard *shard, struct error *err)
{
	const char *slash = strchr(text, '/');
	uint64_t index;
	uint64_t count;

	if (!slash || parse_count(slash + 1, 1, MOST_SHARDS, &count, err) ||
	    parse_count(text_before(text, "/"), 1, count, &index, err))
		return fail(err, "write I/N, with I from 1 to N, as in 2/4");
	*shard = (struct shard){ .index = (uint32_t)index, .count = (uint32_t)count };
	return 0;
}

/* Baselines are divided only where there is nothing else. */
static bool is_divided(const struct plan *plan, size_t load)
{
	return plan->load_count == 1 ||
	       !(plan_is_baseline(plan, load) || plan->loads[load].only_in_mixes);
}

static size_t count_pieces(const struct plans *plans, bool whole_blocks)
{
	size_t pieces = 0;

	for (size_t i = 0; i < plans->count; i++) {
		const struct plan *plan = &plans->items[i];

		for (size_t k = 0; k < (whole_blocks ? plan->load_count : plan->cell_count); k++)
			pieces += is_divided(plan, whole_blocks ? k : plan->cells[k].load);
	}
	return pieces;
}

static bool is_own(const struct division *division)
{
	return division->assigned * division->shard.count /
		       max_u64(division->pieces, division->shard.count) ==
	       division->shard.index - 1;
}

static void keep_own_cells(struct division *division, struct plan *plan)
{
	AUTO_FREE bool *wanted = xcalloc(plan->cell_count, sizeof(*wanted));
	size_t kept = 0;

	for (size_t load = 0; load < plan->load_count; load++) {
		if (!is_divided(plan, load))
			continue;
		for (size_t cell = 0; cell < plan->cell_count; cell++) {
			if (plan->cells[cell].load != load)
				continue;
			if (is_own(division))
				wanted[cell] = wanted[plan_baseline_of(plan, cell)] = true;
			division->assigned += !division->whole_blocks;
		}
		division->assigned += division->whole_blocks;
	}
	for (size_t cell = 0; cell < plan->cell_count; cell++)
		if (wanted[cell])
			plan->cells[kept++] = plan->cells[cell];
	plan->cell_count = kept;
	plan->shard = division->shard;
}

int shard_take(struct plans *plans, const char *text, struct error *err)
{
	struct division division = { 0 };

	if (parse(text, &division.shard, err))
		return fail_in_option(err, "shard", text);
	for (size_t i = 0; i < plans->count; i++)
		if (plans->items[i].loads_by_group)
			return fail(err, "--shard: name each load, since machines may differ in "
					 "which of a group they can run");
	/* Rows compare only within a machine, so a load's rows stay together if they can. */
	division.whole_blocks = count_pieces(plans, true) >= division.shard.count;
	division.pieces = count_pieces(plans, division.whole_blocks);
	division.shard.used = (uint32_t)min_u64(division.pieces, division.shard.count);
	for (size_t i = 0; i < plans->count; i++)
		keep_own_cells(&division, &plans->items[i]);
	return 0;
}
