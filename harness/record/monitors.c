#include "harness/record/monitors.h"

#include "lib/util/text.h"

#define DELAY_ROW(stem, name, text)                                                    \
	{                                                                              \
		.key = stem "_ns", .column = name "_ms", .help = (text), .scale = 1e-6 \
	}
/* In the order of enum probe_figure. */
#define PROBE_ROWS(stem, name, what)                                               \
	DELAY_ROW(stem "_p50", name "_p50", what ": the median"),                  \
		DELAY_ROW(stem "_p99", name "_p99", what ": the 99th percentile"), \
		DELAY_ROW(stem "_max", name "_max", what ": the worst")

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
	[MONITOR_SWAPPED] = { .key = "swapped_pages" },
	[MONITOR_THROTTLINGS] = { .key = "throttlings" },
	[MONITOR_MAX_RSS] = { .key = "max_rss_kib",
			      .column = "max_rss_kib",
			      .help = "the peak memory of the job's largest process",
			      .scale = 1 },
	[MONITOR_PROBES] = PROBE_ROWS("wakeup", "wakeup", "how late a sleeping process woke"),
	PROBE_ROWS("read", "probe_read", "a small read of --probes"),
	PROBE_ROWS("fsync", "probe_fsync", "a small write and fsync of --probes"),
};

static const char *const source_names[] = {
	[WAITS_FROM_STACK] = "stack",
	[WAITS_FROM_WCHAN] = "wchan",
	[WAITS_FROM_STATE] = "state",
};

json_t *sampled_waits_to_json(const struct sampled_waits *waits)
{
	json_t *object = must(json_object());

	put_text(object, "source", source_names[waits->source]);
	put_counter(object, "looks", waits->looks);
	put_counter(object, "covered_ns", waits->covered_ns);
	json_object_set_new(object, "stacks", named_times_to_json(&waits->stacks));
	return object;
}

struct sampled_waits sampled_waits_from_json(const json_t *object)
{
	for (enum wait_source source = WAITS_FROM_STACK; source < COUNT_OF(source_names); source++)
		if (text_is(get_text(object, "source"), source_names[source]))
			return (struct sampled_waits){ source, get_counter(object, "looks"),
						       get_counter(object, "covered_ns"),
						       named_times_from_json(
							       json_object_get(object, "stacks")) };
	return (struct sampled_waits){ .source = WAITS_NOT_SAMPLED };
}
