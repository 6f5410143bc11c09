/* The part of planning that pairs jobs and loads with targets, and finds their baselines. */
#include "harness/plan/stages.h"

#include <string.h>

#include "harness/stats/measures.h"
#include "lib/util/text.h"
#include "loads/loads.h"

#define MOST_SAMPLES 1000000

/* A load that the run does not have is passed over, since the command line may replace a plan's. */
static int choose_once(struct plan *plan, const struct strv *given, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < given->count; i++)
		strv_split(&names, given->items[i], ", \t");
	for (size_t i = 0; i < names.count; i++) {
		const struct load *load = load_find(names.items[i]);

		if ((!load && !strchr(names.items[i], '+')) || load == plan->loads[0].load)
			return fail(err,
				    "--once %s: that is no load, or is the baseline of every round",
				    names.items[i]);
		for (size_t k = 1; k < plan->load_count; k++)
			plan->loads[k].once |=
				plan->loads[k].load == load ||
				text_names(names.items[i], plan->loads[k].work->name);
	}
	for (size_t i = 0; i < plan->load_count && plan_adds_rounds(plan); i++)
		if (plan->loads[i].once)
			return fail(err, "--once cannot be used with --until or --threshold, which "
					 "have no last round");
	return 0;
}

/*
 * A load with a memory budget gets a baseline within that budget, or its Ratio would include the
 * budget's own cost. A budget of all of a guest's memory costs nothing.
 */
static void add_budget_baselines(struct plan *plan)
{
	const size_t first = plan->load_count;

	for (size_t i = 0; i < first; i++) {
		const uint64_t bytes = plan_memory_bound(plan, i);
		size_t index = first;

		if (!bytes || plan->loads[i].only_in_mixes ||
		    (plan->guest_count && bytes >= plan->guest_memory_bytes))
			continue;
		while (index < plan->load_count && plan_memory_bound(plan, index) != bytes)
			index++;
		if (index == plan->load_count) {
			*ARRAY_PUSH(plan->loads, plan->load_count) =
				(struct setup){ &budget_baseline.work, &budget_baseline,
						.varied = "", .baseline = index, .once = true };
			*plan->loads[index].values = value_of_size(bytes);
		}
		plan->loads[i].baseline = index;
		plan->loads[index].once &= plan->loads[i].once;
	}
}

/* A second target has rows only for the baselines of the loads that send the job there. */
static bool has_row(const struct plan *plan, size_t load, size_t target)
{
	for (size_t i = 0; i < plan->load_count; i++)
		if (target && plan->loads[i].job_target == target &&
		    plan->loads[i].baseline == load)
			return true;
	return !target_is_second(&plan->targets[target]) && !plan->loads[load].only_in_mixes;
}

static void add_cells(struct plan *plan, size_t job, size_t target)
{
	for (size_t i = 0; i < plan->load_count; i++)
		if (has_row(plan, i, target))
			*ARRAY_PUSH(plan->cells, plan->cell_count) =
				(struct plan_cell){ i, plan->loads[i].own_target ?: target,
						    plan->loads[i].job_target ?: target, target,
						    job };
}

int cells_make(struct plan *plan, const struct request *request, struct error *err)
{
	const uint32_t fewest =
		plan->settings.until > 0 ? FEWEST_ROUNDS_UNTIL : FEWEST_FOR_INTERVAL;

	if (choose_once(plan, &request->once, err))
		return -1;
	if (plan_adds_rounds(plan) && plan->settings.rounds < fewest)
		plan->settings.rounds = fewest;
	if (plan->settings.until_on == UNTIL_STRETCH && plan->load_count == 1)
		return fail(err, "--until-on stretch needs a load");
	add_budget_baselines(plan);
	for (size_t target = 0; target < plan->target_count; target++)
		for (size_t job = 0; job < plan->job_count; job++)
			add_cells(plan, job, target);
	if (plan_sample_count(plan) > MOST_SAMPLES)
		return fail(err, "the plan has more than %d samples", MOST_SAMPLES);
	return 0;
}
