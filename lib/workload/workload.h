/*
 * What a job or a load is to the harness: a constant descriptor. Whatever a workload needs of
 * the harness is a trait here, so the harness knows none of them by name.
 *
 * prepare, reset and run are each called in a process of their own, whose output is the
 * workload's log and whose descendants are all ended with it.
 */
#pragma once

#include "lib/workload/job_phases.h"
#include "lib/workload/load_progress.h"
#include "lib/workload/metric.h"
#include "lib/workload/param.h"
#include "lib/workload/source.h"

/* The last components of a workspace's two directories, which lie side by side. */
#define WORKSPACE_KEPT "kept"
#define WORKSPACE_SCRATCH "scratch"
/* With --keep, a third directory holds a load's scratch files from the end of its last sample. */
#define WORKSPACE_LAST "last"

/* The directories and progress counter that one workload has on one target, and its settings. */
struct workspace {
	const char *target; /* where users' files are and their commands start */
	const char *kept; /* private; lasts as long as the target */
	const char *scratch; /* private; empty at the start of each sample */
	const struct param_value *values;
	const struct source *tree; /* what its PARAM_TREE names */
	uint64_t seed; /* the run's */
	uint64_t data_seed; /* different for every pass of every sample */
	uint32_t make_jobs;
	bool keeps_cache; /* this sample's load wants the job's files left in the cache */
	struct load_progress *progress; /* a load counts its work here */
	int marks_fd; /* of a load that gives its own account */
	struct job_phases *phases; /* a job reports its phases and counters here */
	int figures_fd; /* of a job that reports figures; 0 in an untimed step */
};

struct space_need {
	uint64_t kept_bytes;
	uint64_t scratch_bytes;
	uint64_t files;
	uint64_t pass_bytes; /* of a load: the data that one pass moves */
};

/* An estimate for one run of a job. CPU times are those of one core of a recent host. */
struct effort {
	double cpu_s; /* 0 if it cannot be told */
	double paced_s; /* that it takes at least, however fast CPU and disk are */
	bool parallel; /* it uses as many CPUs as make has jobs */
	const char *shortened_by; /* the parameter that makes it shorter */
};

/* Where the samples will be taken. */
struct surroundings {
	bool guest;
	bool in_memory; /* some target keeps its files there */
	bool target_named; /* by an option */
	const char *cache; /* how caches are made cold, as --cache names it */
	uint32_t cpus;
	uint32_t make_jobs;
	uint64_t memory_bytes; /* all of a guest's; of a host's, what can be spared */
	uint64_t swap_bytes; /* that this work could use */
	struct strv *notes; /* sentences for the report */
};

/* Several sets of settings, each a list of KEY=VALUE. */
struct variants {
	struct strv *items;
	size_t count;
};

typedef int workload_step(const struct workspace *space, struct error *err);

struct reduction_step {
	const char *doing; /* for the progress line */
	workload_step *run;
};

/*
 * How a job cuts its PARAM_TREE down to the files that it reads. The steps run on the host, in one
 * workspace, and what they leave in its kept directory is cached. That is then the tree of the
 * job's other steps. While a run is planned, the tree's tree size is empty.
 */
struct reduction {
	/* Adds all that the outcome depends on, but for the tree itself. */
	void (*add_inputs)(const struct workspace *space, struct strv *inputs);
	const struct reduction_step *steps; /* ends with an empty one */
};

struct workload {
	const char *name;
	const char *summary;
	const struct field *params;
	size_t param_count;

	/* These are called before anything is touched, so without directories. Each may be NULL. */
	int (*check)(struct param_value *values, struct error *err);
	/* Replaces the "auto" values that depend on the machine, or refuses it. */
	int (*settle)(struct param_value *values, const struct surroundings *around,
		      struct error *err);
	/* A file that its PARAM_TREE must have at the top. */
	const char *(*landmark)(const struct param_value *values);
	/* How a job cuts its tree down; it returns NULL if these settings need the whole tree. */
	const struct reduction *(*reduction)(const struct param_value *values);
	struct space_need (*space_need)(const struct workspace *space);

	workload_step *prepare; /* once for each target, untimed; may be NULL */
	workload_step *reset; /* before each sample, untimed; may be NULL */
	/*
	 * A job's timed work. A load's pass, or several if it calls load_progress_end_pass()
	 * between them; NULL for a load that does nothing.
	 */
	workload_step *run;
};

struct job {
	struct workload work;
	const char *default_loads; /* names with spaces between them */
	const char *unusable_in_paths; /* characters that its tools cannot take */
	bool works_at_top; /* its files are anywhere in the target, not in its own directories */
	bool reports_figures; /* see lib/workload/reported.h */

	/* Each of these may be NULL. */
	/* The program whose --version goes into the results. */
	char *(*compiler)(const struct param_value *values);
	/* Estimates one run. Without it, the duration is unknown until it has been measured. */
	struct effort (*effort)(const struct workspace *space);
	/* Adds the sets of settings that a parameter stands for. Each becomes a plan of its own. */
	int (*variants)(struct param_value *values, struct variants *found, struct error *err);
	/* The target where no option names one; NULL for the working directory. */
	char *(*directory)(const struct param_value *values);
	/* Adds the tables of its phases and counters to a list. */
	void (*views)(const struct param_value *values, struct views *list);
};

/* How a load's work must show in the device's counters. */
enum device_use {
	DEVICE_UNCHECKED,
	DEVICE_READ,
	DEVICE_WRITTEN,
};

struct load {
	struct workload work;
	const char *alias;
	enum device_use device_use;
	enum rate_unit rate_unit; /* what it counts against a cap */
	const char *in_place_of_workers; /* what to set, if it cannot have several */
	bool job_elsewhere; /* the job runs in --other-dir */
	bool works_at_top; /* as for a job */
	bool opaque; /* it cannot tell how far a pass is */
	bool uncounted; /* it cannot tell the bytes that it reads and writes */
	/*
	 * The load reads the eventfd marks_fd, which is raised at the job's start and at its end,
	 * and then calls load_progress_give_account().
	 */
	bool gives_account;
	bool announces; /* it calls load_progress_announce() once it is at full strength */
	bool keeps_cache; /* the job runs once untimed, and nothing is made cold */
	bool needs_memory_bound; /* it and the job are confined to its PARAM_SIZE, together */
	bool sized_to_job; /* by default a pass is so small that the job meets all parts of it */
	bool classic; /* contest 0.61 had it */
};

#define WORKLOAD_PARAMS(table) .params = (table), .param_count = COUNT_OF(table)
