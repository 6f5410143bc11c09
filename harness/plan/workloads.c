/* The part of planning that picks the job and the loads and applies --set. */
#include "harness/plan/stages.h"

#include <string.h>

#include "harness/plan/space.h"
#include "harness/sys/membound.h"
#include "harness/sys/memory.h"
#include "harness/sys/mounts.h"
#include "kernels/jobs.h"
#include "lib/util/choices.h"
#include "lib/util/text.h"
#include "lib/util/units.h"
#include "loads/loads.h"

static int choose_job(struct plan *plan, const struct request *request, struct error *err)
{
	plan->job = request->command ? &command_job : all_jobs[0];
	if (request->job)
		plan->job = job_find(request->job);
	if (!plan->job) {
		error_set(err, "there is no job \"%s\"; \"contest list\" names them", request->job);
		return fail_about(err, "job", NULL);
	}
	if (request->command && plan->job != &command_job)
		return fail(err, "--command and --job %s both name the job; give one",
			    request->job);
	return setup_init(ARRAY_PUSH(plan->jobs, plan->job_count), &plan->job->work, err);
}

bool load_is_named(const struct load *load, const struct strv *names, bool with_groups)
{
	for (size_t i = 0; i < names->count; i++)
		if (load_find(names->items[i]) == load ||
		    (with_groups && load_is_in_group(load, names->items[i])))
			return true;
	return false;
}

static void split_loads(const struct request *request, struct strv *names)
{
	for (size_t i = 0; i < request->loads.count; i++)
		strv_split(names, request->loads.items[i], ", \t\r\n");
}

static int refuse_load(const char *name, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < all_loads_count; i++)
		strv_add(&names, all_loads[i]->work.name);
	error_set(err,
		  "there is no load \"%s\"; the nearest is %s, and \"contest list\" names them all",
		  name, choices_nearest(name, &names));
	return fail_about(err, "loads", name);
}

/* Checks a LOAD+LOAD, and adds the names of its parts. */
static int check_mix(const char *mix, struct strv *names, struct error *err)
{
	AUTO_STRV struct strv parts = { 0 };
	AUTO_STRV struct strv seen = { 0 };

	strv_split(&parts, mix, "+");
	if (parts.count < 2 || parts.count > MOST_LOADS_AT_ONCE)
		return fail(err, "%s: join 2 to %d loads, as in io_load+read_load", mix,
			    MOST_LOADS_AT_ONCE);
	for (size_t i = 0; i < parts.count; i++) {
		const struct load *load = load_find(parts.items[i]);

		if (!load)
			return refuse_load(parts.items[i], err);
		if (!load->work.run)
			return fail(err, "%s: %s cannot run beside a load", mix, load->work.name);
		if (strv_has(&seen, load->work.name))
			return fail(err, "%s: for copies of one load, set %s.workers", mix,
				    load->work.name);
		strv_add(&seen, load->work.name);
	}
	strv_extend(names, &seen);
	return 0;
}

static int choose_loads(struct plan *plan, const struct request *request, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };
	AUTO_STRV struct strv mixed = { 0 };

	split_loads(request, &names);
	for (size_t i = 0; i < names.count; i++) {
		if (strchr(names.items[i], '+') && check_mix(names.items[i], &mixed, err))
			return -1;
		if (!strchr(names.items[i], '+') && !load_find(names.items[i]) &&
		    !load_is_group(names.items[i]))
			return refuse_load(names.items[i], err);
	}
	if (request->load_command && !load_is_named(&command_load, &mixed, false))
		strv_add(&names, command_load.work.name);
	if (!names.count && plan->job->default_loads)
		strv_split(&names, plan->job->default_loads, " ");

	for (size_t i = 0; i < all_loads_count; i++) {
		const bool named =
			all_loads[i] == &no_load || load_is_named(all_loads[i], &names, false);
		const bool grouped = !named && load_is_named(all_loads[i], &names, true);
		const bool in_mix = load_is_named(all_loads[i], &mixed, false);
		struct setup *chosen;

		if (!named && !grouped && !in_mix)
			continue;
		chosen = ARRAY_PUSH(plan->loads, plan->load_count);
		chosen->load = all_loads[i];
		chosen->optional = grouped && !in_mix;
		chosen->only_in_mixes = !named && !grouped;
		plan->loads_by_group |= grouped;
		if (setup_init(chosen, &chosen->load->work, err))
			return -1;
	}
	return 0;
}

int workloads_give_up(struct plan *plan, struct setup *load, struct error *err)
{
	error_about(err, "loads", load->work->name);
	if (!load->optional)
		return fail_within(err, "%s", load->work->name);
	strv_addf(&plan->notes, "%s is left out: %s.", load->work->name, err->text);
	memmove(load, load + 1, (size_t)(plan->loads + --plan->load_count - load) * sizeof(*load));
	return 0;
}

typedef int setup_test(struct plan *plan, struct setup *setup, struct error *err);

static int test_each(struct plan *plan, setup_test *test, struct error *err)
{
	for (size_t i = 0; i < plan_setup_count(plan);) {
		struct setup *setup = plan_setup(plan, i);

		if (test(plan, setup, err) == 0)
			i++;
		else if (!setup->load)
			return fail_within(err, "%s", setup->work->name);
		else if (workloads_give_up(plan, setup, err))
			return -1;
	}
	return 0;
}

static int check_workers_and_rate(const struct setup *setup, struct error *err)
{
	const struct load *load = setup->load;
	const struct param_value *rate = &setup->controls[CONTROL_RATE];
	const uint64_t least = PACE_LEAST_BYTES_PER_S * setup_workers(setup);

	if (!rate->text && !setup->controls[CONTROL_WORKERS].text)
		return 0;
	if (!load)
		return fail(err,
			    "workers and rate are for loads; the job runs once, at full speed");
	if (!load->work.run)
		return fail(err, "it does no work, so it has neither workers nor a rate");
	if (load->in_place_of_workers && setup_workers(setup) > 1)
		return fail(err, "it cannot have workers; set %s", load->in_place_of_workers);
	if (rate->text && !load->rate_unit)
		return fail(err, "it cannot have a rate, since another program does its work%s",
			    load->gives_account ? "; set one in that program's file" : "");
	if (rate->text && load->rate_unit == RATE_BYTES && rate->integer < least)
		return fail(
			err,
			"rate=%s is below %s, the least that it can keep evenly; a rate without "
			"a unit is in bytes a second",
			rate->text, size_exact(least).text);
	return 0;
}

static int check_setup(struct plan *plan, struct setup *setup, struct error *err)
{
	(void)plan;
	if (check_workers_and_rate(setup, err))
		return fail_about(err, "set",
				  setup->controls[CONTROL_RATE].text ? ".rate" : ".workers");
	return setup->work->check ? setup->work->check(setup->values, err) : 0;
}

static bool has_files_in_memory(const struct plan *plan, const struct setup *setup)
{
	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];

		if (plan_works_on(plan, setup, i) &&
		    (spec->kind == TARGET_MEMORY ||
		     (spec->kind == TARGET_DIRECTORY && mount_facts_of(spec->path).in_memory)))
			return true;
	}
	return false;
}

static int settle_setup(struct plan *plan, struct setup *setup, struct error *err)
{
	const bool guest = plan->guest_count;
	struct surroundings around;

	if (!guest && setup->load && setup->load->needs_memory_bound && membound_check(err))
		return -1;
	if (!setup->work->settle)
		return 0;
	around = (struct surroundings){
		.guest = guest,
		.target_named = plan->target_named,
		.notes = &plan->notes,
		.in_memory = has_files_in_memory(plan, setup),
		.cache = cache_method_name(plan->settings.cache),
		.cpus = plan_cpus(plan),
		.make_jobs = plan->settings.make_jobs,
		.memory_bytes = guest ? plan->guest_memory_bytes : space_spare_memory(),
		.swap_bytes = guest ? 0 : memory_usable_swap_bytes(),
	};
	return setup->work->settle(setup->values, &around, err);
}

int workloads_settle(struct plan *plan, struct error *err)
{
	return test_each(plan, settle_setup, err);
}

/* Adds a mix for each combination of the variants of those parts that `mix` still lacks. */
static int add_mixes(struct plan *plan, const struct strv *names, struct setup mix,
		     struct error *err)
{
	const size_t next = mix.part_count;

	if (next == names->count) {
		plan_join_parts(plan, &mix);
		*ARRAY_PUSH(plan->loads, plan->load_count) = mix;
		return 0;
	}
	mix.part_count++;
	for (size_t i = 0; i < plan->load_count; i++) {
		if (plan->loads[i].load != load_find(names->items[next]))
			continue;
		mix.parts[next] = i;
		if (plan->loads[i].own_target != plan->loads[mix.parts[0]].own_target)
			return fail(err, "loads that run at once need the same --load-dir");
		if (add_mixes(plan, names, mix, err))
			return -1;
	}
	return 0;
}

int workloads_mix(struct plan *plan, const struct request *request, struct error *err)
{
	AUTO_STRV struct strv mixes = { 0 };
	AUTO_STRV struct strv added = { 0 };

	split_loads(request, &mixes);
	for (size_t i = 0; i < mixes.count; i++) {
		AUTO_STRV struct strv names = { 0 };
		const char *name;

		if (!strchr(mixes.items[i], '+'))
			continue;
		check_mix(mixes.items[i], &names, err);
		name = intern_join(&names, "+");
		if (!strv_has(&added, name) && add_mixes(plan, &names, (struct setup){ 0 }, err))
			return fail_within(err, "%s", name);
		strv_add(&added, name);
	}
	return 0;
}

int workloads_choose(struct plan *plan, const struct request *request, struct error *err)
{
	if (choose_job(plan, request, err) || choose_loads(plan, request, err) ||
	    params_give_workloads(plan, request, err))
		return -1;
	return test_each(plan, check_setup, err);
}

/* A size asks for a generated tree. Otherwise a load copies the job's, if whole and small. */
static int choose_tree(struct plan *plan, struct setup *setup, struct param_value *tree,
		       struct error *err)
{
	const uint64_t most = sizing_most_for_job(plan, setup, UINT64_MAX);
	const struct param_value *size = setup_value(setup, PARAM_SIZE);
	const bool sized = size && !param_is_auto(size);
	const bool copies = setup->load && !sized && !setup_reduction(plan->jobs) &&
			    plan->jobs->tree.path && plan->jobs->tree.tree_size.bytes <= most;

	if (param_is_auto(tree))
		tree->text = copies ? plan->jobs->tree.path : TREE_GENERATED;
	if (sized && !text_is(tree->text, TREE_GENERATED))
		return fail(err, "size is that of a generated tree; give either size or tree");
	return 0;
}

static int survey_tree(struct plan *plan, size_t index, const char *path, struct error *err)
{
	struct setup *setup = plan_setup(plan, index);
	const char *landmark = setup->work->landmark ? setup->work->landmark(setup->values) : NULL;

	if (text_is(path, TREE_GENERATED)) {
		setup->tree.kind = SOURCE_GENERATED;
		return 0;
	}
	if (setup_reduction(setup))
		return source_find(&setup->tree, path, landmark, err);
	for (size_t i = 0; i < index; i++) {
		const struct source *earlier = &plan_setup(plan, i)->tree;

		if (earlier->tree_size.entries && earlier->path && text_is(earlier->path, path)) {
			setup->tree = *earlier;
			return 0;
		}
	}
	return source_survey(&setup->tree, path, landmark, err);
}

int workloads_survey(struct plan *plan, struct error *err)
{
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		struct setup *setup = plan_setup(plan, i);
		struct param_value *tree = setup_value(setup, PARAM_TREE);
		struct param_value *size = setup_value(setup, PARAM_SIZE);

		if (!tree)
			continue;
		if (choose_tree(plan, setup, tree, err) || survey_tree(plan, i, tree->text, err))
			return fail_within(err, "%s", setup->work->name);
		if (size && setup->tree.path)
			*size = value_of_size(setup->tree.tree_size.bytes);
	}
	return 0;
}
