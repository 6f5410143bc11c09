/* What the taking of one sample has to hand: the executor's part, and the sample's own. */
#pragma once

#include <sched.h>

#include "harness/proc/task.h"
#include "harness/record/sample.h"
#include "harness/sample/open_target.h"
#include "harness/sys/cgroup.h"

struct local_executor {
	const struct plan *plan;
	const struct janitor *janitor;
	struct observer observer;
	struct open_target *targets; /* one for each of the plan's targets */
	char *mount_points;
	int device_fd;
	bool device_written;
	struct groups groups;
	cpu_set_t cpus; /* if the plan confines the work */
	struct strv throttles;
	int kmsg_fd; /* -1 if the kernel's log is not read */
};

/* One copy of one of the sample's loads. */
struct load_worker {
	size_t part; /* which of those loads */
	uint32_t number; /* among that load's workers, from 0 */
	const struct setup *setup;
	struct owned_workspace workspace;
};

struct tuning;

struct sample_run {
	const struct local_executor *executor;
	const struct plan *plan;
	const struct settings *settings;
	const struct groups *groups;
	const struct plan_cell *cell;
	int64_t number; /* of the sample; its span with the load alone has the same */
	int64_t round;
	struct tuning *tuning;
	struct open_target *load_target;
	struct open_target *job_target;
	struct open_target *row_target; /* whichever of those two has the settings and the hooks */
	const struct owned_workspace *job;
	const struct setup *job_setup;
	const struct load *load_kind; /* of a mix, with the traits of all its parts */
	struct load_list loads;
	const struct load_worker *workers; /* of those that do anything, load by load */
	size_t worker_count;
	uint64_t memory_bound_bytes; /* 0 for none */
	int64_t alone_ns; /* if not 0, a sleep of this length stands in for the job */
};

/* sampler.c: as local_executor_step(). */
int sampler_take(struct local_executor *executor, const struct plan_cell *cell,
		 struct sample *sample, struct error *err);

/* kernel_trouble.c: call this before a target is removed, since its devices then go with it. */
void kernel_trouble_note_devices(const struct local_executor *executor, struct open_target *opened);
/*
 * Reads the log after each step on a target. Trouble while a filesystem is made or filled goes with
 * its next sample, so it is never lost. `sample` is NULL for other steps. Returns the target whose
 * filesystem failed in the sample, or NULL.
 */
struct open_target *kernel_trouble_collect(const struct local_executor *executor,
					   struct open_target *opened, struct sample *sample);

/* hooks.c: replaces this process by a user's command, with the variables that name the sample. */
int hooks_exec(const struct sample_run *run, const char *command, struct error *err);
/* Runs the command of --before or --after, unless it is empty, and fails if that does. */
int hooks_run(const struct sample_run *run, const char *option, const char *command,
	      struct error *err);

/*
 * measure.c: fills in the sample's counters, or its error if the job or the load failed. Fails only
 * if the run is interrupted, or if processes are left that cannot be killed.
 */
int measure(const struct sample_run *run, struct sample *sample, struct error *err);
/* Confines the task to the CPUs of --cpus. */
int sample_run_confine(const struct sample_run *run, const struct task *task, struct error *err);
