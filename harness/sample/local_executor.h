/* All that taking samples under the running kernel needs, from the first step to the last. */
#pragma once

#include <sched.h>

#include "harness/plan/schedule.h"
#include "harness/proc/task.h"
#include "harness/record/sample.h"
#include "harness/sample/open_target.h"
#include "harness/sys/cgroup.h"

struct local_executor {
	const struct plan *plan;
	const struct janitor *janitor;
	struct observer observer;
	struct open_target *places; /* one for each of the plan's targets */
	char *mount_points;
	int device_fd;
	bool device_written;
	struct groups groups;
	cpu_set_t cpus; /* if the plan confines the work */
	struct strv throttles;
	int kmsg_fd;
	struct strv *trouble; /* for each target, what the kernel logged since its last sample */
};

/* Call local_executor_close() even if this fails. */
int local_executor_open(struct local_executor *executor, const struct plan *plan,
			const struct janitor *janitor, const struct observer *observer,
			struct error *err);
struct kernel local_executor_describe(const struct local_executor *executor);
/* To the CPUs of --cpus. */
int local_executor_confine(const struct local_executor *executor, const struct task *task,
			   struct error *err);
/* A sample that says which step it is, and nothing else yet. */
struct sample local_executor_blank_sample(const struct plan *plan, const struct step *step);
/*
 * For a STEP_SAMPLE, fills in its blank sample. A void sample is no failure here: failure means
 * that the run cannot go on.
 */
int local_executor_step(struct local_executor *executor, const struct step *step,
			struct sample *sample, struct error *err);
int local_executor_close(struct local_executor *executor, struct error *err);
