#include "harness/record/monitors.h"

#define DELAY_ROW(stem, name)                                          \
	{                                                              \
		.key = stem "_ns", .column = name "_ms", .scale = 1e-6 \
	}
/* In the order of enum probe_figure. */
#define PROBE_ROWS(stem, name)                                                    \
	DELAY_ROW(stem "_p50", name "_p50"), DELAY_ROW(stem "_p99", name "_p99"), \
		DELAY_ROW(stem "_max", name "_max")

const struct monitor_row monitor_rows[MONITORS] = {
	[MONITOR_JOB_CPU] = { .key = "job_cpu_ns" },
	[MONITOR_CPU_STALL] = { .key = "cpu_stall_ns" },
	[MONITOR_IO_STALL] = { .key = "io_stall_ns" },
	[MONITOR_MEMORY_STALL] = { .key = "memory_stall_ns" },
	[MONITOR_IDLE] = { .key = "idle_ns" },
	[MONITOR_STEAL] = { .key = "steal_ns" },
	[MONITOR_DEVICE_BUSY] = { .key = "device_busy_ns" },
	[MONITOR_DEVICE_REQUESTS] = { .key = "device_requests" },
	[MONITOR_DEVICE_WAIT] = { .key = "device_wait_ns" },
	[MONITOR_DEVICE_FLUSHES] = { .key = "device_flushes" },
	[MONITOR_CPUS] = { .key = "online_cpus" },
	[MONITOR_KERNEL_THREADS] = { .key = "kernel_threads_ns" },
	[MONITOR_OTHER_PROCESSES] = { .key = "other_processes_ns" },
	[MONITOR_JOB_DIRTIED] = { .key = "job_dirtied_bytes" },
	[MONITOR_LOAD_DIRTIED] = { .key = "load_dirtied_bytes" },
	[MONITOR_SWAPPED] = { .key = "swapped_pages",
			      .file = "/proc/vmstat",
			      .lines = "pswpin pswpout" },
	[MONITOR_THROTTLINGS] = { .key = "throttlings" },
	[MONITOR_MAX_RSS] = { .key = "max_rss_kib",
			      .column = "max_rss_kib",
			      .help = "the peak memory of the job's largest process",
			      .scale = 1 },
	[MONITOR_PROBES] = PROBE_ROWS("wakeup", "wakeup"),
	PROBE_ROWS("read", "probe_read"),
	PROBE_ROWS("fsync", "probe_fsync"),
};

static const char *const wait_sources[] = { "", "stack", "wchan", "state", NULL };

static const struct member waits_members[] = {
	{ MEMBER(struct sampled_waits, source, MEMBER_CHOICE), .choices = wait_sources },
	{ MEMBER(struct sampled_waits, looks, MEMBER_COUNTER) },
	{ MEMBER(struct sampled_waits, covered_ns, MEMBER_COUNTER) },
};
const struct schema waits_schema = SCHEMA_OF(struct sampled_waits, waits_members);
