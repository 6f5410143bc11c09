/* Latency probes: how late a sleeper wakes, and how long a small read or fsync takes. */
#pragma once

#include <stdatomic.h>

#include "harness/record/monitors.h"
#include "lib/util/error.h"
#include "lib/util/histogram.h"

/* A probe's delays, in shared memory. One process writes them. */
struct probe_log {
	struct histogram delays;
	_Atomic int64_t waiting_since_ns; /* 0 between operations */
	_Atomic int64_t recent_worst_ns; /* the timeline's reader clears it */
};

/* Makes the files of the I/O probes in a directory of contest's own. */
int probes_prepare(const char *directory, struct error *err);
/* These two probes run until they are killed, or fail. */
int probe_reads(const char *directory, struct probe_log *log, struct error *err);
int probe_fsyncs(const char *directory, struct probe_log *log, struct error *err);
/* Sleeps until `due_ns`, and logs how late it woke. */
void probe_wakeup(int64_t due_ns, struct probe_log *log);

/* Gives the percentiles of a copied log. An unfinished operation counts up to `end_ns`. */
void probe_figures(struct probe_log *log, int64_t end_ns, int64_t figures[PROBE_FIGURES]);
