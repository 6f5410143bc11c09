#include "harness/plan/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "harness/plan/disks.h"
#include "harness/plan/guests.h"
#include "harness/plan/resume.h"
#include "harness/plan/sizing.h"
#include "harness/plan/targets.h"
#include "harness/plan/workloads.h"
#include "harness/stats/stopping.h"
#include "harness/sys/proctree.h"
#include "harness/sys/topology.h"
#include "lib/fs/pagecache.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"
#include "loads/loads.h"

#define DEFAULT_ROUNDS 3
#define DEFAULT_SEED 1
#define MOST_ROUNDS 100000
#define MOST_SAMPLES 1000000
#define MOST_MAKE_JOBS 65536
#define MAKE_JOBS_PER_CPU 4
#define LEAST_DESCRIPTORS 28
#define DESCRIPTORS_PER_GUEST 3

const char *cache_method_name(enum cache_method method)
{
	static const char *const names[CACHE_METHODS] = {
		[CACHE_REMOUNT] = "remount",
		[CACHE_EVICT] = "evict",
		[CACHE_DROP] = "drop",
		[CACHE_WARM] = "warm",
	};

	return names[method];
}

int cache_method_find(const char *name, enum cache_method *method, struct error *err)
{
	for (*method = 0; *method < CACHE_METHODS; ++*method)
		if (text_names(name, cache_method_name(*method)))
			return 0;
	return fail(err, "--cache: \"%s\" is not one of remount, evict, drop and warm", name);
}

static bool are_alike(const struct target_spec *a, const struct target_spec *b)
{
	return a->kind == b->kind && a->other == b->other && a->loads_only == b->loads_only &&
	       text_is(a->type, b->type) && text_is(a->path, b->path) &&
	       text_is(a->mount_options, b->mount_options) &&
	       text_is(a->mkfs_options, b->mkfs_options) && text_is(a->tag, b->tag) &&
	       text_is(a->disk.name, b->disk.name);
}

void plan_add_target(struct plan *plan, struct target_spec spec)
{
	spec.tag = spec.tag ? spec.tag : xstrdup("");
	spec.copy = 1;
	for (size_t i = 0; i < plan->target_count; i++)
		spec.copy += are_alike(&plan->targets[i], &spec);
	*ARRAY_PUSH(plan->targets, plan->target_count) = spec;
}

bool plan_has_goal(const struct plan *plan)
{
	return plan->until > 0;
}

bool plan_round_has(const struct plan *plan, uint32_t round, size_t cell)
{
	return round == plan->rounds || !plan->loads[plan->cells[cell].load].once;
}

uint64_t plan_sample_count(const struct plan *plan)
{
	uint64_t count = 0;

	for (size_t i = 0; i < plan->cell_count; i++)
		count += plan->loads[plan->cells[i].load].once ? 1 : plan->rounds;
	return count * plan_kernel_count(plan);
}

size_t plan_kernel_count(const struct plan *plan)
{
	return plan->guest_count ? plan->guest_count : 1;
}

const char *plan_device(const struct plan *plan)
{
	for (size_t i = 0; i < plan->target_count && !plan->in_guest; i++)
		if (plan->targets[i].kind == TARGET_DEVICE)
			return plan->targets[i].path;
	return NULL;
}

size_t plan_setup_count(const struct plan *plan)
{
	return 1 + plan->load_count;
}

struct setup *plan_setup(struct plan *plan, size_t index)
{
	return index ? &plan->loads[index - 1].setup : &plan->job_setup;
}

size_t plan_baseline_of(const struct plan *plan, size_t cell)
{
	size_t baseline = 0;

	while (plan->cells[baseline].load ||
	       plan->cells[baseline].target != plan->cells[cell].job_target)
		baseline++;
	return baseline;
}

bool plan_has_load_on(const struct plan *plan, size_t load, size_t target)
{
	const struct target_spec *spec = &plan->targets[target];

	if (plan->loads[load].own_target)
		return target == plan->loads[load].own_target;
	return !spec->loads_only && (load == 0 || !spec->other);
}

uint64_t plan_memory_bound(const struct plan *plan, size_t load)
{
	struct plan_load *chosen = &plan->loads[load];

	return chosen->load->needs_memory_bound ? setup_value(&chosen->setup, PARAM_SIZE)->integer :
						  0;
}

char *plan_kept_path(const char *directory, const char *load_name)
{
	return xprintf("%s/" KEPT_PREFIX "%s", directory, load_name);
}

bool plan_remakes(const struct plan *plan, size_t target)
{
	return plan->remake && plan->targets[target].kind != TARGET_DIRECTORY &&
	       !plan->targets[target].other;
}

int64_t plan_deadline_ns(const struct plan *plan)
{
	return plan->timeout_ns == UNKNOWN ? NO_DEADLINE : now_ns() + plan->timeout_ns;
}

void setup_free(struct setup *setup)
{
	for (size_t i = 0; i < MAX_PARAMS; i++)
		free(setup->values[i].text);
}

struct param_value *setup_value(struct setup *setup, enum param_type type)
{
	for (size_t i = 0; i < setup->work->param_count; i++)
		if (setup->work->params[i].type == type)
			return &setup->values[i];
	return NULL;
}

struct workspace setup_workspace(const struct plan *plan, const struct setup *setup)
{
	return (struct workspace){
		.values = setup->values,
		.tree = &setup->tree,
		.seed = plan->seed,
		.make_jobs = plan->make_jobs,
	};
}

const struct reduction *setup_reduction(const struct setup *setup)
{
	return setup->work->reduction ? setup->work->reduction(setup->values) : NULL;
}

struct space_need setup_space_need(const struct plan *plan, const struct setup *setup)
{
	const struct workspace space = setup_workspace(plan, setup);

	return setup->work->space_need ? setup->work->space_need(&space) : (struct space_need){ 0 };
}

/* Leaves *value alone if the option was not given. */
static int count_option(const char *option, const char *text, uint32_t min, uint32_t max,
			uint32_t *value, struct error *err)
{
	uint64_t count = *value;

	if (text && parse_count(text, min, max, &count, err))
		return fail_within(err, "%s", option);
	*value = (uint32_t)count;
	return 0;
}

static int duration_option(const char *option, const char *text, int64_t *ns, struct error *err)
{
	*ns = UNKNOWN;
	return text && parse_duration(text, ns, err) ? fail_within(err, "%s", option) : 0;
}

static int read_numbers(struct plan *plan, const struct request *request, struct error *err)
{
	cpu_set_t chosen;

	if (count_option("--runs", request->runs, 1, MOST_ROUNDS, &plan->rounds, err) ||
	    count_option("--seed", request->seed, 0, UINT32_MAX, &plan->seed, err) ||
	    count_option("--cpus", request->cpus, 1, CPU_SETSIZE, &plan->cpus, err) ||
	    duration_option("--warmup", request->warmup, &plan->head_start_ns, err) ||
	    duration_option("--timeout", request->timeout, &plan->timeout_ns, err))
		return -1;
	if (plan->timeout_ns == 0)
		return fail(err, "--timeout: no job can end in no time; leave it out for no limit");
	if (plan->cpus && topology_choose(plan->cpus, &chosen, err))
		return fail_within(err, "--cpus %s", request->cpus);
	if (guests_choose(plan, request, err))
		return -1;
	plan->make_jobs = MAKE_JOBS_PER_CPU * (plan->cpus ? plan->cpus : topology_usable_cpus());
	return count_option("-j", request->make_jobs, 1, MOST_MAKE_JOBS, &plan->make_jobs, err);
}

static int read_method(struct plan *plan, const struct request *request, struct error *err)
{
	plan->fairness = request->fairness;
	plan->probes = request->probes;
	plan->monitors = !request->no_monitors;
	plan->until_stretch = request->until_on && text_names(request->until_on, "stretch");
	if (plan->probes && !plan->monitors)
		return fail(err, "--probes are monitors, which --no-monitors turns off; give one");
	if (request->until && parse_percent(request->until, &plan->until, err))
		return fail_within(err, "--until");
	if (request->until_on && !request->until)
		return fail(err, "--until-on needs --until");
	if (request->until_on && !plan->until_stretch && !text_names(request->until_on, "ratio"))
		return fail(err, "--until-on: \"%s\" is neither ratio nor stretch",
			    request->until_on);
	if (duration_option("--max-time", request->max_time, &plan->max_time_ns, err))
		return -1;
	return plan->max_time_ns ? 0 : fail(err, "--max-time: nothing can be measured in no time");
}

static int choose_cache(struct plan *plan, const char *name, struct error *err)
{
	const char *directory = NULL;

	for (size_t i = 0; i < plan->target_count; i++)
		if (plan->targets[i].kind == TARGET_DIRECTORY)
			directory = plan->targets[i].path;
	if (!name) {
		plan->cache = directory ? CACHE_EVICT : CACHE_REMOUNT;
		return 0;
	}
	if (cache_method_find(name, &plan->cache, err))
		return -1;
	if (plan->cache == CACHE_REMOUNT && directory)
		return fail(err,
			    "--cache remount: contest remounts only filesystems that it made, "
			    "and %s is a directory; use evict or drop",
			    directory);
	if (plan->cache == CACHE_DROP && !plan->guest_count && !pagecache_can_drop_all())
		return fail(err, "--cache drop needs root and a writable /proc/sys; use evict");
	return 0;
}

static void add_cell(struct plan *plan, size_t load, size_t target)
{
	const struct target_spec *spec = &plan->targets[target];
	struct plan_cell cell = { load, target, target, target };

	if (spec->loads_only || (spec->other && load))
		return;
	if (plan->loads[load].own_target)
		cell.target = plan->loads[load].own_target;
	else if (plan->loads[load].load->job_elsewhere)
		cell.job_target = plan->target_count - 1;
	*ARRAY_PUSH(plan->cells, plan->cell_count) = cell;
}

/* A load that the run does not have is passed over, since the command line may replace a plan's. */
static int choose_once(struct plan *plan, const struct strv *given, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < given->count; i++)
		strv_split(&names, given->items[i], ", \t");
	for (size_t i = 0; i < names.count; i++) {
		const struct load *load = load_find(names.items[i]);

		if (!load || load == plan->loads[0].load)
			return fail(err,
				    "--once %s: that is no load, or is the baseline of every round",
				    names.items[i]);
		for (size_t k = 1; k < plan->load_count; k++)
			plan->loads[k].once |= plan->loads[k].load == load;
	}
	for (size_t i = 0; i < plan->load_count && plan_has_goal(plan); i++)
		if (plan->loads[i].once)
			return fail(err,
				    "--once cannot be used with --until, which has no last round");
	return 0;
}

static int make_cells(struct plan *plan, struct error *err)
{
	if (!plan->rounds)
		plan->rounds =
			plan->job->default_rounds ? plan->job->default_rounds : DEFAULT_ROUNDS;
	if (plan_has_goal(plan) && plan->rounds < FEWEST_ROUNDS_UNTIL)
		plan->rounds = FEWEST_ROUNDS_UNTIL;
	if (plan->until_stretch && plan->load_count == 1)
		return fail(err, "--until-on stretch needs a load");
	for (size_t target = 0; target < plan->target_count; target++)
		for (size_t load = 0; load < plan->load_count; load++)
			add_cell(plan, load, target);
	if (plan_sample_count(plan) > MOST_SAMPLES)
		return fail(err, "the plan has more than %d samples", MOST_SAMPLES);
	return 0;
}

/* With fewer, a run could start and then be unable to remove its files. */
static int check_descriptors(const struct plan *plan, struct error *err)
{
	uint64_t needed = LEAST_DESCRIPTORS + DESCRIPTORS_PER_GUEST * plan->guest_count;
	const uint64_t disks = plan->guest_count ? disks_count(plan) :
			       plan->remake	 ? 1 :
						   plan->target_count;
	bool helped = plan->guest_count;
	struct rlimit limit;

	for (size_t i = 0; i < plan->target_count; i++)
		helped = helped || plan->targets[i].disk.kind == DISK_MODEL;
	needed += disks * plan_kernel_count(plan) * (helped ? 2U + 2 * MOST_DISK_HELPERS : 1);
	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= needed)
		return 0;
	return fail(err,
		    "the open-file limit is %" PRIu64 ", and this run needs %" PRIu64
		    "; raise it with \"ulimit -n\"",
		    (uint64_t)limit.rlim_cur, needed);
}

int plans_add(struct plans *plans, const struct request *request, size_t variant,
	      const json_t *earlier, struct error *err)
{
	struct plan *plan = ARRAY_PUSH(plans->items, plans->count);

	*plan = (struct plan){
		.variant = variant,
		.wipe = request->wipe,
		.keep = request->keep,
		.seed = earlier ? (uint32_t)get_counter(earlier, "seed") : DEFAULT_SEED,
	};
	/* Quick checks come first: surveying a kernel tarball takes several seconds. */
	if (check_descriptors(plan, err) || proctree_check(err) ||
	    read_numbers(plan, request, err) || read_method(plan, request, err) ||
	    workloads_choose(plan, request, err) || resume_restore_settings(plan, earlier, err) ||
	    targets_choose(plan, request, err) || workloads_settle(plan, request, err) ||
	    choose_cache(plan, request->cache, err) || choose_once(plan, &request->once, err) ||
	    make_cells(plan, err) || guests_check(plan, err) || check_descriptors(plan, err) ||
	    workloads_survey(plan, err))
		return -1;
	resume_restore_sizes(plan, earlier);
	return sizing_settle(plan, err);
}

static void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan_setup_count(plan); i++)
		setup_free(plan_setup(plan, i));
	for (size_t i = 0; i < plan->target_count; i++)
		target_spec_free(&plan->targets[i]);
	for (size_t i = 0; i < plan->guest_count; i++)
		guest_kernel_free(&plan->guests[i]);
	free(plan->guests);
	free(plan->loads);
	free(plan->targets);
	free(plan->cells);
	free(plan->label);
	free(plan->workdir);
	strv_free(&plan->notes);
	strv_free(&plan->command);
	*plan = (struct plan){ 0 };
}

void plans_free(struct plans *plans)
{
	for (size_t i = 0; i < plans->count; i++)
		plan_free(&plans->items[i]);
	free(plans->items);
}
