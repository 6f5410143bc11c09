/* Responsiveness itself: how late a sleeper wakes, and how long a small read or fsync takes. */
#pragma once

#include <stdatomic.h>

#include "harness/record/monitors.h"
#include "lib/util/error.h"
#include "lib/util/histogram.h"

/* In shared memory. One process writes it. */
struct probe_log {
	struct histogram delays;
	_Atomic int64_t waiting_since_ns; /* 0 between operations */
	_Atomic int64_t recent_worst_ns; /* the timeline's reader clears it */
};

/* Makes the files of the I/O probes in a directory of contest's own. */
int probes_prepare(const char *directory, struct error *err);
/* These go on until they are killed, or fail. */
int probe_reads(const char *directory, struct probe_log *log, struct error *err);
int probe_fsyncs(const char *directory, struct probe_log *log, struct error *err);
/* Sleeps until then, and logs how late it woke. */
void probe_wakeup(int64_t due_ns, struct probe_log *log);

/* From a copy of the log. An operation that had not ended by `end_ns` counts up to then. */
void probe_figures(struct probe_log *log, int64_t end_ns, int64_t figures[PROBE_FIGURES]);
