#include "harness/plan/record.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "kernels/jobs.h"
#include "lib/fs/file.h"
#include "lib/util/digest.h"
#include "lib/util/random.h"
#include "lib/util/text.h"
#include "loads/loads.h"

#define LONGEST_PLAN_TEXT 16384

static struct workload_record workload_record_of(const struct setup *setup)
{
	struct workload_record record = { .name = setup->work->name,
					  .tree = { UNKNOWN, UNKNOWN },
					  .varied = setup->varied,
					  .as_posted = "" };

	for (size_t i = 0; i < setup->work->param_count; i++) {
		const struct member *param = &setup->work->params[i];

		if (param_is_recorded(param, &setup->values[i]))
			pairs_add(&record.params, param->name, setup->values[i].text);
	}
	for (size_t i = 0; i < CONTROLS; i++)
		if (setup->controls[i].text)
			pairs_add(&record.params, control_params[i].name, setup->controls[i].text);
	if (setup->tree.kind != SOURCE_NONE)
		record.tree = (struct tree_record){ (int64_t)setup->tree.tree_size.entries,
						    (int64_t)setup->tree.tree_size.bytes };
	return record;
}

static struct workload_record job_record_of(const struct plan *plan, const struct setup *setup)
{
	struct workload_record record = workload_record_of(setup);
	struct views views = { 0 };

	record.works_at_top = plan->job->works_at_top;
	if (plan->job->views)
		plan->job->views(setup->values, &views);
	record.views = views.items;
	record.view_count = views.count;
	return record;
}

static void add_part(const struct plan *plan, size_t index, struct workload_record *mix)
{
	const struct setup *setup = &plan->loads[index].setup;
	struct workload_record part = workload_record_of(setup);

	for (size_t i = 0; i < part.params.names.count; i++) {
		AUTO_FREE char *name = xprintf("%s.%s", part.name, part.params.names.items[i]);

		pairs_add(&mix->params, name, part.params.texts.items[i]);
	}
	mix->has_files |= setup_space_need(plan, setup).files != 0;
	ARRAY_PUSH(mix->parts, mix->part_count)->load = index;
	pairs_free(&part.params);
}

static struct workload_record load_record_of(const struct plan *plan,
					     const struct plan_load *chosen)
{
	struct workload_record record = workload_record_of(&chosen->setup);

	record.device_use = chosen->load->device_use;
	record.job_elsewhere = chosen->load->job_elsewhere && !chosen->own_target;
	record.has_files = setup_space_need(plan, &chosen->setup).files;
	record.once = chosen->once;
	record.own_target = (uint32_t)chosen->own_target;
	record.bounds_memory = chosen->load->needs_memory_bound;
	record.is_baseline = chosen->load == &budget_baseline;
	record.baseline = (uint32_t)chosen->baseline;
	record.opaque = chosen->load->opaque;
	record.gives_account = chosen->load->gives_account;
	for (size_t i = 0; i < chosen->part_count; i++)
		add_part(plan, chosen->parts[i], &record);
	return record;
}

struct plan_record plan_record_of(const struct plan *plan)
{
	struct plan_record record = {
		.job = job_record_of(plan, plan->jobs),
		.settings = plan->settings,
		.shard = "",
	};

	for (size_t i = 1; i < plan->job_count; i++)
		*ARRAY_PUSH(record.more_jobs, record.more_job_count) =
			job_record_of(plan, &plan->jobs[i]);
	for (size_t i = 0; i < plan->load_count; i++)
		*ARRAY_PUSH(record.loads, record.load_count) =
			load_record_of(plan, &plan->loads[i]);
	for (size_t i = 0; i < plan->target_count; i++)
		*ARRAY_PUSH(record.targets, record.target_count) = plan->targets[i];
	if (plan->shard.count)
		record.shard =
			text_intern_taken(xprintf("%u/%u", plan->shard.index, plan->shard.count));
	strv_extend(&record.varied_keys, &plan->varied_keys);
	strv_extend(&record.notes, &plan->notes);
	return record;
}

struct pairs plans_experiments(const struct plans *plans)
{
	struct pairs experiments = { 0 };

	for (const struct plan *plan = plans->items; plan < plans->items + plans->count; plan++) {
		AUTO_STRV struct strv words = { 0 };
		AUTO_FREE char *name = NULL;
		AUTO_FREE char *line = NULL;

		if (!plan->experiment || plan->variant)
			continue;
		/* Without "contest run", and what may differ from one sitting to the next. */
		for (size_t k = 2; k < plan->command.count; k++) {
			if (text_is(plan->command.items[k], "--max-time"))
				k++;
			else if (!text_is(plan->command.items[k], "--wipe"))
				strv_add(&words, plan->command.items[k]);
		}
		name = text_utf8(plan->experiment);
		line = strv_join_words(&words);
		pairs_add(&experiments, name, line);
	}
	return experiments;
}

static const char *hex_text(uint64_t number)
{
	return text_intern_taken(xprintf("%016" PRIx64, number));
}

/* Cluster nodes may agree in name and hardware, but no two have one boot. */
static const char *boot_text(void)
{
	AUTO_FREE char *boot = file_text("/proc/sys/kernel/random/boot_id");

	return hex_text(boot ? digest_bytes(DIGEST_START, boot, strlen(boot)) :
			       seed_unpredictable());
}

struct header plans_header(const struct plans *plans, size_t part, const struct strv *given)
{
	const struct plan *plan = &plans->items[part];
	const bool text_fits = plan->text && strlen(plan->text) <= LONGEST_PLAN_TEXT;
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	struct header header = {
		.format = RESULTS_FORMAT,
		.version = CONTEST_VERSION,
		.run = hex_text(seed_unpredictable()),
		.part = (int64_t)part,
		.planned_samples = (int64_t)plan_sample_count(plan),
		.shards = plan->shard.count ? (int64_t)plan->shard.used : UNKNOWN,
		.started = text_intern_taken(g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ")),
		.plan_file = text_intern(text_fits ? plan->text : NULL),
		.shipped_plan = text_intern(plan->shipped_name),
		.experiment = text_intern(plan->experiment),
		.experiments = plans_experiments(plans),
		.plan = plan_record_of(plan),
		.machine = machine_describe(),
	};

	strv_extend(&header.command, plan->command.count ? &plan->command : given);
	if (plan->command.count)
		strv_extend(&header.given, given);
	if (plan->shard.count)
		header.machine.boot = boot_text();
	return header;
}

/* A guest gets the plan's record, and with it what only this machine and this sitting know. */
struct handover {
	struct plan_record plan;
	const char *label;
	struct plan_cell *cells;
	size_t cell_count;
	struct source *sources; /* one for each setup */
	size_t source_count;
};

#define INDEX(name) MEMBER(struct plan_cell, name, MEMBER_INDEX)
static const struct member cell_members[] = {
	{ INDEX(load) },       { INDEX(target) }, { INDEX(job_target) },
	{ INDEX(row_target) }, { INDEX(job) },
};
static const struct schema cell_schema = SCHEMA_OF(struct plan_cell, cell_members);

static const struct member source_members[] = {
	{ MEMBER(struct source, kind, MEMBER_WHOLE) },
	{ MEMBER(struct source, path, MEMBER_TEXT) },
	{ MEMBER(struct source, tree_size.entries, MEMBER_SIZE) },
	{ MEMBER(struct source, tree_size.bytes, MEMBER_SIZE) },
	{ MEMBER(struct source, tree_size.disk_bytes, MEMBER_SIZE) },
};
static const struct schema source_schema = SCHEMA_OF(struct source, source_members);

static const struct member handover_members[] = {
	{ MEMBER(struct handover, plan, MEMBER_OBJECT), .schema = &plan_schema },
	{ MEMBER(struct handover, label, MEMBER_TEXT) },
	{ MEMBER_LIST_OF(struct handover, cells, cell_count, cell_schema) },
	{ MEMBER_LIST_OF(struct handover, sources, source_count, source_schema) },
};
static const struct schema handover_schema = SCHEMA_OF(struct handover, handover_members);

static void handover_free(struct handover *handover)
{
	schema_free(&handover_schema, handover);
}

#define AUTO_HANDOVER __attribute__((cleanup(handover_free)))

json_t *handover_write(const struct plan *plan, size_t guest, const struct strv *devices)
{
	AUTO_HANDOVER struct handover handover = { plan_record_of(plan),
						   .label = plan->guests[guest].label };

	for (size_t i = 0; i < plan->cell_count; i++)
		*ARRAY_PUSH(handover.cells, handover.cell_count) = plan->cells[i];
	for (size_t i = 0; i < plan_setup_count(plan); i++)
		*ARRAY_PUSH(handover.sources, handover.source_count) = plan_setup(plan, i)->tree;
	/* Image or device, a guest sees a disk. */
	for (size_t i = 0; i < plan->target_count; i++) {
		if (plan_disk_of(plan, i) == SIZE_MAX)
			continue;
		handover.plan.targets[i].kind = TARGET_DEVICE;
		handover.plan.targets[i].path = devices->items[plan_disk_of(plan, i)];
	}
	return schema_write(&handover_schema, &handover, NULL);
}

static int read_setup(struct setup *setup, const struct workload *work,
		      const struct workload_record *record, const struct source *tree,
		      struct error *err)
{
	setup->work = work;
	setup->varied = record->varied;
	setup->tree = *tree;
	setup->tree.path = *tree->path ? tree->path : NULL;
	for (size_t i = 0; i < work->param_count; i++) {
		const struct member *param = &work->params[i];
		const char *text = pairs_get(&record->params, param->name);

		if (param_restore(param, text, &setup->values[i], err))
			return fail_within(err, "%s.%s", work->name, param->name);
	}
	for (size_t i = 0; i < CONTROLS; i++) {
		const char *text = pairs_get(&record->params, control_params[i].name);

		if (*text && param_restore(&control_params[i], text, &setup->controls[i], err))
			return fail_within(err, "%s.%s", work->name, control_params[i].name);
	}
	return work->check ? work->check(setup->values, err) : 0;
}

static int restore_load(struct plan *plan, const struct workload_record *record,
			const struct source *tree, struct error *err)
{
	const struct load *load = record->is_baseline ? &budget_baseline : load_find(record->name);
	size_t parts[MOST_LOADS_AT_ONCE] = { 0 };
	struct plan_load *chosen;

	for (size_t i = 0; i < record->part_count; i++)
		parts[i] = record->parts[i].load;
	if (record->part_count)
		plan_add_mix(plan, parts, record->part_count);
	else if (load)
		ARRAY_PUSH(plan->loads, plan->load_count)->load = load;
	else
		return fail(err, "the plan names an unknown load");
	chosen = &plan->loads[plan->load_count - 1];
	chosen->baseline = record->baseline;
	chosen->once = record->once;
	chosen->own_target = record->own_target;
	return record->part_count ? 0 : read_setup(&chosen->setup, &load->work, record, tree, err);
}

int handover_read(struct plan *plan, const json_t *message, struct error *err)
{
	AUTO_HANDOVER struct handover handover;
	const struct plan_record *record = &handover.plan;

	schema_read(&handover_schema, message, &handover);
	*plan = (struct plan){
		.job = job_find(record->job.name),
		.settings = record->settings,
		.label = *handover.label ? handover.label : NULL,
		.in_guest = true,
	};
	for (size_t i = 0; i < record->target_count; i++)
		*ARRAY_PUSH(plan->targets, plan->target_count) = record->targets[i];
	for (size_t i = 0; i < handover.cell_count; i++)
		*ARRAY_PUSH(plan->cells, plan->cell_count) = handover.cells[i];
	if (!plan->job)
		return fail(err, "the plan names an unknown job");
	strv_extend(&plan->varied_keys, &record->varied_keys);
	for (size_t i = 0; i <= record->more_job_count; i++)
		if (read_setup(ARRAY_PUSH(plan->jobs, plan->job_count), &plan->job->work,
			       plan_record_job(record, i), &handover.sources[i], err))
			return -1;
	for (size_t i = 0; i < record->load_count; i++)
		if (restore_load(plan, &record->loads[i], &handover.sources[plan->job_count + i],
				 err))
			return -1;
	return 0;
}
