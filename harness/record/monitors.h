/* What the monitors see during a sample. Each is a counter over its span, or UNKNOWN. */
#pragma once

#include "harness/sys/stacks.h"
#include "lib/util/named_times.h"
#include "lib/util/schema.h"

enum probe {
	PROBE_WAKEUP,
	PROBE_READ,
	PROBE_FSYNC,
	PROBES,
};

enum probe_figure {
	PROBE_P50,
	PROBE_P99,
	PROBE_MAXIMUM,
	PROBE_FIGURES,
};

enum monitor {
	/* These are in the timeline too. */
	MONITOR_JOB_CPU, /* over the whole span, also for a job with phases */
	MONITOR_CPU_STALL, /* time during which some of the job's tasks waited */
	MONITOR_IO_STALL,
	MONITOR_MEMORY_STALL,
	MONITOR_IDLE, /* of all CPUs together, waiting for I/O or not */
	MONITOR_STEAL,
	MONITOR_DEVICE_BUSY,
	MONITOR_DEVICE_REQUESTS,
	MONITOR_DEVICE_WAIT, /* of all requests together */
	MONITOR_DEVICE_FLUSHES,
	MONITORS_IN_TIMELINE,

	MONITOR_CPUS = MONITORS_IN_TIMELINE, /* that are online; no counter */
	MONITOR_KERNEL_THREADS,
	MONITOR_OTHER_PROCESSES,
	MONITOR_JOB_DIRTIED, /* bytes, as the kernel counts them for a process */
	MONITOR_LOAD_DIRTIED,
	MONITOR_SWAPPED,
	MONITOR_THROTTLINGS,
	MONITOR_MAX_RSS, /* a peak; it is taken under --no-monitors too */

	MONITOR_PROBES, /* for each probe, PROBE_FIGURES of them */
	/* The last few are room for rows that need no name here, since they say what to read. */
	MONITORS = MONITOR_PROBES + PROBES * PROBE_FIGURES + 4,
};

/* A counter's way from a sample to the results file, and from there to a column. */
struct monitor_row {
	const char *key; /* in the results file; NULL in an unused row */
	const char *column; /* NULL for one that columns.c makes a column of, or that has none */
	const char *help; /* of the column */
	double scale; /* the column is the mean over the samples of scale x counter */
	bool per_second; /* and that is divided by the seconds of the sample's span */
	/* Unless a monitor sets it: a file such as /proc/vmstat, and the lines of it to add up. */
	const char *file;
	const char *lines;
};

extern const struct monitor_row monitor_rows[MONITORS];

/* Where the job's tasks were found. harness/stats/waits.h says what a stack looks like. */
struct sampled_waits {
	enum wait_source source;
	int64_t looks; /* the number of stack samples */
	int64_t covered_ns; /* the part of the job's time that they stand for */
	struct named_times stacks;
};

/* All but the stacks. */
extern const struct schema waits_schema;
