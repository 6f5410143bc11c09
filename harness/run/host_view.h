/* What the host sees of a guest's sample. With --fairness, a second span follows the job's. */
#pragma once

#include "harness/guest/guest.h"
#include "harness/sample/validity.h"
#include "harness/sys/activity.h"

/* What both sides count at the start or the end of the job. */
struct host_reading {
	int64_t host_ns;
	int64_t guest_ns;
	int64_t stall_ns;
	int64_t engine_cpu_ns; /* the host's CPU time, with that of servers on the same CPU */
	int64_t busy_ns; /* by the guest's clock */
	struct cpu_activity pinned;
};

struct host_view {
	struct sample_disks disks;
	struct sample sample;
	struct host_reading start; /* all 0 outside a span */
	struct error fault; /* empty if there is none */
};

/* Before the guest is asked for the sample. */
void host_view_open(struct host_view *view, const struct guest *guest, struct sample_disks disks);
/* Takes the guest's message about a moment, and lets it go on. */
int host_view_follow(struct host_view *view, struct guest *guest, const json_t *message,
		     struct error *err);
/* The guest has described its virtual disks; only the host knows what lies under them. */
void host_view_add(const struct host_view *view, struct sample *sample);
/* Fails with the cause if the sample is invalid. */
int host_view_check(const struct host_view *view, const struct guest *guest,
		    const struct sample *sample, struct error *err);
