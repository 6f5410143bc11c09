/* Applies --set and --vary to the job, the loads and the targets. */
#include "harness/plan/stages.h"

#include <stdlib.h>
#include <string.h>

#include "harness/plan/series.h"
#include "harness/sys/priority.h"
#include "harness/sys/tunables.h"
#include "harness/target/ageing.h"
#include "kernels/jobs.h"
#include "lib/util/text.h"
#include "loads/loads.h"

#define MOST_COMBINATIONS 256
/* The keys of these families belong to a target, and any name may follow the dot. */
#define TARGET_FAMILIES "queue vm fs"
#define ANY_JOB "job"

/* NAME.KEY=TEXT. */
struct assignment {
	const char *name;
	const char *key;
	const char *text;
};

static int assignment_parse(struct assignment *assignment, const char *given, struct error *err)
{
	const char *sign = strchr(given, '=');
	const char *dot = strchr(given, '.');

	if (!sign || !dot || dot > sign)
		return fail(err, "write NAME.KEY=VALUE, as in io_load.size=2G");
	*assignment =
		(struct assignment){ text_before(given, "."), text_before(dot + 1, "="), sign + 1 };
	return 0;
}

static bool is_of_target(const struct assignment *assignment)
{
	return text_names_any(assignment->name, TARGET_FAMILIES);
}

static const char *nearer(const char *typed, const char *a, const char *b)
{
	return a && text_distance(typed, a) <= text_distance(typed, b) ? a : b;
}

/* The first setup of that name. */
static struct setup *find_setup(struct plan *plan, const char *name, struct error *err)
{
	const char *nearest = nearer(name, "queue", nearer(name, "vm", "fs"));

	if (text_names(name, ANY_JOB))
		return plan->jobs;
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		if (text_names(name, plan_setup(plan, i)->work->name))
			return plan_setup(plan, i);
		nearest = nearer(name, nearest, plan_setup(plan, i)->work->name);
	}
	if (job_find(name))
		error_set(err, "the job is %s; add --job %s", plan->job->work.name, name);
	else if (load_find(name))
		error_set(err, "%s is not among this run's loads; name it after the options", name);
	else
		error_set(err,
			  "there is no job or load \"%s\"; the nearest in this run is %s, and "
			  "\"contest list\" names them all",
			  name, nearest);
	return NULL;
}

/* The index counts a workload's own parameters, and then the controls. */
static const struct member *param_at(const struct workload *work, size_t index)
{
	return index < work->param_count ? &work->params[index] :
					   &control_params[index - work->param_count];
}

static struct param_value *value_at(struct setup *setup, size_t index)
{
	const size_t own = setup->work->param_count;

	return index < own ? &setup->values[index] : &setup->controls[index - own];
}

static int find_param(const struct workload *work, const char *key, size_t *index,
		      struct error *err)
{
	const char *nearest = NULL;

	for (*index = 0; *index < work->param_count + CONTROLS; ++*index) {
		if (text_names(key, param_at(work, *index)->name))
			return 0;
		nearest = nearer(key, nearest, param_at(work, *index)->name);
	}
	error_set(err, "%s has no parameter \"%s\"; it has", work->name, key);
	for (size_t i = 0; i < work->param_count; i++)
		error_append(err, "%s %s", i ? "," : "", work->params[i].name);
	return fail_adding(err, "%s, besides the keys that all have; the nearest is %s",
			   work->param_count ? "" : " none", nearest);
}

/* "none" takes a control back, so that --vary can set it against its absence. */
static int set_param(struct setup *setup, size_t index, const char *text, struct error *err)
{
	const size_t own = setup->work->param_count;

	if (index >= own && text_names(text, "none")) {
		*value_at(setup, index) = (struct param_value){ 0 };
		return 0;
	}
	if (index == own + CONTROL_IONICE && !(text = ionice_spell(text, err)))
		return -1;
	return param_parse(param_at(setup->work, index), text, value_at(setup, index), err);
}

static int set_value(struct plan *plan, const char *name, const char *key, const char *text,
		     struct error *err)
{
	struct setup *setup = find_setup(plan, name, err);
	size_t index;

	if (!setup || find_param(setup->work, key, &index, err))
		return -1;
	return set_param(setup, index, text, err);
}

static int apply_settings(struct plan *plan, const struct strv *settings, struct error *err)
{
	for (size_t i = 0; i < settings->count; i++) {
		struct assignment set;

		if (assignment_parse(&set, settings->items[i], err) ||
		    (!is_of_target(&set) && set_value(plan, set.name, set.key, set.text, err)))
			return fail_in_option(err, "set", settings->items[i]);
	}
	return 0;
}

/* What the user set directly holds for every run of the job's script. */
static int apply_script(struct plan *plan, const struct request *request, struct error *err)
{
	AUTO_STRV struct strv settings = { 0 };
	struct variants variants = { 0 };
	const int result = plan->job->variants(plan->jobs->values, &variants, err);

	for (size_t i = 0; i < variants.count; i++) {
		for (size_t k = 0; i == plan->variant && k < variants.items[i].count; k++)
			strv_addf(&settings, "%s.%s", plan->job->work.name,
				  variants.items[i].items[k]);
		strv_free(&variants.items[i]);
	}
	free(variants.items);
	plan->variant_count = variants.count;
	strv_extend(&settings, &request->settings);
	return result ? fail_about(err, "set", ".config") : apply_settings(plan, &settings, err);
}

static const char *with_pair(const char *list, const char *key, const char *text)
{
	return text_intern_taken(xprintf("%s%s%s=%s", list, *list ? ", " : "", key, text));
}

/* A --vary of one workload. */
struct variation {
	const struct workload *work;
	size_t index; /* see param_at() */
	const char *key;
	const struct strv *values; /* checked, and in their one spelling */
};

static struct setup variant_of(struct setup setup, const struct variation *vary, size_t value)
{
	struct error ignored;

	if (setup.work == vary->work) {
		set_param(&setup, vary->index, vary->values->items[value], &ignored);
		setup.varied = with_pair(setup.varied, vary->key, vary->values->items[value]);
	}
	return setup;
}

static void multiply_setups(struct plan *plan, const struct variation *vary)
{
	const struct plan before = *plan;

	plan->jobs = NULL;
	plan->loads = NULL;
	plan->job_count = plan->load_count = 0;
	for (size_t i = 0; i < before.job_count; i++)
		for (size_t k = 0;
		     k < (before.jobs[i].work == vary->work ? vary->values->count : 1); k++)
			*ARRAY_PUSH(plan->jobs, plan->job_count) =
				variant_of(before.jobs[i], vary, k);
	for (size_t i = 0; i < before.load_count; i++) {
		const bool varied = before.loads[i].work == vary->work;

		for (size_t k = 0; k < (varied ? vary->values->count : 1); k++) {
			struct setup *load = ARRAY_PUSH(plan->loads, plan->load_count);

			*load = variant_of(before.loads[i], vary, k);
			load->optional = load->optional && !varied;
		}
	}
	free(before.jobs);
	free(before.loads);
}

static int note_key(struct plan *plan, const char *key, const struct strv *values,
		    struct error *err)
{
	AUTO_STRV struct strv seen = { 0 };

	if (strv_has(&plan->varied_keys, key))
		return fail(err, "%s is varied twice; give all its values at once", key);
	strv_add(&plan->varied_keys, key);
	for (size_t i = 0; i < values->count; i++) {
		if (strv_has(&seen, values->items[i]))
			return fail(err, "the value %s comes twice", values->items[i]);
		strv_add(&seen, values->items[i]);
	}
	return values->count ? 0 : fail(err, "it has no values; write KEY=V1,V2 or KEY=LOW..HIGH");
}

static int check_scheduler(const struct plan *plan, const char *name, struct error *err)
{
	for (size_t i = 0; i < plan->guest_count; i++)
		if (tunables_check_scheduler(name, plan->guests[i].modules, err))
			return -1;
	return plan->guest_count ? 0 : tunables_check_own_scheduler(name, err);
}

/* Returns the key of a target's setting, and adds its values, all in their one spelling. */
static const char *spell_setting(const struct plan *plan, const struct assignment *given,
				 struct strv *values, struct error *err)
{
	AUTO_FREE char *typed =
		xprintf("%s.%s", text_names(given->name, "vm") ? "vm" : "queue", given->key);
	const bool of_ageing = text_names(given->name, "fs");
	const char *key =
		of_ageing ? ageing_spell_key(given->key, err) : tunable_spell_key(typed, err);

	if (key && series_split(values, given->text, err))
		return NULL;
	for (size_t i = 0; key && i < values->count; i++) {
		const char *value = (of_ageing ? ageing_spell_value :
						 tunable_spell_value)(key, values->items[i], err);

		if (!value || (text_is(key, KEY_SCHEDULER) && check_scheduler(plan, value, err)))
			return NULL;
		text_replace(&values->items[i], xstrdup(value));
	}
	return key;
}

static int apply_vary(struct plan *plan, const char *text, struct error *err)
{
	AUTO_STRV struct strv values = { 0 };
	struct variation vary = { .values = &values };
	struct assignment given;
	const struct setup *first;

	if (assignment_parse(&given, text, err))
		return -1;
	if (is_of_target(&given)) {
		vary.key = spell_setting(plan, &given, &values, err);
		return vary.key ? note_key(plan, vary.key, &values, err) : -1;
	}
	first = find_setup(plan, given.name, err);
	if (!first || series_split(&values, given.text, err) ||
	    find_param(first->work, given.key, &vary.index, err))
		return -1;
	vary.work = first->work;
	vary.key = text_intern_taken(
		xprintf("%s.%s", text_names(given.name, ANY_JOB) ? ANY_JOB : first->work->name,
			param_at(first->work, vary.index)->name));
	for (size_t i = 0; i < values.count; i++) {
		struct setup trial = *first;

		if (set_param(&trial, vary.index, values.items[i], err))
			return -1;
		text_replace(&values.items[i],
			     xstrdup(value_at(&trial, vary.index)->text ?: "none"));
	}
	if (note_key(plan, vary.key, &values, err))
		return -1;
	multiply_setups(plan, &vary);
	return 0;
}

/* Combinations are counted before any is made, since a few short options can ask for millions. */
static int count_combinations(const struct strv *varies, struct error *err)
{
	double count = 1;

	for (size_t i = 0; i < varies->count; i++) {
		AUTO_STRV struct strv values = { 0 };
		const char *sign = strchr(varies->items[i], '=');

		if (sign && series_split(&values, sign + 1, err))
			return fail_in_option(err, "vary", varies->items[i]);
		count *= (double)values.count;
	}
	if (count > MOST_COMBINATIONS)
		return fail(err, "--vary: these make %.0f combinations, and a run may have %d",
			    count, MOST_COMBINATIONS);
	return 0;
}

int params_give_workloads(struct plan *plan, const struct request *request, struct error *err)
{
	if ((request->command &&
	     set_value(plan, command_job.work.name, "command", request->command, err)) ||
	    (request->load_command &&
	     set_value(plan, command_load.work.name, "command", request->load_command, err)) ||
	    apply_settings(plan, &request->settings, err) ||
	    (plan->job->variants && apply_script(plan, request, err)) ||
	    count_combinations(&request->varies, err))
		return -1;
	for (size_t i = 0; i < request->varies.count; i++)
		if (apply_vary(plan, request->varies.items[i], err))
			return fail_in_option(err, "vary", request->varies.items[i]);
	return 0;
}

/* A target's settings are kept sorted, so that equal settings are equal texts. */
static const char *with_setting(const char *settings, const char *key, const char *text)
{
	AUTO_FREE char *start = xprintf("%s=", key);
	AUTO_STRV struct strv before = { 0 };
	AUTO_STRV struct strv after = { 0 };

	strv_split_trimmed(&before, settings, ",");
	strv_addf(&after, "%s%s", start, text);
	for (size_t i = 0; i < before.count; i++)
		if (!text_starts(before.items[i], start))
			strv_add(&after, before.items[i]);
	strv_sort(&after);
	return text_intern_taken(strv_join(&after, ", "));
}

/* Replaces each target with one for each value. The values of a NULL key are tags. */
static int multiply_targets(struct plan *plan, const char *key, const struct strv *values,
			    bool varied, struct error *err)
{
	AUTO_FREE struct target_spec *before = plan->targets;
	const size_t count = plan->target_count * values->count;

	plan->targets = NULL;
	plan->target_count = 0;
	if (count > MOST_TARGETS)
		return fail(err, "there are more than %d targets", MOST_TARGETS);
	for (size_t i = 0; i < count; i++) {
		struct target_spec spec = before[i / values->count];
		const char *value = values->items[i % values->count];

		if (key)
			spec.settings = with_setting(spec.settings, key, value);
		else
			spec.tag = value;
		if (varied)
			spec.varied = with_pair(spec.varied, key, value);
		plan_add_target(plan, spec);
	}
	return 0;
}

static int apply_to_targets(struct plan *plan, const char *text, bool varied, struct error *err)
{
	AUTO_STRV struct strv values = { 0 };
	struct assignment given;
	const char *key;

	if (assignment_parse(&given, text, err))
		return -1;
	if (!is_of_target(&given))
		return 0;
	key = spell_setting(plan, &given, &values, err);
	if (key && !varied && values.count != 1)
		return fail(err, "give one value; --vary takes several");
	return key ? multiply_targets(plan, key, &values, varied, err) : -1;
}

int params_give_targets(struct plan *plan, const struct request *request, const struct strv *tags,
			struct error *err)
{
	if (tags->count && multiply_targets(plan, NULL, tags, false, err))
		return fail_in_option(err, "tag", NULL);
	for (size_t i = 0; i < request->settings.count; i++)
		if (apply_to_targets(plan, request->settings.items[i], false, err))
			return fail_in_option(err, "set", request->settings.items[i]);
	for (size_t i = 0; i < request->varies.count; i++)
		if (apply_to_targets(plan, request->varies.items[i], true, err))
			return fail_in_option(err, "vary", request->varies.items[i]);
	return 0;
}
