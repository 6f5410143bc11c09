#include "harness/plan/record.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "lib/fs/file.h"
#include "lib/util/digest.h"
#include "lib/util/random.h"
#include "lib/util/text.h"

#define LONGEST_PLAN_TEXT 16384

/* The names of a mix's parameters have the prefix of their load. */
static void add_params(const struct setup *setup, const char *prefix, struct pairs *params)
{
	for (size_t i = 0; i < setup->work->param_count; i++) {
		const struct field *param = &setup->work->params[i];

		if (param_is_recorded(param, &setup->values[i]))
			pairs_add(params, intern_printf("%s%s", prefix, param->name),
				  setup->values[i].text);
	}
	for (size_t i = 0; i < CONTROLS; i++)
		if (setup->controls[i].text)
			pairs_add(params, intern_printf("%s%s", prefix, control_params[i].name),
				  setup->controls[i].text);
}

static struct workload_record workload_record_of(const struct setup *setup)
{
	struct workload_record record = { .name = setup->work->name,
					  .tree = { UNKNOWN, UNKNOWN },
					  .varied = setup->varied,
					  .as_posted = "" };

	add_params(setup, "", &record.params);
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

static struct workload_record load_record_of(const struct plan *plan, const struct setup *setup)
{
	struct workload_record record = workload_record_of(setup);

	record.device_use = setup->load->device_use;
	record.job_elsewhere = setup->job_target;
	record.has_files = setup_space_need(plan, setup).files;
	record.once = setup->once;
	record.own_target = (uint32_t)setup->own_target;
	record.bounds_memory = setup->load->needs_memory_bound;
	record.is_baseline = setup->load == &budget_baseline;
	record.baseline = (uint32_t)setup->baseline;
	record.opaque = setup->load->opaque;
	record.gives_account = setup->load->gives_account;
	for (size_t i = 0; i < setup->part_count; i++) {
		const struct setup *part = &plan->loads[setup->parts[i]];

		add_params(part, intern_printf("%s.", part->work->name), &record.params);
		record.has_files |= setup_space_need(plan, part).files != 0;
		ARRAY_PUSH(record.parts, record.part_count)->load = setup->parts[i];
	}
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
		record.shard = intern_printf("%u/%u", plan->shard.index, plan->shard.count);
	strv_extend(&record.varied_keys, &plan->varied_keys);
	strv_extend(&record.notes, &plan->notes);
	return record;
}

struct pairs plans_experiments(const struct plans *plans)
{
	struct pairs experiments = { 0 };

	for (const struct plan *plan = plans->items; plan < plans->items + plans->count; plan++) {
		AUTO_STRV struct strv words = { 0 };

		if (!plan->experiment || plan->variant)
			continue;
		/* This leaves out "contest run", and the options that --resume may change. */
		for (size_t k = 2; k < plan->command.count; k++) {
			if (text_is(plan->command.items[k], "--max-time"))
				k++;
			else if (!text_is(plan->command.items[k], "--wipe"))
				strv_add(&words, plan->command.items[k]);
		}
		pairs_add(&experiments, text_intern_taken(text_utf8(plan->experiment)),
			  text_intern_taken(strv_join_words(&words)));
	}
	return experiments;
}

static const char *hex_text(uint64_t number)
{
	return intern_printf("%016" PRIx64, number);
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
