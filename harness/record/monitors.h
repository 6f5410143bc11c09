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

/* The rows of a probe, in the order of enum probe_figure. */
#define PROBE_TABLE(ROW, name, key, stem)                                       \
	ROW(name, key "_p50_ns", .column = stem "_p50_ms", .scale = 1e-6)       \
	ROW(name##_P99, key "_p99_ns", .column = stem "_p99_ms", .scale = 1e-6) \
	ROW(name##_MAXIMUM, key "_max_ns", .column = stem "_max_ms", .scale = 1e-6)

/*
 * Each row is a name for enum monitor, the key, and any other members of struct monitor_row.
 * The job's CPU time is over the whole span, also for a job with phases.
 */
#define MONITOR_TABLE(ROW)                                                                       \
	ROW(MONITOR_JOB_CPU, "job_cpu_ns", .in_timeline = true)                                  \
	/* A stall is time during which some of the job's tasks waited. */                       \
	ROW(MONITOR_CPU_STALL, "cpu_stall_ns", .in_timeline = true)                              \
	ROW(MONITOR_IO_STALL, "io_stall_ns", .in_timeline = true)                                \
	ROW(MONITOR_MEMORY_STALL, "memory_stall_ns", .in_timeline = true)                        \
	/* Idle time is that of all CPUs together, waiting for I/O or not. */                    \
	ROW(MONITOR_IDLE, "idle_ns", .in_timeline = true)                                        \
	ROW(MONITOR_STEAL, "steal_ns", .in_timeline = true)                                      \
	ROW(MONITOR_DEVICE_BUSY, "device_busy_ns", .in_timeline = true)                          \
	ROW(MONITOR_DEVICE_REQUESTS, "device_requests", .in_timeline = true)                     \
	/* The waits of all requests are summed. */                                              \
	ROW(MONITOR_DEVICE_WAIT, "device_wait_ns", .in_timeline = true)                          \
	ROW(MONITOR_DEVICE_FLUSHES, "device_flushes", .in_timeline = true)                       \
	ROW(MONITOR_CPUS, "online_cpus")                                                         \
	ROW(MONITOR_KERNEL_THREADS, "kernel_threads_ns")                                         \
	ROW(MONITOR_OTHER_PROCESSES, "other_processes_ns")                                       \
	/* Dirtied bytes are as the kernel counts them for a process. */                         \
	ROW(MONITOR_JOB_DIRTIED, "job_dirtied_bytes")                                            \
	ROW(MONITOR_LOAD_DIRTIED, "load_dirtied_bytes")                                          \
	ROW(MONITOR_SWAPPED, "swapped_pages", .file = "/proc/vmstat", .lines = "pswpin pswpout") \
	ROW(MONITOR_THROTTLINGS, "throttlings")                                                  \
	/* The peak memory is taken under --no-monitors too. */                                  \
	ROW(MONITOR_MAX_RSS, "max_rss_kib", .column = "max_rss_kib", .scale = 1,                 \
	    .help = "the peak memory of the job's largest process")                              \
	/* The probes are in the order of enum probe. */                                         \
	PROBE_TABLE(ROW, MONITOR_PROBES, "wakeup", "wakeup")                                     \
	PROBE_TABLE(ROW, MONITOR_READ_PROBE, "read", "probe_read")                               \
	PROBE_TABLE(ROW, MONITOR_FSYNC_PROBE, "fsync", "probe_fsync")

#define MONITOR_NAME(name, ...) name,
enum monitor {
	MONITOR_TABLE(MONITOR_NAME) MONITORS
};

/* A counter's way from a sample to the results file, and from there to a column. */
struct monitor_row {
	const char *key; /* in the results file */
	bool in_timeline;
	const char *column; /* NULL for one that columns.c makes a column of, or that has none */
	const char *help; /* of the column */
	double scale; /* the column is the mean over the samples of scale x counter */
	bool per_second; /* and that is divided by the seconds of the sample's span */
	/* If no monitor sets it: a file such as /proc/vmstat, and the lines of it to add up. */
	const char *file;
	const char *lines;
};

extern const struct monitor_row monitor_rows[MONITORS];

/* The job's stack samples. harness/stats/waits.h says what a stack looks like. */
struct sampled_waits {
	enum wait_source source;
	int64_t looks; /* the number of stack samples */
	int64_t covered_ns; /* the part of the job's time that they stand for */
	struct named_times stacks;
};

/* Whether the name is that of a well-known kernel thread. */
bool thread_is_of_kernel(const char *name);
