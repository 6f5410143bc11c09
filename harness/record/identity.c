#include "harness/record/identity.h"

#include <string.h>

#include "lib/util/text.h"

/* The memory that a kernel reports varies a little from boot to boot. */
#define MEMORY_STEP_BYTES (INT64_C(256) << 20)

static const struct workload_record *job_of(const struct conditions *conditions)
{
	return conditions->job ? conditions->job : &conditions->plan->job;
}

const char *varied_value(const char *varied, const char *key)
{
	AUTO_PAIRS struct pairs pairs = pairs_parse(varied);

	return text_intern(pairs_get(&pairs, key));
}

const char *conditions_varied(const struct conditions *conditions)
{
	const struct strv *keys = &conditions->plan->varied_keys;
	AUTO_FREE char *all = xprintf("%s, %s, %s", job_of(conditions)->varied,
				      conditions->load ? conditions->load->varied : "",
				      conditions->target->varied);
	AUTO_PAIRS struct pairs ordered = { 0 };

	for (size_t i = 0; i < keys->count; i++)
		pairs_add(&ordered, keys->items[i], varied_value(all, keys->items[i]));
	return text_intern_taken(pairs_join(&ordered));
}

char *target_fixed_settings(const struct target_spec *target)
{
	AUTO_PAIRS struct pairs settings = pairs_parse(target->settings);

	for (size_t i = 0; i < settings.names.count; i++)
		if (*varied_value(target->varied, settings.names.items[i]))
			*settings.texts.items[i] = '\0';
	return pairs_join(&settings);
}

const struct target_spec *conditions_job_target(const struct conditions *conditions)
{
	for (size_t i = 0; conditions->load->job_elsewhere && i < conditions->plan->target_count;
	     i++)
		if (conditions->plan->targets[i].other)
			return &conditions->plan->targets[i];
	return NULL;
}

const struct target_spec *conditions_load_target(const struct conditions *conditions)
{
	const size_t index = conditions->load->own_target;

	return index && index < conditions->plan->target_count ? &conditions->plan->targets[index] :
								 NULL;
}

const char *conditions_mounted_options(const struct conditions *conditions)
{
	return conditions->facts && conditions->target->kind == TARGET_DIRECTORY ?
		       conditions->facts->mount_options :
		       "";
}

/* A baseline has no load to set, and a directory is never made anew. */
static bool bears_on(const struct field *setting, const struct conditions *conditions)
{
	if (setting->scope == SCOPE_LOAD)
		return !load_is_baseline(conditions->load);
	return setting->offset != offsetof(struct settings, remake) ||
	       conditions->target->kind != TARGET_DIRECTORY;
}

static void add_settings(const struct conditions *conditions, enum scope scope, enum identity least,
			 struct strv *key)
{
	for (size_t i = 0; i < settings_schema.count; i++) {
		const struct field *setting = &settings_schema.members[i];

		if (setting->scope == scope && setting->identity >= least &&
		    bears_on(setting, conditions))
			field_add_key(setting, &conditions->plan->settings, key);
	}
}

static bool is_tree_path(const struct workload_record *workload, size_t param)
{
	return workload->tree.bytes != UNKNOWN && *workload->params.texts.items[param] == '/' &&
	       text_names_any(workload->params.names.items[param], "tree source");
}

static void add_workload(const struct workload_record *workload, enum identity least,
			 struct strv *key)
{
	const struct pairs *params = &workload->params;
	const size_t first = key->count + 2;

	strv_add(key, workload->name);
	strv_add(key, workload->as_posted ? workload->as_posted : "");
	for (size_t i = 0; i < params->names.count; i++)
		strv_addf(key, "%s=%s", params->names.items[i],
			  least > IDENTITY_PLACE && is_tree_path(workload, i) ?
				  "/" :
				  params->texts.items[i]);
	/* Tools that rewrite JSON may sort its keys. */
	strv_sort(&(struct strv){ &key->items[first], params->names.count });
}

/* Beside the row's own target, only their places count for a comparison. */
static void add_other_target(const struct target_spec *target, enum identity least,
			     struct strv *key)
{
	if (least > IDENTITY_PLACE)
		strv_add(key, target ? "elsewhere" : "");
	else
		schema_add_key(&target_schema, target, least, key);
}

static void add_target(const struct conditions *conditions, enum identity least, struct strv *key)
{
	schema_add_key(&target_schema, conditions->target, least, key);
	add_settings(conditions, SCOPE_TARGET, least, key);
	if (least > IDENTITY_PLACE)
		return;
	schema_add_key(&facts_schema, conditions->facts, least, key);
	strv_add(key, conditions_mounted_options(conditions));
	strv_add(key, conditions->version ? conditions->version : "");
}

char *conditions_key(const struct conditions *conditions, uint32_t parts, enum identity least)
{
	const struct kernel *kernel = conditions->kernel;
	AUTO_STRV struct strv key = { 0 };

	if (parts & PART_JOB) {
		add_workload(job_of(conditions), least, &key);
		add_settings(conditions, SCOPE_JOB, least, &key);
	}
	if (parts & PART_LOAD) {
		add_workload(conditions->load, least, &key);
		add_settings(conditions, SCOPE_LOAD, least, &key);
		add_other_target(conditions_load_target(conditions), least, &key);
		add_other_target(conditions_job_target(conditions), least, &key);
	}
	if (parts & PART_MACHINE)
		schema_add_key(&machine_schema, conditions->machine, least, &key);
	if (parts & PART_KERNEL) {
		schema_add_key(&kernel_schema, kernel, least, &key);
		if (!kernel->guest_memory_bytes)
			strv_addf(&key, "%jd",
				  (intmax_t)(kernel->memory.memory_bytes / MEMORY_STEP_BYTES));
	}
	if (parts & PART_TARGET)
		add_target(conditions, least, &key);
	return strv_join_words(&key);
}

/* A tree is known by its path, or where that differs by its size. */
static bool trees_agree(const struct workload_record *a, const struct workload_record *b)
{
	for (size_t i = 0; i < a->params.names.count; i++)
		if (is_tree_path(a, i) && !text_is(a->params.texts.items[i],
						   pairs_get(&b->params, a->params.names.items[i])))
			return a->tree.entries == b->tree.entries && a->tree.bytes == b->tree.bytes;
	return true;
}

bool conditions_match(const struct conditions *a, const struct conditions *b, enum identity least)
{
	const uint32_t parts = PART_JOB | PART_LOAD | PART_TARGET;
	AUTO_FREE char *first = NULL;
	AUTO_FREE char *second = NULL;

	if (!text_is(a->load->name, b->load->name) || !text_is(a->target->type, b->target->type))
		return false;
	first = conditions_key(a, parts, least);
	second = conditions_key(b, parts, least);
	return text_is(first, second) && trees_agree(job_of(a), job_of(b)) &&
	       trees_agree(a->load, b->load);
}

/* A shallow copy, but for its parameters, which are those that the other has too. */
static struct workload_record shared_part(const struct workload_record *workload,
					  const struct workload_record *other, bool all)
{
	struct workload_record part = *workload;

	part.params = (struct pairs){ 0 };
	for (size_t i = 0; i < workload->params.names.count; i++)
		if (all || strv_has(&other->params.names, workload->params.names.items[i]))
			pairs_add(&part.params, workload->params.names.items[i],
				  workload->params.texts.items[i]);
	return part;
}

bool conditions_match_across_versions(const struct conditions *a, const struct conditions *b,
				      enum identity least)
{
	const bool same_version = text_is(a->version, b->version);
	struct conditions sides[] = { *a, *b };
	struct plan_record plans[] = { *a->plan, *b->plan };
	struct facts facts[] = { *a->facts, *b->facts };
	struct workload_record jobs[2];
	struct workload_record loads[2];
	bool match;

	for (size_t i = 0; i < 2; i++) {
		const struct conditions *other = i ? a : b;

		loads[i] = shared_part(sides[i].load, other->load, same_version);
		jobs[i] = shared_part(job_of(&sides[i]), job_of(other), same_version);
		plans[i].settings.remake = false;
		facts[i].read_ahead_kb = facts[i].nr_requests = facts[i].wbt_lat_usec = UNKNOWN;
		sides[i].facts = &facts[i];
		sides[i].plan = &plans[i];
		sides[i].job = &jobs[i];
		sides[i].load = &loads[i];
		sides[i].version = NULL;
	}
	match = conditions_match(&sides[0], &sides[1], least);
	for (size_t i = 0; i < 2; i++) {
		pairs_free(&loads[i].params);
		pairs_free(&jobs[i].params);
	}
	return match;
}

static void diff_strict_members(const struct schema *schema, const void *before, const void *after,
				struct strv *lines)
{
	for (const struct field *member = schema->members; member < schema->members + schema->count;
	     member++) {
		AUTO_FREE char *old_text = field_text(member, before);
		AUTO_FREE char *new_text = field_text(member, after);

		if (member->identity == IDENTITY_ALWAYS)
			text_diff("", member->name ?: member->key, old_text, new_text, lines);
	}
}

void conditions_diff(const struct conditions *before, const struct conditions *after,
		     struct strv *lines)
{
	const struct workload_record *job = job_of(before);

	text_diff("", "job", job->name, job_of(after)->name, lines);
	if (text_is(job->name, job_of(after)->name))
		pairs_diff(job->name, &job->params, &job_of(after)->params, lines);
	pairs_diff(before->load->name, &before->load->params, &after->load->params, lines);
	diff_strict_members(&settings_schema, &before->plan->settings, &after->plan->settings,
			    lines);
	diff_strict_members(&target_schema, before->target, after->target, lines);
	text_diff("", "load-dir", conditions_load_target(before) ? "given" : "",
		  conditions_load_target(after) ? "given" : "", lines);
}
