#include "harness/plan/planner.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "harness/plan/stages.h"
#include "harness/sys/proctree.h"
#include "lib/fs/pagecache.h"
#include "lib/util/text.h"

#define MAKE_JOBS_PER_CPU 4
#define LEAST_DESCRIPTORS 28
#define DESCRIPTORS_PER_GUEST 3
#define DESCRIPTORS_PER_SERVED_DISK 4

static int read_settings(struct plan *plan, const struct request *request, struct error *err)
{
	struct settings *settings = &plan->settings;
	cpu_set_t chosen;

	*settings = request->given;
	if (settings->probes && !settings->monitors)
		return fail(err, "--probes are monitors, which --no-monitors turns off; give one");
	if (*settings->during && request->guests.count)
		return fail(err,
			    "--during cannot trace a guest, which may write nothing to the host; "
			    "its stacks are sampled all the same: see --details");
	if (settings->until_on && isnan(settings->until))
		return fail(err, "--until-on needs --until");
	if ((settings->threshold > 0 || *settings->on) && request->guests.count < 2)
		return fail(err, "--%s needs several guests to compare",
			    *settings->on ? "on" : "threshold");
	if (!settings->until_on && settings->until > 0)
		settings->until_on = UNTIL_RATIO;
	if (settings->cpus && topology_choose(settings->cpus, &chosen, err))
		return fail_within(err, "--cpus %u", settings->cpus);
	if (guests_choose(plan, request, err))
		return -1;
	if (!settings->make_jobs)
		settings->make_jobs = MAKE_JOBS_PER_CPU * plan_cpus(plan);
	return 0;
}

static int choose_cache(struct plan *plan, struct error *err)
{
	enum cache_method *cache = &plan->settings.cache;
	const char *directory = NULL;
	const char *on_zfs = NULL;

	for (size_t i = 0; i < plan->target_count; i++) {
		if (plan->targets[i].kind != TARGET_DIRECTORY)
			continue;
		directory = plan->targets[i].path;
		if (!pagecache_holds_files(directory))
			on_zfs = directory;
	}
	if (on_zfs && *cache && *cache != CACHE_WARM)
		return fail(err,
			    "--cache %s cannot empty the cache of ZFS, which holds %s; use warm",
			    cache_method_name(*cache), on_zfs);
	if (on_zfs) {
		*cache = CACHE_WARM;
		strv_add(&plan->notes, "No sample starts cold, and a load's reads may be cached: "
				       "contest cannot empty the cache of ZFS.");
	}
	if (!*cache)
		*cache = directory ? CACHE_EVICT : CACHE_REMOUNT;
	if (*cache == CACHE_REMOUNT && directory)
		return fail(err,
			    "--cache remount: contest remounts only filesystems that it made, "
			    "and %s is a directory; use evict or drop",
			    directory);
	if (*cache == CACHE_DROP && !plan->guest_count && !pagecache_can_drop_all())
		return fail(err, "--cache drop needs root and a writable /proc/sys; use evict");
	return 0;
}

/* With too few descriptors, a run could start and then be unable to remove its files. */
static int check_descriptors(const struct plan *plan, struct error *err)
{
	uint64_t needed = LEAST_DESCRIPTORS + DESCRIPTORS_PER_GUEST * plan->guest_count;
	const uint64_t disks = plan->guest_count     ? plan_disk_count(plan) :
			       plan->settings.remake ? 1 :
						       plan->target_count;
	bool served = plan->guest_count;
	struct rlimit limit;

	for (size_t i = 0; i < plan->target_count; i++)
		served = served || disk_spec_of(plan->targets[i].disk)->kind == DISK_MODEL;
	needed += disks * plan_kernel_count(plan) * (served ? DESCRIPTORS_PER_SERVED_DISK : 1);
	needed += (needed - LEAST_DESCRIPTORS) * (max_u64(plan->settings.parallel, 1) - 1);
	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= needed)
		return 0;
	return fail(err,
		    "the open-file limit is %" PRIu64 ", and this run needs %" PRIu64
		    "; raise it with \"ulimit -n\"",
		    (uint64_t)limit.rlim_cur, needed);
}

static bool is_left_to_plan(const struct field *param, const struct param_value *value)
{
	if (param->role == PARAM_SIZE &&
	    (text_is(value->text, SIZE_RAM) || text_is(value->text, SIZE_RAM_OR_LESS)))
		return true;
	return param->role != PARAM_TREE && text_is(param->preset ?: "", PARAM_AUTO) &&
	       param_is_auto(value);
}

static int restore_params(struct setup *setup, const struct pairs *params, struct error *err)
{
	/* The size of a real tree is counted again, so that a change in it shows. */
	const bool counted = *pairs_get(params, "tree") == '/';

	for (size_t i = 0; i < setup->work->param_count; i++) {
		const struct field *param = &setup->work->params[i];
		const char *text = pairs_get(params, param->name);

		if (*text && is_left_to_plan(param, &setup->values[i]) &&
		    !(counted && param->role == PARAM_SIZE) &&
		    param_restore(param, text, &setup->values[i], err))
			return fail_within(err, "the file's %s.%s", setup->work->name, param->name);
	}
	return 0;
}

/* What a plan works out from free space and memory would differ when it is resumed. */
static int restore_settings(struct plan *plan, const struct request *request,
			    const struct plan_record *earlier, struct error *err)
{
	if (!strv_has(&request->words, "--seed"))
		plan->settings.seed = earlier->settings.seed;
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		struct setup *setup = plan_setup(plan, i);
		const struct workload_record *record =
			plan_record_find(earlier, setup->work->name, setup->varied);

		if (record && restore_params(setup, &record->params, err))
			return -1;
	}
	return 0;
}

static void restore_sizes(struct plan *plan, const struct plan_record *earlier)
{
	for (size_t i = 0; i < plan->target_count && i < earlier->target_count; i++)
		if (plan->targets[i].kind != TARGET_DIRECTORY && !plan->targets[i].size_bytes)
			plan->targets[i].size_bytes = earlier->targets[i].size_bytes;
}

int plans_add(struct plans *plans, const struct request *request, size_t variant,
	      const struct plan_record *earlier, struct error *err)
{
	struct plan *plan = ARRAY_PUSH(plans->items, plans->count);

	*plan = (struct plan){
		.variant = variant,
		.wipe = request->wipe,
		.keep = request->keep,
	};
	/* Quick checks come first: surveying a kernel tarball takes several seconds. */
	if (check_descriptors(plan, err) || proctree_check(err) ||
	    read_settings(plan, request, err) || workloads_choose(plan, request, err) ||
	    (earlier && restore_settings(plan, request, earlier, err)) ||
	    targets_choose(plan, request, err) || clock_choose(plan, earlier, err) ||
	    choose_cache(plan, err) || workloads_settle(plan, err) ||
	    workloads_mix(plan, request, err) || cells_make(plan, request, err) ||
	    tuning_check(plan, err) || guests_check(plan, err) || workloads_survey(plan, err))
		return -1;
	if (earlier)
		restore_sizes(plan, earlier);
	if (sizing_settle(plan, err) || tuning_check_controls(plan, err) ||
	    clock_choose_parallel(plan, err) || check_descriptors(plan, err))
		return -1;
	return hiding_settle(plan, err);
}
