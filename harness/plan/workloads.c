#include "harness/plan/workloads.h"

#include <stdlib.h>
#include <string.h>

#include "harness/plan/sizing.h"
#include "harness/plan/space.h"
#include "harness/sys/membound.h"
#include "harness/sys/memory.h"
#include "harness/sys/mounts.h"
#include "harness/sys/topology.h"
#include "kernels/jobs.h"
#include "lib/util/text.h"
#include "loads/loads.h"

static int choose_job(struct plan *plan, const struct request *request, struct error *err)
{
	plan->job = request->command ? &command_job : all_jobs[0];
	if (request->job)
		plan->job = job_find(request->job);
	if (!plan->job)
		return fail(err, "there is no job \"%s\"; \"contest list\" names them",
			    request->job);
	if (request->command && plan->job != &command_job)
		return fail(err, "--command and --job %s both name the job; give one",
			    request->job);
	return setup_init(&plan->job_setup, &plan->job->work, err);
}

static bool names_load(const struct strv *names, const struct load *load)
{
	for (size_t i = 0; i < names->count; i++)
		if (load_find(names->items[i]) == load)
			return true;
	return false;
}

static bool names_group_of(const struct strv *names, const struct load *load)
{
	for (size_t i = 0; i < names->count; i++)
		if (load_is_in_group(load, names->items[i]))
			return true;
	return false;
}

static int choose_loads(struct plan *plan, const struct request *request, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < request->loads.count; i++)
		strv_split(&names, request->loads.items[i], ", \t\r\n");
	if (request->load_command)
		strv_add(&names, command_load.work.name);
	if (!names.count && plan->job->default_loads)
		strv_split(&names, plan->job->default_loads, " ");
	for (size_t i = 0; i < names.count; i++)
		if (!load_find(names.items[i]) && !load_is_group(names.items[i]))
			return fail(err, "there is no load \"%s\"; \"contest list\" names them",
				    names.items[i]);

	for (size_t i = 0; i < all_loads_count; i++) {
		const bool named = all_loads[i] == &no_load || names_load(&names, all_loads[i]);
		struct plan_load *chosen;

		if (!named && !names_group_of(&names, all_loads[i]))
			continue;
		chosen = ARRAY_PUSH(plan->loads, plan->load_count);
		chosen->load = all_loads[i];
		chosen->optional = !named;
		plan->loads_by_group |= !named;
		if (setup_init(&chosen->setup, &chosen->load->work, err))
			return -1;
	}
	return 0;
}

static struct setup *find_setup(struct plan *plan, const char *name, struct error *err)
{
	for (size_t i = 0; i < plan_setup_count(plan); i++)
		if (text_names(name, plan_setup(plan, i)->work->name))
			return plan_setup(plan, i);
	if (job_find(name))
		error_set(err, "the job is %s; add --job %s", plan->job->work.name, name);
	else if (load_find(name))
		error_set(err, "%s is not among this run's loads; name it after the options", name);
	else
		error_set(err, "there is no job or load \"%s\"; \"contest list\" names them", name);
	return NULL;
}

static int set_value(struct plan *plan, const char *name, const char *key, const char *text,
		     struct error *err)
{
	struct setup *setup = find_setup(plan, name, err);

	if (!setup)
		return -1;
	for (size_t i = 0; i < setup->work->param_count; i++)
		if (text_names(key, setup->work->params[i].name))
			return param_parse(&setup->work->params[i], text, &setup->values[i], err);
	error_set(err, "%s has no parameter \"%s\"; it has", setup->work->name, key);
	for (size_t i = 0; i < setup->work->param_count; i++)
		error_append(err, "%s %s", i ? "," : "", setup->work->params[i].name);
	return fail_adding(err, "%s", setup->work->param_count ? "" : " none");
}

static int apply_setting(struct plan *plan, const char *setting, struct error *err)
{
	AUTO_FREE char *name = xstrdup(setting);
	char *text = strchr(name, '=');
	char *key = strchr(name, '.');

	if (!text || !key || key > text)
		return fail(err, "--set %s: write NAME.KEY=VALUE, as in io_load.size=2G", setting);
	*key++ = '\0';
	*text++ = '\0';
	if (set_value(plan, text_trim(name), text_trim(key), text, err))
		return fail_within(err, "--set %s", setting);
	return 0;
}

static int apply_settings(struct plan *plan, const struct strv *settings, struct error *err)
{
	for (size_t i = 0; i < settings->count; i++)
		if (apply_setting(plan, settings->items[i], err))
			return -1;
	return 0;
}

/* What the user set directly holds for every variant. */
static int apply_variant(struct plan *plan, const struct request *request, struct error *err)
{
	AUTO_STRV struct strv settings = { 0 };
	struct variants variants = { 0 };
	const int result = plan->job->variants(plan->job_setup.values, &variants, err);

	for (size_t i = 0; i < variants.count; i++) {
		for (size_t k = 0; i == plan->variant && k < variants.items[i].count; k++)
			strv_addf(&settings, "%s.%s", plan->job->work.name,
				  variants.items[i].items[k]);
		strv_free(&variants.items[i]);
	}
	free(variants.items);
	plan->variant_count = variants.count;
	strv_extend(&settings, &request->settings);
	return result ? -1 : apply_settings(plan, &settings, err);
}

int workloads_give_up(struct plan *plan, size_t load, struct error *err)
{
	struct plan_load *chosen = &plan->loads[load];

	if (!chosen->optional)
		return fail_within(err, "%s", chosen->load->work.name);
	strv_addf(&plan->notes, "%s is left out: %s.", chosen->load->work.name, err->text);
	setup_free(&chosen->setup);
	memmove(chosen, chosen + 1, (--plan->load_count - load) * sizeof(*chosen));
	return 0;
}

typedef int setup_test(struct plan *plan, const struct request *request, size_t index,
		       struct error *err);

static int test_each(struct plan *plan, const struct request *request, setup_test *test,
		     struct error *err)
{
	if (test(plan, request, 0, err))
		return fail_within(err, "%s", plan->job->work.name);
	for (size_t i = 0; i < plan->load_count;) {
		if (test(plan, request, i + 1, err) == 0)
			i++;
		else if (workloads_give_up(plan, i, err))
			return -1;
	}
	return 0;
}

static int check_setup(struct plan *plan, const struct request *request, size_t index,
		       struct error *err)
{
	struct setup *setup = plan_setup(plan, index);

	(void)request;
	return setup->work->check ? setup->work->check(setup->values, err) : 0;
}

static bool has_files_in_memory(const struct plan *plan, size_t index)
{
	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];
		AUTO_MOUNT_FACTS struct mount_facts mounted = { 0 };

		if (spec->kind == TARGET_DIRECTORY)
			mounted = mount_facts_of(spec->path);
		if ((index ? plan_has_load_on(plan, index - 1, i) : !spec->loads_only) &&
		    (spec->kind == TARGET_MEMORY || mounted.in_memory))
			return true;
	}
	return false;
}

static int settle_setup(struct plan *plan, const struct request *request, size_t index,
			struct error *err)
{
	struct setup *setup = plan_setup(plan, index);
	const bool guest = plan->guest_count;
	struct surroundings around;

	if (!guest && index && plan->loads[index - 1].load->needs_memory_bound &&
	    membound_check(err))
		return -1;
	if (!setup->work->settle)
		return 0;
	around = (struct surroundings){
		.guest = guest,
		.target_named = guest || request->filesystems.count || request->dirs.count,
		.notes = &plan->notes,
		.in_memory = has_files_in_memory(plan, index),
		.cache = cache_method_name(plan->settings.cache),
		.cpus = plan_cpus(plan),
		.make_jobs = plan->settings.make_jobs,
		.memory_bytes = guest ? plan->guest_memory_bytes : space_spare_memory(),
		.swap_bytes = guest ? 0 : memory_usable_swap_bytes(),
	};
	return setup->work->settle(setup->values, &around, err);
}

int workloads_settle(struct plan *plan, const struct request *request, struct error *err)
{
	return test_each(plan, request, settle_setup, err);
}

int workloads_choose(struct plan *plan, const struct request *request, struct error *err)
{
	if (choose_job(plan, request, err) || choose_loads(plan, request, err))
		return -1;
	if (request->command &&
	    set_value(plan, command_job.work.name, "command", request->command, err))
		return -1;
	if (request->load_command &&
	    set_value(plan, command_load.work.name, "command", request->load_command, err))
		return -1;
	if (apply_settings(plan, &request->settings, err) ||
	    (plan->job->variants && apply_variant(plan, request, err)))
		return -1;
	return test_each(plan, request, check_setup, err);
}

/* A size asks for a generated tree. Otherwise a load copies the job's, if whole and not too large.
 */
static int choose_tree(struct plan *plan, size_t index, struct param_value *tree, struct error *err)
{
	struct setup *setup = plan_setup(plan, index);
	const uint64_t most = sizing_most_for_job(plan, index, UINT64_MAX);
	const struct param_value *size = setup_value(setup, PARAM_SIZE);
	const bool sized = size && !param_is_auto(size);
	const char *jobs_tree =
		setup_reduction(&plan->job_setup) || plan->job_setup.tree.tree_size.bytes > most ?
			NULL :
			plan->job_setup.tree.path;

	if (param_is_auto(tree))
		text_replace(&tree->text,
			     xstrdup(jobs_tree && !sized ? jobs_tree : TREE_GENERATED));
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
		if (choose_tree(plan, i, tree, err) || survey_tree(plan, i, tree->text, err))
			return fail_within(err, "%s", setup->work->name);
		if (size && setup->tree.path)
			param_set_size(size, setup->tree.tree_size.bytes);
	}
	return 0;
}
