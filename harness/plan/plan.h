/*
 * A run, checked and worked out in full before anything is touched: see planner.h. Only the runner
 * changes it afterwards: it sets the staged trees, adds notes, and may fall back to real time.
 */
#pragma once

#include "harness/plan/guest_kernel.h"
#include "harness/record/load_part.h"
#include "harness/target/target.h"
#include "lib/workload/workload.h"

#define MOST_TARGETS 256

/* What any job or load takes beside its own parameters. */
enum control {
	CONTROL_NICE,
	CONTROL_IONICE,
	CONTROL_IO_MAX,
	CONTROL_IO_WEIGHT,
	CONTROL_IO_LATENCY,
	CONTROL_WORKERS,
	CONTROL_RATE,
	CONTROLS,
};

extern const struct field control_params[CONTROLS];

/* A job or load with its settings. It may be copied, since the plan owns all that it points to. */
struct setup {
	const struct workload *work;
	const struct load *load; /* NULL for the job; of a mix, with the traits of all its parts */
	struct param_value values[MAX_PARAMS];
	struct param_value controls[CONTROLS]; /* without a text unless it was set */
	const char *varied; /* what --vary gave it, interned; "" for nothing */
	struct source tree;

	/* The rest is of a load. It and the job work on the row's target, unless these are set. */
	size_t own_target; /* its --load-dir */
	size_t job_target; /* --other-dir */
	struct load *mix; /* `load`, if that is a mix; otherwise NULL */
	size_t parts[MOST_LOADS_AT_ONCE]; /* of a mix: the loads that run at once */
	size_t part_count;
	size_t baseline; /* the load that it is set against; that of a baseline is itself */
	bool once; /* it is taken in the last round only */
	bool optional; /* only a group such as "all" named it */
	bool only_in_mixes;
};

/* Each of these is an index into a list of the plan, and each element has its own settings. */
struct plan_cell {
	size_t load; /* see plan_loads_of() */
	size_t target; /* the load's */
	size_t job_target;
	size_t row_target; /* whichever of those two its row is named for */
	size_t job;
};

/* The loads that run in a cell. */
struct load_list {
	struct setup *items[MOST_LOADS_AT_ONCE];
	size_t count;
};

struct shard {
	uint32_t index; /* from 1 */
	uint32_t count; /* 0 for a whole run */
	uint32_t used; /* those that have any cells */
};

struct plan {
	const char *experiment; /* its section of a plan file, or NULL */
	const char *text; /* of that file, or NULL */
	const char *shipped_name; /* of that file, if contest ships it; or NULL */
	struct strv command; /* from a plan file, the command line that it amounts to */
	struct shard shard;
	const struct job *job;
	struct setup *jobs; /* one for each combination of the values that --vary gives it */
	size_t job_count;
	struct strv varied_keys;
	size_t variant; /* which run of the job's script this plan is, from 0 */
	size_t variant_count; /* 0 if the job has no script */
	struct setup *loads; /* the first is no_load */
	size_t load_count;
	struct target_spec *targets; /* those of the rows come first */
	size_t target_count;
	struct plan_cell *cells;
	size_t cell_count;
	struct guest_kernel *guests; /* none: the samples are taken under the running kernel */
	size_t guest_count;
	uint64_t guest_memory_bytes;
	bool steal_hidden; /* this guest is not told when its host has other work */
	bool in_guest; /* the plan was handed over by a host, which guards the disks */

	struct settings settings;
	bool may_use_real_clock; /* nothing has asked for virtual time */
	bool loads_by_group; /* a name such as "all" chose some */
	bool target_named; /* by an option, and not by default */
	bool wipe;
	bool keep;
	bool hides_files; /* commands in a directory are kept from seeing other workloads' files */
	bool stage; /* compressed tarballs are decompressed once, into the workdir */
	const char *label; /* interned; NULL: the kernel's release */
	const char *workdir; /* interned */
	struct strv notes; /* fallbacks, for the results */
};

/* What one run comes to: for each experiment a plan, or one for each variant of its job. */
struct plans {
	struct plan *items;
	size_t count;
};

#define AUTO_PLANS __attribute__((cleanup(plans_free)))

void plans_free(struct plans *plans);

/* Adds the target, and sets its copy number. */
void plan_add_target(struct plan *plan, struct target_spec spec);

bool plan_is_virtual(const struct plan *plan);
/* Whether --until or --threshold may add rounds. */
bool plan_adds_rounds(const struct plan *plan);
/* The number of samples, before --until adds any. */
uint64_t plan_sample_count(const struct plan *plan);
/* How many kernels take the samples: the guests, or the host's alone. */
size_t plan_kernel_count(const struct plan *plan);
/* How many CPUs the job and the load may use. */
uint32_t plan_cpus(const struct plan *plan);
/* The user's --device, or NULL. */
const char *plan_device(const struct plan *plan);
/* The job's setups come first, and the loads' follow. */
size_t plan_setup_count(const struct plan *plan);
struct setup *plan_setup(const struct plan *plan, size_t index);
/* Variants that differ only in their controls share their files, which are the first one's. */
const struct setup *plan_files_owner(const struct plan *plan, const struct setup *setup);
/* The name of the directory that holds them, interned. */
const char *plan_files_name(const struct plan *plan, const struct setup *setup);
/* Gives a mix that has its parts their names, traits and targets. */
void plan_join_parts(const struct plan *plan, struct setup *mix);
/* The parts of a mix, or else the load itself. */
struct load_list plan_loads_of(const struct plan *plan, size_t load);
/* What --vary gave its job and its load, as "KEY=VALUE, ..."; allocated. */
char *plan_cell_varied(const struct plan *plan, const struct plan_cell *cell);
/* The baseline of a load with a memory budget: it does nothing, within that budget. */
extern const struct load budget_baseline;
bool plan_is_baseline(const struct plan *plan, size_t load);
/* Whether the job or load is a command of the user's, which works anywhere in its target. */
bool plan_is_command(const struct plan *plan, const struct setup *setup);
/* The cell with no load that this one is set against; it may be the same. */
size_t plan_baseline_of(const struct plan *plan, size_t cell);
/* Whether the job or load works on the target, in any shard. */
bool plan_works_on(const struct plan *plan, const struct setup *setup, size_t target);
/* The memory that job and load are confined to under this load; 0 for no bound. */
uint64_t plan_memory_bound(const struct plan *plan, size_t load);
/* Where --keep leaves a load's files. */
char *plan_kept_path(const char *directory, const char *load_name);
/* Whether the target is an image that is aged once, and put back to that state for each sample. */
bool plan_restores(const struct plan *plan, size_t target);
/* Whether the target is made anew in every round. */
bool plan_remakes(const struct plan *plan, size_t target);
/* The number of the target's disk in a guest, from 0; SIZE_MAX if it needs none. */
size_t plan_disk_of(const struct plan *plan, size_t target);
size_t plan_disk_count(const struct plan *plan);

/* Whether one of the names is the load's; or, `with_groups`, that of a group which has it. */
bool load_is_named(const struct load *load, const struct strv *names, bool with_groups);

/* Gives every parameter its preset. */
int setup_init(struct setup *setup, const struct workload *work, struct error *err);
/* The value of the setup's first parameter of that type, or NULL. */
struct param_value *setup_value(struct setup *setup, enum param_role role);
/* The number of copies of a load; 1 unless it was set. */
uint32_t setup_workers(const struct setup *setup);
/* A workspace with the settings filled in, but no directories. */
struct workspace setup_workspace(const struct plan *plan, const struct setup *setup);
/* NULL if the setup takes its tree whole. */
const struct reduction *setup_reduction(const struct setup *setup);
/* The built-in estimate of one run of the job; all zero if it has none. */
struct effort setup_effort(const struct plan *plan, const struct setup *job);
/* The space that all its workers need; a pass is that of one. */
struct space_need setup_space_need(const struct plan *plan, const struct setup *setup);
