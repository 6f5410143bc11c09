#include "harness/record/header.h"

#include "lib/util/text.h"

#define MACHINE(name, type) MEMBER(struct machine, name, type)
static const struct field machine_members[] = {
	{ MACHINE(host, FIELD_TEXT), .identity = IDENTITY_ALWAYS, .privacy = PRIVACY_HOST },
	{ MACHINE(architecture, FIELD_TEXT), .identity = IDENTITY_ALWAYS },
	{ MACHINE(cpu, FIELD_TEXT), .identity = IDENTITY_ALWAYS },
	{ MACHINE(cpus, FIELD_COUNTER), .identity = IDENTITY_ALWAYS },
	{ MACHINE(cores, FIELD_COUNTER) },
	{ MACHINE(packages, FIELD_COUNTER) },
	{ MACHINE(numa_nodes, FIELD_COUNTER) },
	{ MACHINE(memory_bytes, FIELD_COUNTER), ROUGH_BYTES },
	{ MACHINE(virtual, FIELD_FLAG) },
	{ MACHINE(boot, FIELD_TEXT), OMIT_NONE | IGNORED_IN_DIFFS, IDENTITY_ALWAYS },
	{ MACHINE(source, FIELD_TEXT), OMIT_NONE, IDENTITY_ALWAYS, .privacy = PRIVACY_SOURCE },
};
const struct schema machine_schema = SCHEMA_OF(struct machine, machine_members);

#define DIRTY(name) MEMBER(struct dirty_settings, name, FIELD_COUNTER), .identity = IDENTITY_ALWAYS
static const struct field dirty_members[] = {
	{ DIRTY(dirty_ratio) },
	{ DIRTY(dirty_background_ratio) },
	{ DIRTY(dirty_bytes) },
	{ DIRTY(dirty_background_bytes) },
	{ DIRTY(dirty_expire_centisecs) },
	{ DIRTY(dirty_writeback_centisecs) },
};
static const struct schema dirty_schema = SCHEMA_OF(struct dirty_settings, dirty_members);

#define KERNEL(name, type) MEMBER(struct kernel, name, type)
#define MEMORY(name, type) MEMBER_AT(#name, type, offsetof(struct kernel, memory.name))
static const struct field kernel_members[] = {
	{ KERNEL(label, FIELD_TEXT), .identity = IDENTITY_ALWAYS, .privacy = PRIVACY_PUBLIC },
	{ KERNEL(release, FIELD_TEXT), .identity = IDENTITY_ALWAYS, .privacy = PRIVACY_PUBLIC },
	{ KERNEL(build, FIELD_TEXT), .identity = IDENTITY_ALWAYS, .privacy = PRIVACY_MESSAGE },
	{ KERNEL(engine, FIELD_TEXT), .identity = IDENTITY_ALWAYS },
	{ KERNEL(cpus, FIELD_COUNTER), .identity = IDENTITY_ALWAYS },
	{ KERNEL(cpu_list, FIELD_TEXT) },
	{ KERNEL(accounting, FIELD_TEXT) },
	{ KERNEL(compiler, FIELD_TEXT), .identity = IDENTITY_ALWAYS },
	{ MEMORY(memory_bytes, FIELD_COUNTER), ROUGH_BYTES },
	{ MEMORY(memory_limit_bytes, FIELD_COUNTER), ROUGH_BYTES, IDENTITY_ALWAYS },
	{ MEMORY(swap_bytes, FIELD_COUNTER), ROUGH_BYTES },
	{ MEMORY(dirty_limit_bytes, FIELD_COUNTER), ROUGH_BYTES | IGNORED_BY_RESUME },
	{ MEMORY(vm, FIELD_OBJECT), .identity = IDENTITY_ALWAYS, .schema = &dirty_schema },
	{ KERNEL(heading, FIELD_TEXT), OMIT_NONE, IDENTITY_ALWAYS },
	{ KERNEL(acceleration, FIELD_TEXT), OMIT_NONE, IDENTITY_ALWAYS },
	{ KERNEL(why_emulated, FIELD_TEXT), IGNORED_BY_RESUME, .privacy = PRIVACY_MESSAGE },
	{ KERNEL(image, FIELD_TEXT), OMIT_NONE, IDENTITY_ALWAYS, .privacy = PRIVACY_PATH },
	{ KERNEL(copy, FIELD_WHOLE), OMIT_NONE, IDENTITY_ALWAYS },
	{ KERNEL(guest_memory_bytes, FIELD_SIZE), OMIT_NONE, IDENTITY_ALWAYS },
	{ KERNEL(guest_args, FIELD_TEXT), OMIT_NONE, IDENTITY_ALWAYS },
	{ KERNEL(commit, FIELD_TEXT), OMIT_NONE, IDENTITY_ALWAYS },
	{ KERNEL(commit_subject, FIELD_TEXT), OMIT_NONE },
};
const struct schema kernel_schema = SCHEMA_OF(struct kernel, kernel_members);

static const char *const target_kinds[] = { "", "directory", "image", "device", "memory", NULL };

#define TARGET(name, type) MEMBER(struct target_spec, name, type)
static const struct field target_members[] = {
	{ TARGET(kind, FIELD_CHOICE), .identity = IDENTITY_ALWAYS, .choices = target_kinds },
	{ TARGET(type, FIELD_TEXT), .identity = IDENTITY_ALWAYS },
	{ TARGET(mount_options, FIELD_TEXT), WRITE_EMPTY, IDENTITY_ALWAYS,
	  .privacy = PRIVACY_ARGUMENTS },
	{ TARGET(mkfs_options, FIELD_TEXT), WRITE_EMPTY, IDENTITY_ALWAYS,
	  .privacy = PRIVACY_ARGUMENTS },
	{ TARGET(path, FIELD_TEXT), WRITE_EMPTY, IDENTITY_PLACE, .privacy = PRIVACY_PATH },
	{ TARGET(size_bytes, FIELD_SIZE), .identity = IDENTITY_PLACE },
	{ TARGET(copy, FIELD_WHOLE), .identity = IDENTITY_ALWAYS },
	{ TARGET(other, FIELD_FLAG), .identity = IDENTITY_ALWAYS },
	{ TARGET(loads_only, FIELD_FLAG), OMIT_NONE },
	{ TARGET(disk, FIELD_TEXT), OMIT_NONE, IDENTITY_ALWAYS },
	{ TARGET(disk_model, FIELD_TEXT), OMIT_NONE, IDENTITY_ALWAYS },
	{ TARGET(tag, FIELD_TEXT), OMIT_NONE, IDENTITY_VARIANT, .privacy = PRIVACY_PUBLIC },
	{ TARGET(before, FIELD_TEXT), OMIT_NONE, IDENTITY_PLACE, .privacy = PRIVACY_PUBLIC },
	{ TARGET(after, FIELD_TEXT), OMIT_NONE, IDENTITY_PLACE, .privacy = PRIVACY_PUBLIC },
	{ TARGET(settings, FIELD_TEXT), OMIT_NONE, IDENTITY_VARIANT },
	{ TARGET(varied, FIELD_TEXT), OMIT_NONE | IGNORED_BY_COMPARE, .privacy = PRIVACY_SETTINGS },
	{ TARGET(identity, FIELD_TEXT), OMIT_NONE | IGNORED_BY_COMPARE, .privacy = PRIVACY_SERIAL },
};
const struct schema target_schema = SCHEMA_OF(struct target_spec, target_members);

#define DISK(name, type) MEMBER(struct disk_facts, name, type)
static const struct field disk_members[] = {
	/* Disks and loop devices are named by chance at each boot. */
	{ DISK(name, FIELD_TEXT), IGNORED_BY_RESUME, IDENTITY_PLACE },
	{ DISK(model, FIELD_TEXT) },
	{ DISK(scheduler, FIELD_TEXT), .identity = IDENTITY_PLACE },
	{ DISK(rotational, FIELD_COUNTER) },
	{ DISK(write_cache, FIELD_TEXT), .identity = IDENTITY_PLACE },
};
static const struct schema disk_schema = SCHEMA_OF(struct disk_facts, disk_members);

#define PLACEMENT(name) MEMBER(struct placement, name, FIELD_COUNTER)
static const struct field placement_members[] = {
	{ PLACEMENT(files) },	   { PLACEMENT(extents) },
	{ PLACEMENT(blocks) },	   { PLACEMENT(following_blocks) },
	{ PLACEMENT(free_bytes) }, { PLACEMENT(free_extents) },
};
static const struct schema placement_schema = SCHEMA_OF(struct placement, placement_members);

#define FACT(name, type) MEMBER(struct facts, name, type)
#define BLOCK(name, type) MEMBER_AT(#name, type, offsetof(struct facts, block.name))
static const struct field facts_members[] = {
	{ FACT(type, FIELD_TEXT) },
	{ FACT(mount_options, FIELD_TEXT), .privacy = PRIVACY_MOUNT_OPTIONS },
	{ FACT(default_options, FIELD_TEXT), OMIT_NONE | MAY_BE_UNKNOWN,
	  .privacy = PRIVACY_MOUNT_OPTIONS },
	{ FACT(mkfs, FIELD_TEXT), IGNORED_IN_DIFFS,
	  .privacy = PRIVACY_ARGUMENTS }, /* it ends with the device */
	{ FACT(mkfs_version, FIELD_TEXT), OMIT_NONE | MAY_BE_UNKNOWN },
	{ FACT(in_memory, FIELD_FLAG) },
	{ FACT(sparse, FIELD_FLAG) },
	{ BLOCK(device, FIELD_TEXT), IGNORED_IN_DIFFS },
	{ BLOCK(scheduler, FIELD_TEXT), .identity = IDENTITY_PLACE },
	{ BLOCK(disks, FIELD_LIST), .identity = IDENTITY_PLACE, .schema = &disk_schema,
	  .count_offset = offsetof(struct facts, block.disk_count) },
	{ BLOCK(host_cached, FIELD_FLAG), .identity = IDENTITY_PLACE },
	{ BLOCK(backing, FIELD_TEXT), OMIT_NONE | MAY_BE_UNKNOWN },
	{ FACT(read_ahead_kb, FIELD_COUNTER), OMIT_NONE | MAY_BE_UNKNOWN, IDENTITY_PLACE },
	{ FACT(nr_requests, FIELD_COUNTER), OMIT_NONE | MAY_BE_UNKNOWN, IDENTITY_PLACE },
	{ FACT(wbt_lat_usec, FIELD_COUNTER), OMIT_NONE | MAY_BE_UNKNOWN, IDENTITY_PLACE },
	{ FACT(rotational, FIELD_COUNTER), OMIT_NONE | MAY_BE_UNKNOWN },
	{ FACT(write_cache, FIELD_TEXT), OMIT_NONE | MAY_BE_UNKNOWN, IDENTITY_PLACE },
	{ FACT(host_limited, FIELD_FLAG), IGNORED_BY_RESUME },
	{ FACT(driver, FIELD_TEXT) },
	{ FACT(dirty_limit_bytes, FIELD_COUNTER), OMIT_NONE | IGNORED_IN_DIFFS },
	{ FACT(vm, FIELD_OBJECT), OMIT_NONE | MAY_BE_UNKNOWN, .schema = &dirty_schema },
	{ FACT(placement, FIELD_OBJECT), OMIT_NONE | IGNORED_IN_DIFFS,
	  .schema = &placement_schema },
	{ FACT(applied, FIELD_PAIRS), OMIT_NONE | IGNORED_IN_DIFFS },
};
const struct schema facts_schema = SCHEMA_OF(struct facts, facts_members);

static const struct field tree_members[] = {
	{ MEMBER(struct tree_record, entries, FIELD_COUNTER) },
	{ MEMBER(struct tree_record, bytes, FIELD_COUNTER) },
};
const struct schema tree_schema = SCHEMA_OF(struct tree_record, tree_members);

#define WORKLOAD(name, type) MEMBER(struct workload_record, name, type)
static const struct field job_members[] = {
	{ WORKLOAD(name, FIELD_TEXT) },
	{ WORKLOAD(params, FIELD_PAIRS), .privacy = PRIVACY_PARAMETERS },
	{ WORKLOAD(tree, FIELD_OBJECT), OMIT_NONE, .schema = &tree_schema },
	{ WORKLOAD(varied, FIELD_TEXT), OMIT_NONE, .privacy = PRIVACY_SETTINGS },
	{ WORKLOAD(as_posted, FIELD_TEXT), OMIT_NONE, .privacy = PRIVACY_MESSAGE },
	{ WORKLOAD(works_at_top, FIELD_FLAG) },
	{ MEMBER_LIST_OF(struct workload_record, views, view_count, view_schema),
	  .flags = OMIT_NONE },
};
const struct schema job_schema = SCHEMA_OF(struct workload_record, job_members);

static const char *const device_uses[] = {
	[DEVICE_UNCHECKED] = "",
	[DEVICE_READ] = "read",
	[DEVICE_WRITTEN] = "written",
	NULL,
};

static const struct field part_members[] = { { MEMBER(struct load_part, load, FIELD_INDEX) } };
static const struct schema part_schema = SCHEMA_OF(struct load_part, part_members);

static const struct field load_members[] = {
	{ WORKLOAD(name, FIELD_TEXT) },
	{ WORKLOAD(params, FIELD_PAIRS), .privacy = PRIVACY_PARAMETERS },
	{ WORKLOAD(tree, FIELD_OBJECT), OMIT_NONE, .schema = &tree_schema },
	{ WORKLOAD(varied, FIELD_TEXT), OMIT_NONE, .privacy = PRIVACY_SETTINGS },
	{ WORKLOAD(as_posted, FIELD_TEXT), OMIT_NONE, .privacy = PRIVACY_MESSAGE },
	{ WORKLOAD(device_use, FIELD_CHOICE), .choices = device_uses },
	{ WORKLOAD(job_elsewhere, FIELD_FLAG) },
	{ WORKLOAD(has_files, FIELD_FLAG) },
	{ WORKLOAD(once, FIELD_FLAG), OMIT_NONE },
	{ WORKLOAD(own_target, FIELD_WHOLE), OMIT_NONE },
	{ WORKLOAD(bounds_memory, FIELD_FLAG) },
	{ WORKLOAD(opaque, FIELD_FLAG) },
	{ WORKLOAD(gives_account, FIELD_FLAG) },
	{ MEMBER_LIST_OF(struct workload_record, parts, part_count, part_schema),
	  .flags = OMIT_NONE },
	{ WORKLOAD(is_baseline, FIELD_FLAG), OMIT_NONE },
	{ WORKLOAD(baseline, FIELD_WHOLE), OMIT_NONE },
};
const struct schema load_schema = SCHEMA_OF(struct workload_record, load_members);

static const struct field plan_members[] = {
	{ MEMBER(struct plan_record, job, FIELD_OBJECT), .schema = &job_schema },
	{ MEMBER_LIST_OF(struct plan_record, more_jobs, more_job_count, job_schema),
	  .flags = OMIT_NONE },
	{ MEMBER_LIST_OF(struct plan_record, loads, load_count, load_schema) },
	{ MEMBER_LIST_OF(struct plan_record, targets, target_count, target_schema) },
	{ MEMBER(struct plan_record, settings, FIELD_OBJECT), INLINED, .schema = &settings_schema },
	{ MEMBER(struct plan_record, varied_keys, FIELD_TEXTS), OMIT_NONE },
	{ MEMBER(struct plan_record, shard, FIELD_TEXT), OMIT_NONE },
	{ MEMBER(struct plan_record, notes, FIELD_TEXTS), IGNORED_BY_RESUME,
	  .privacy = PRIVACY_MESSAGE },
};
const struct schema plan_schema = SCHEMA_OF(struct plan_record, plan_members);

#define HEADER(name, type) MEMBER(struct header, name, type)
static const struct field header_members[] = {
	{ HEADER(format, FIELD_COUNTER) },
	{ HEADER(version, FIELD_TEXT) },
	{ HEADER(run, FIELD_TEXT) },
	{ HEADER(part, FIELD_COUNTER), OMIT_NONE },
	{ HEADER(planned_samples, FIELD_COUNTER), OMIT_NONE },
	{ HEADER(shards, FIELD_COUNTER), OMIT_NONE },
	{ HEADER(started, FIELD_TEXT) },
	{ HEADER(command, FIELD_TEXTS) },
	{ HEADER(given, FIELD_TEXTS), OMIT_NONE },
	{ HEADER(plan_file, FIELD_TEXT) },
	{ HEADER(shipped_plan, FIELD_TEXT), OMIT_NONE },
	{ HEADER(experiment, FIELD_TEXT), OMIT_NONE },
	{ HEADER(experiments, FIELD_PAIRS), OMIT_NONE },
	{ HEADER(plan, FIELD_OBJECT), .schema = &plan_schema },
	{ HEADER(machine, FIELD_OBJECT), .schema = &machine_schema },
	{ MEMBER_LIST_OF(struct header, kernels, kernel_count, kernel_schema) },
};
const struct schema header_schema = SCHEMA_OF(struct header, header_members);

void header_free(struct header *header)
{
	schema_free(&header_schema, header);
}

void plan_record_free(struct plan_record *record)
{
	schema_free(&plan_schema, record);
}

bool load_is_baseline(const struct workload_record *load)
{
	return load->is_baseline || text_is(load->name, BASELINE_LOAD);
}

const struct workload_record *plan_record_job(const struct plan_record *record, size_t variant)
{
	return variant ? &record->more_jobs[variant - 1] : &record->job;
}

const struct workload_record *plan_record_find(const struct plan_record *record, const char *name,
					       const char *varied)
{
	const size_t jobs = 1 + record->more_job_count;

	for (size_t i = 0; i < jobs + record->load_count; i++) {
		const struct workload_record *workload =
			i < jobs ? plan_record_job(record, i) : &record->loads[i - jobs];

		if (text_is(workload->name, name) && text_is(workload->varied, varied))
			return workload;
	}
	return NULL;
}

json_t *header_to_json(const struct header *header)
{
	json_t *record = must(json_object());

	put_text(record, "record", "header");
	return schema_write(&header_schema, header, record);
}

struct facts facts_from_json(const json_t *json)
{
	struct facts facts;

	schema_read(&facts_schema, json, &facts);
	facts.known = json_is_object(json);
	return facts;
}

struct facts facts_copy(const struct facts *facts)
{
	json_auto_t *json = facts->known ? schema_write(&facts_schema, facts, NULL) : NULL;

	return facts_from_json(json);
}

void facts_free(struct facts *facts)
{
	schema_free(&facts_schema, facts);
	*facts = facts_from_json(NULL);
}

bool target_is_second(const struct target_spec *spec)
{
	return spec->other || spec->loads_only;
}

const char *target_kind_name(enum target_kind kind)
{
	return target_kinds[kind];
}
