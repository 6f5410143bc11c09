/* All that taking samples under the running kernel needs, from the first step to the last. */
#pragma once

#include <sched.h>

#include "harness/plan/schedule.h"
#include "harness/run/site.h"
#include "harness/run/task.h"
#include "harness/store/sample.h"
#include "harness/sys/cgroup.h"

struct station {
	const struct plan *plan;
	const struct janitor *janitor;
	struct observer observer;
	struct site *sites; /* one for each of the plan's targets */
	char *mount_points;
	int device_fd;
	bool device_written;
	struct groups groups;
	cpu_set_t cpus; /* if the plan confines the work */
	struct strv throttles;
	int kmsg_fd;
	struct strv *trouble; /* for each target, what the kernel logged since its last sample */
};

/* Call station_close() even if this fails. */
int station_open(struct station *station, const struct plan *plan, const struct janitor *janitor,
		 const struct observer *observer, struct error *err);
/* One element of the results header's "kernels". */
json_t *station_describe(const struct station *station);
/* To the CPUs of --cpus. */
int station_confine(const struct station *station, const struct task *task, struct error *err);
/* A sample that says which step it is, and nothing else yet. */
struct sample station_blank_sample(const struct plan *plan, const struct step *step);
/*
 * For a STEP_SAMPLE, fills in its blank sample. A void sample is no failure here: failure means
 * that the run cannot go on.
 */
int station_step(struct station *station, const struct step *step, struct sample *sample,
		 struct error *err);
int station_close(struct station *station, struct error *err);
