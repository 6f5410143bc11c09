#include "harness/record/monitors.h"

#include "lib/util/text.h"

const char *const monitor_keys[MONITORS] = {
	[MONITOR_JOB_CPU] = "job_cpu_ns",
	[MONITOR_CPU_STALL] = "cpu_stall_ns",
	[MONITOR_IO_STALL] = "io_stall_ns",
	[MONITOR_MEMORY_STALL] = "memory_stall_ns",
	[MONITOR_IDLE] = "idle_ns",
	[MONITOR_STEAL] = "steal_ns",
	[MONITOR_DEVICE_BUSY] = "device_busy_ns",
	[MONITOR_DEVICE_REQUESTS] = "device_requests",
	[MONITOR_DEVICE_WAIT] = "device_wait_ns",
	[MONITOR_DEVICE_FLUSHES] = "device_flushes",
	[MONITOR_CPUS] = "online_cpus",
	[MONITOR_KERNEL_THREADS] = "kernel_threads_ns",
	[MONITOR_OTHER_PROCESSES] = "other_processes_ns",
	[MONITOR_JOB_DIRTIED] = "job_dirtied_bytes",
	[MONITOR_LOAD_DIRTIED] = "load_dirtied_bytes",
	[MONITOR_SWAPPED] = "swapped_pages",
	[MONITOR_THROTTLINGS] = "throttlings",
	[MONITOR_PROBES] = "wakeup_p50_ns",
	"wakeup_p99_ns",
	"wakeup_max_ns",
	"read_p50_ns",
	"read_p99_ns",
	"read_max_ns",
	"fsync_p50_ns",
	"fsync_p99_ns",
	"fsync_max_ns",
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
