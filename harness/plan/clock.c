/* The part of planning that chooses the clock, and how many guests work side by side. */
#include "harness/plan/stages.h"

#include "harness/disk/timing.h"
#include "harness/plan/schedule.h"
#include "harness/plan/space.h"
#include "harness/sys/topology.h"
#include "lib/util/units.h"

static int check_virtual(const struct plan *plan, struct error *err)
{
	if (!plan->guest_count)
		return fail(err, "it is for --guest uml");
	for (size_t i = 0; i < plan->guest_count; i++)
		if (!plan->guests[i].engine->has_clock)
			return fail(err, "it is for User-Mode Linux, and %s has none",
				    plan->guests[i].engine->title);
	for (size_t i = 0; i < plan->target_count; i++)
		if (disk_spec_of(plan->targets[i].disk)->kind != DISK_MODEL &&
		    plan->targets[i].kind != TARGET_MEMORY)
			return fail(err, "every disk must be a model, such as --disk hdd");
	return 0;
}

static bool has_model(const struct plan *plan)
{
	for (size_t i = 0; i < plan->target_count; i++)
		if (disk_spec_of(plan->targets[i].disk)->kind == DISK_MODEL)
			return true;
	return false;
}

/* One speed serves the whole run, so that its rows can be compared. */
static void choose_cpu_speed(struct plan *plan)
{
	const char *fastest = NULL;

	plan->settings.cpu_speed = 1;
	for (size_t i = 0; i < plan->target_count; i++) {
		const struct disk_spec *disk = disk_spec_of(plan->targets[i].disk);

		if (disk->kind == DISK_MODEL &&
		    disk_model_cpu_speed(&disk->model) > plan->settings.cpu_speed) {
			plan->settings.cpu_speed = disk_model_cpu_speed(&disk->model);
			fastest = disk->name;
		}
	}
	if (fastest)
		strv_addf(
			&plan->notes,
			"In virtual time, the CPU of every row is %g times as fast as the guest's, "
			"to keep up with the disk %s; --cpu-speed sets another speed.",
			plan->settings.cpu_speed, fastest);
}

int clock_choose(struct plan *plan, const struct plan_record *earlier, struct error *err)
{
	struct settings *settings = &plan->settings;
	const char *needing = !isnan(settings->cpu_speed) ? "--cpu-speed" :
			      settings->parallel > 1	  ? "--parallel" :
							    NULL;
	const bool possible = check_virtual(plan, err) == 0;

	if (!settings->clock && earlier)
		settings->clock = earlier->settings.clock;
	plan->may_use_real_clock = !settings->clock && !needing;
	if (!settings->clock)
		settings->clock =
			needing || (possible && has_model(plan)) ? CLOCK_VIRTUAL : CLOCK_REAL;
	if (plan_is_virtual(plan) && !possible)
		return fail_within(err, needing ? "%s needs virtual time" : "%s",
				   needing ? needing : "--clock virtual");
	if (!plan_is_virtual(plan) && needing)
		return fail(err, "%s needs virtual time, and the clock is real", needing);
	if (plan_is_virtual(plan) && isnan(settings->cpu_speed))
		choose_cpu_speed(plan);
	return 0;
}

int clock_choose_parallel(struct plan *plan, struct error *err)
{
	const uint64_t given = plan->settings.parallel;
	uint64_t by_memory;
	uint64_t by_space = UINT32_MAX;

	plan->settings.parallel = 1;
	if (!plan_is_virtual(plan))
		return 0;
	by_memory = guests_spare_memory() / (plan->guest_memory_bytes * plan->guest_count);
	for (size_t i = 0; i < plan->target_count; i++)
		if (plan->targets[i].kind == TARGET_IMAGE)
			by_space = min_u64(by_space,
					   space_largest_size(plan, i) / space_of_image(plan, i));
	if (given > min_u64(by_memory, by_space))
		return fail(err, "--parallel %u: there is %s for %u only", (unsigned int)given,
			    by_memory < by_space ? "memory" : "space in the workdir",
			    (unsigned int)min_u64(by_memory, by_space));
	plan->settings.parallel = (uint32_t)max_u64(
		1,
		min_u64(min_u64(given ? given : topology_guest_cores(), schedule_most_lanes(plan)),
			min_u64(by_memory, by_space)));
	return 0;
}
