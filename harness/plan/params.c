/* Applies --set and --vary to the job, the loads and the targets. */
#include "harness/plan/stages.h"

#include <stdlib.h>
#include <string.h>

#include "harness/plan/series.h"
#include "harness/sys/priority.h"
#include "harness/sys/tunables.h"
#include "harness/target/ageing.h"
#include "kernels/jobs.h"
#include "lib/util/choices.h"
#include "lib/util/text.h"
#include "loads/loads.h"

#define MOST_COMBINATIONS 256
/* The keys of these families belong to a target, and any name may follow the dot. */
#define TARGET_FAMILIES "queue vm fs"
#define ANY_JOB "job"

/* The parts of NAME.KEY=TEXT. */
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

/* The first setup of that name. */
static struct setup *find_setup(struct plan *plan, const char *name, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	strv_split(&names, TARGET_FAMILIES, " ");
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		if (text_names(name, ANY_JOB) || text_names(name, plan_setup(plan, i)->work->name))
			return plan_setup(plan, i);
		strv_add(&names, plan_setup(plan, i)->work->name);
	}
	if (job_find(name))
		error_set(err, "the job is %s; add --job %s", plan->job->work.name, name);
	else if (load_find(name))
		error_set(err, "%s is not among this run's loads; name it after the options", name);
	else
		error_set(err,
			  "there is no job or load \"%s\"; the nearest in this run is %s, and "
			  "\"contest list\" names them all",
			  name, choices_nearest(name, &names));
	return NULL;
}

/*
 * Sets one of the workload's own parameters, or a control, and returns it as NAME=VALUE in its one
 * spelling; or NULL. "none" takes a control back, so that --vary can set it against its absence.
 */
static const char *set_param(struct setup *setup, const char *key, const char *text,
			     struct error *err)
{
	const struct workload *work = setup->work;
	AUTO_STRV struct strv names = { 0 };
	const struct field *own = field_find(work->params, work->param_count, key, &names);
	const struct field *row = own ?: field_find(control_params, CONTROLS, key, &names);
	struct param_value *value;

	if (!row) {
		error_set(err, "%s has no parameter \"%s\"; it has %s; the nearest is %s",
			  work->name, key, intern_prose(&names), choices_nearest(key, &names));
		return NULL;
	}
	value = own ? &setup->values[own - work->params] : &setup->controls[row - control_params];
	if (!own && text_names(text, "none"))
		*value = (struct param_value){ 0 };
	else if ((row == &control_params[CONTROL_IONICE] && !(text = ionice_spell(text, err))) ||
		 param_parse(row, text, value, err))
		return NULL;
	return intern_printf("%s=%s", row->name, value->text ?: "none");
}

static int set_value(struct plan *plan, const char *name, const char *key, const char *text,
		     struct error *err)
{
	struct setup *setup = find_setup(plan, name, err);

	return setup && set_param(setup, key, text, err) ? 0 : -1;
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

static const char *with_pair(const char *list, const char *pair)
{
	return intern_printf("%s%s%s", list, *list ? ", " : "", pair);
}

/* Each value of --vary or --tag makes rows of its own. `key_length` bytes stand before it. */
static int check_values(const struct strv *values, size_t key_length, struct error *err)
{
	for (size_t i = 0; i < values->count; i++)
		if (strv_has(&(struct strv){ values->items + i + 1, values->count - i - 1 },
			     values->items[i]))
			return fail(err, "the value %s comes twice", values->items[i] + key_length);
	return values->count ? 0 : fail(err, "it has no values; write V1,V2...");
}

/* Notes the key of a --vary, whose values are KEY=VALUE in their one spelling. */
static int note_key(struct plan *plan, const struct strv *pairs, struct error *err)
{
	const char *key = text_before(pairs->count ? pairs->items[0] : "", "=");

	if (strv_has(&plan->varied_keys, key))
		return fail(err, "%s is varied twice; give all its values at once", key);
	strv_add(&plan->varied_keys, key);
	return check_values(pairs, strlen(key) + 1, err);
}

static int check_scheduler(const struct plan *plan, const char *name, struct error *err)
{
	for (size_t i = 0; i < plan->guest_count; i++)
		if (tunables_check_scheduler(name, plan->guests[i].modules, err))
			return -1;
	return plan->guest_count ? 0 : tunables_check_own_scheduler(name, err);
}

/* Adds a target's setting as KEY=VALUE for each of its values, in their one spelling. */
static int spell_setting(const struct plan *plan, const struct assignment *given,
			 struct strv *pairs, struct error *err)
{
	AUTO_FREE char *typed =
		xprintf("%s.%s", text_names(given->name, "vm") ? "vm" : "queue", given->key);
	const bool of_ageing = text_names(given->name, "fs");
	const char *key =
		of_ageing ? ageing_spell_key(given->key, err) : tunable_spell_key(typed, err);

	if (!key || series_split(pairs, given->text, err))
		return -1;
	for (size_t i = 0; i < pairs->count; i++) {
		const char *value = (of_ageing ? ageing_spell_value :
						 tunable_spell_value)(key, pairs->items[i], err);

		if (!value || (text_is(key, KEY_SCHEDULER) && check_scheduler(plan, value, err)))
			return -1;
		text_replace(&pairs->items[i], xprintf("%s=%s", key, value));
	}
	return 0;
}

/* Replaces each setup of that workload with one for each value, and adds those as KEY=VALUE. */
static int multiply_setups(struct setup **setups, size_t *count, const struct workload *work,
			   const struct assignment *given, struct strv *pairs, struct error *err)
{
	const char *name = text_names(given->name, ANY_JOB) ? ANY_JOB : work->name;
	AUTO_STRV struct strv values = { 0 };
	AUTO_FREE struct setup *before = *setups;
	const size_t before_count = *count;

	*setups = NULL;
	*count = 0;
	if (series_split(&values, given->text, err))
		return -1;
	for (size_t i = 0; i < before_count; i++) {
		const bool first = !pairs->count;

		if (before[i].work != work)
			*ARRAY_PUSH(*setups, *count) = before[i];
		for (size_t k = 0; before[i].work == work && k < values.count; k++) {
			struct setup variant = before[i];
			const char *pair = set_param(&variant, given->key, values.items[k], err);

			if (!pair)
				return -1;
			if (first)
				strv_addf(pairs, "%s.%s", name, pair);
			variant.varied = with_pair(variant.varied, pairs->items[k]);
			variant.optional = false;
			*ARRAY_PUSH(*setups, *count) = variant;
		}
	}
	return 0;
}

static int apply_vary(struct plan *plan, const char *text, struct error *err)
{
	AUTO_STRV struct strv pairs = { 0 };
	struct assignment given;
	const struct setup *first;
	const struct field *row;

	if (assignment_parse(&given, text, err))
		return -1;
	if (is_of_target(&given))
		return spell_setting(plan, &given, &pairs, err) ? -1 : note_key(plan, &pairs, err);
	first = find_setup(plan, given.name, err);
	if (!first)
		return -1;
	row = field_find(first->work->params, first->work->param_count, given.key, NULL);
	if (row && row->flags & NAMES_SCRIPT)
		return fail(err, "each run of a script is measured already; load these from one");
	if (multiply_setups(first->load ? &plan->loads : &plan->jobs,
			    first->load ? &plan->load_count : &plan->job_count, first->work, &given,
			    &pairs, err))
		return -1;
	return note_key(plan, &pairs, err);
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
static const char *with_setting(const char *settings, const char *pair)
{
	const char *others = pairs_without(settings, intern_printf("%s=", text_before(pair, "=")));
	AUTO_STRV struct strv all = { 0 };

	strv_split_trimmed(&all, with_pair(others, pair), ",");
	strv_sort(&all);
	return intern_join(&all, ", ");
}

enum target_change {
	TARGET_SET,
	TARGET_VARY,
	TARGET_TAG,
};

/* Replaces each target with one for each value, which is a tag or KEY=VALUE. */
static int multiply_targets(struct plan *plan, enum target_change change, const struct strv *values,
			    struct error *err)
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

		if (change == TARGET_TAG)
			spec.tag = value;
		else
			spec.settings = with_setting(spec.settings, value);
		if (change == TARGET_VARY)
			spec.varied = with_pair(spec.varied, value);
		plan_add_target(plan, spec);
	}
	return 0;
}

static int apply_to_targets(struct plan *plan, const struct strv *texts, enum target_change change,
			    struct error *err)
{
	for (size_t i = 0; i < texts->count; i++) {
		AUTO_STRV struct strv pairs = { 0 };
		struct assignment given;
		int result = assignment_parse(&given, texts->items[i], err);

		if (!result && !is_of_target(&given))
			continue;
		result = result ?: spell_setting(plan, &given, &pairs, err);
		if (!result && change == TARGET_SET && pairs.count != 1)
			result = fail(err, "give one value; --vary takes several");
		if (result || multiply_targets(plan, change, &pairs, err))
			return fail_in_option(err, change == TARGET_SET ? "set" : "vary",
					      texts->items[i]);
	}
	return 0;
}

int params_give_targets(struct plan *plan, const struct request *request, struct error *err)
{
	AUTO_STRV struct strv tags = { 0 };

	for (size_t i = 0; i < request->tags.count; i++)
		strv_split_trimmed(&tags, request->tags.items[i], ",");
	if (request->tags.count &&
	    (check_values(&tags, 0, err) || multiply_targets(plan, TARGET_TAG, &tags, err)))
		return fail_in_option(err, "tag", NULL);
	if (apply_to_targets(plan, &request->settings, TARGET_SET, err))
		return -1;
	return apply_to_targets(plan, &request->varies, TARGET_VARY, err);
}
