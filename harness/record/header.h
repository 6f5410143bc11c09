/*
 * What the results file says of a run before its samples, and the facts that a sample adds of its
 * target. Each struct has a table in header.c; doc/results.md describes the fields.
 */
#pragma once

#include "harness/record/settings.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/memory.h"
#include "harness/sys/topology.h"
#include "lib/fs/placement.h"
#include "lib/workload/metric.h"
#include "lib/workload/workload.h"

#define RESULTS_FORMAT 1
#define BASELINE_LOAD "no_load"

struct kernel {
	const char *label;
	const char *release;
	const char *build;
	const char *engine; /* "host", "uml" or "qemu" */
	int64_t cpus;
	const char *cpu_list;
	const char *accounting;
	const char *compiler;
	struct memory_facts memory;
	const char *heading; /* in a mail that has several tables of one kernel */
	/* Of a guest. */
	const char *acceleration;
	const char *why_emulated;
	const char *image;
	uint32_t copy; /* counts guests with the same image, from 1 */
	uint64_t guest_memory_bytes;
	const char *guest_args; /* what the user added to its command line */
	/* Of a guest that contest built. */
	const char *commit;
	const char *commit_subject;
};

enum target_kind {
	TARGET_UNKNOWN, /* as in a 0.61 log */
	TARGET_DIRECTORY,
	TARGET_IMAGE,
	TARGET_DEVICE,
	TARGET_MEMORY,
};

struct target_spec {
	enum target_kind kind;
	const char *type;
	const char *mount_options; /* the user's */
	const char *mkfs_options; /* the same */
	const char *path; /* the directory, the image's directory or the device; "" for memory */
	uint64_t size_bytes; /* 0 for a directory */
	uint32_t copy; /* counts targets that are alike in all else, from 1 */
	bool other; /* it is --other-dir */
	bool loads_only; /* it is a --load-dir */
	const char *disk; /* --disk, with its keys; in a guest, of the device that stands for it */
	const char *disk_model; /* every parameter of a model */
	const char *tag;
	const char *before; /* the user's command before each sample on it */
	const char *after;
	const char *settings; /* "queue.scheduler=bfq, vm.dirty_ratio=5" */
	const char *varied; /* those of them that --vary gave it */
	const char *identity; /* of a device: see blockdev_identity() */
	bool zoned; /* of a device; not stored */
};

/* What a target turned out to be. */
struct facts {
	bool known; /* false if the sample never reached its target */
	bool in_memory;
	bool sparse;
	bool host_limited; /* the machine is too slow to keep up with its model */
	const char *type;
	const char *mount_options;
	const char *default_options; /* in force too, though the mount table does not show them */
	const char *mkfs;
	const char *mkfs_version;
	struct device_facts block;
	int64_t read_ahead_kb; /* the filesystem's, which need not be its device's */
	/* Of the filesystem's own device. */
	int64_t nr_requests;
	int64_t wbt_lat_usec;
	int64_t rotational;
	const char *write_cache;
	const char *driver;
	/* As --before left them. */
	int64_t dirty_limit_bytes;
	struct dirty_settings vm;
	struct placement placement; /* of the job's files, where fs.age is given */
	struct pairs applied; /* the kernel's settings, priorities and limits that it showed back */
};

struct tree_record {
	int64_t entries;
	int64_t bytes;
};

struct load_part {
	size_t load;
};

/* A job or load with its settings, and those of its traits that reports need. */
struct workload_record {
	const char *name;
	struct pairs params;
	struct tree_record tree;
	const char *varied; /* what --vary gave it: "io_load.rate=5M, io_load.workers=2" */
	const char *as_posted; /* its settings in the words of a mail that was read back */
	/* Of a job. */
	bool works_at_top;
	struct view *views;
	size_t view_count;
	/* Of a load. */
	enum device_use device_use;
	bool job_elsewhere;
	bool has_files;
	bool once;
	uint32_t own_target; /* its --load-dir, or 0 */
	bool bounds_memory;
	bool opaque;
	bool gives_account; /* of the bytes that it moves, which are all its work */
	bool is_baseline; /* besides no_load: see load_is_baseline() */
	struct load_part *parts; /* of a mix, whose params are named LOAD.KEY */
	size_t part_count;
	uint32_t baseline; /* the load that this one is set against */
};

struct plan_record {
	struct workload_record job;
	struct workload_record *more_jobs; /* its variants after the first */
	size_t more_job_count;
	struct workload_record *loads;
	size_t load_count;
	struct target_spec *targets;
	size_t target_count;
	struct settings settings;
	struct strv varied_keys; /* in the order of --vary */
	const char *shard;
	struct strv notes;
	bool names_processes; /* samples list other people's among the threads; not stored */
	bool load_files_in_view; /* of a command that is the job; not stored: see upgrade.c */
};

struct header {
	int64_t format;
	const char *version;
	const char *run; /* a random id, which each sample repeats */
	int64_t part;
	int64_t planned_samples;
	int64_t shards;
	const char *started;
	struct strv command;
	struct strv given;
	const char *plan_file;
	const char *shipped_plan; /* the name of that file, if it is one that contest ships */
	const char *experiment;
	struct pairs experiments; /* the options of each section */
	struct plan_record plan;
	struct machine machine;
	struct kernel *kernels;
	size_t kernel_count;
};

extern const struct schema machine_schema;
extern const struct schema kernel_schema;
extern const struct schema target_schema;
extern const struct schema facts_schema;
extern const struct schema tree_schema;
extern const struct schema job_schema;
extern const struct schema load_schema;
extern const struct schema plan_schema;
extern const struct schema header_schema;

#define AUTO_HEADER __attribute__((cleanup(header_free)))
#define AUTO_PLAN_RECORD __attribute__((cleanup(plan_record_free)))

void header_free(struct header *header);
void plan_record_free(struct plan_record *record);
/* no_load, or its like under the memory budget of another load. */
bool load_is_baseline(const struct workload_record *load);
/* Variant 0 is `job`. */
const struct workload_record *plan_record_job(const struct plan_record *record, size_t variant);
/* Returns the record of a job's or load's variant, or NULL. */
const struct workload_record *plan_record_find(const struct plan_record *record, const char *name,
					       const char *varied);
/* The record for the results file. */
json_t *header_to_json(const struct header *header);
/* `json` may be NULL, for facts that are not known. */
struct facts facts_from_json(const json_t *json);
struct facts facts_copy(const struct facts *facts);
void facts_free(struct facts *facts);
/* Whether the job or a load works there, apart from the row's target, on which the other stays. */
bool target_is_second(const struct target_spec *spec);
const char *target_kind_name(enum target_kind kind);
