#include "harness/sample/monitors.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "harness/sample/probes.h"
#include "harness/sys/activity.h"
#include "harness/sys/blockdev.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/clock.h"

/* The pause is no multiple of the kernel's tick, or it would always end at one point of a tick. */
#define WAKE_EVERY_NS (97 * NS_PER_MS + 300 * NS_PER_US)
#define WAKES_PER_POINT 5U
#define BUSIEST_KEPT 6

static void read_work(const struct monitor_run *monitor, int64_t *fields)
{
	const struct monitors *of = monitor->of;
	const struct groups *groups = of->run->groups;
	const bool grouped = groups->method != ACCOUNTING_PROCESS_TREE;

	fields[MONITOR_JOB_CPU] =
		grouped ? groups_total_ns(groups, ROLE_JOB) : task_usage(of->job).cpu.total_ns;
	fields[TRACK_LOAD_CPU] = grouped && of->loads->count ? groups_total_ns(groups, ROLE_LOAD) :
							       running_loads_cpu_ns(of->loads);
	fields[TRACK_LOAD_POSITION] = running_loads_micropasses(of->loads);
}

static int64_t stall_of(const struct monitors *of, const char *resource)
{
	AUTO_FREE char *text = groups_pressure(of->run->groups, ROLE_JOB, resource);

	return activity_parse_stall_ns(text);
}

static void read_pressure(const struct monitor_run *monitor, int64_t *fields)
{
	fields[MONITOR_CPU_STALL] = stall_of(monitor->of, "cpu");
	fields[MONITOR_IO_STALL] = stall_of(monitor->of, "io");
	fields[MONITOR_MEMORY_STALL] = stall_of(monitor->of, "memory");
}

static void read_cpus(const struct monitor_run *monitor, int64_t *fields)
{
	const struct cpu_activity activity = activity_of_cpus();

	fields[MONITOR_IDLE] = activity.idle_ns;
	if (!monitor->of->run->plan->steal_hidden)
		fields[MONITOR_STEAL] = activity.steal_ns;
}

static int count_cpus(struct monitor_run *monitor, struct sample *sample, struct error *err)
{
	(void)monitor;
	(void)err;
	sample->monitors[MONITOR_CPUS] = activity_of_cpus().cpus;
	return 0;
}

static void read_device(const struct monitor_run *monitor, int64_t *fields)
{
	const struct device_counters device = blockdev_sum(&monitor->of->loads->devices);

	fields[MONITOR_DEVICE_BUSY] = device.busy_ns;
	fields[MONITOR_DEVICE_REQUESTS] = device.requests;
	fields[MONITOR_DEVICE_WAIT] = device.wait_ns;
	fields[MONITOR_DEVICE_FLUSHES] = device.flushes;
	fields[TRACK_DEVICE_READ] = device.read_bytes;
	fields[TRACK_DEVICE_WRITTEN] = device.written_bytes;
}

static void read_throttlings(const struct monitor_run *monitor, int64_t *fields)
{
	fields[MONITOR_THROTTLINGS] = activity_throttlings(&monitor->of->run->executor->throttles);
}

/* Reads the counters whose rows name a file. */
static void read_files(const struct monitor_run *monitor, int64_t *fields)
{
	(void)monitor;
	for (size_t i = 0; i < MONITORS; i++) {
		AUTO_FREE char *text =
			monitor_rows[i].file ? file_text("%s", monitor_rows[i].file) : NULL;
		AUTO_STRV struct strv keys = { 0 };

		strv_split(&keys, text ? monitor_rows[i].lines : "", " ");
		for (size_t k = 0; k < keys.count; k++)
			fields[i] =
				counter_sum(k ? fields[i] : 0, keyed_number(text, keys.items[k]));
	}
}

static int start_bystanders(struct monitor_run *monitor, struct error *err)
{
	(void)err;
	*(struct bystanders *)monitor->state = bystanders_read();
	return 0;
}

static int stop_bystanders(struct monitor_run *monitor, struct sample *sample, struct error *err)
{
	struct bystanders now = bystanders_read();
	const struct bystander_time time = bystanders_between(monitor->state, &now);

	(void)err;
	sample->monitors[MONITOR_KERNEL_THREADS] = time.kernel_ns;
	sample->monitors[MONITOR_OTHER_PROCESSES] = time.others_ns;
	sample->threads = time.threads;
	sample->threads.count = min_u64(time.threads.count, BUSIEST_KEPT);
	bystanders_free(&now);
	return 0;
}

static void close_bystanders(struct monitor_run *monitor)
{
	bystanders_free(monitor->state);
}

static struct point read_point(const struct monitors *monitors, bool timeline_only)
{
	struct point point;

	for (size_t i = 0; i < TRACKS; i++)
		point.values[i] = UNKNOWN;
	point.values[TRACK_TIME] = now_ns();
	for (const struct monitor_run *monitor = monitors->items;
	     monitor < monitors->items + monitors->count; monitor++)
		if (monitor->ops->read && (monitor->ops->in_timeline || !timeline_only))
			monitor->ops->read(monitor, point.values);
	return point;
}

/* A probe's state starts with its log, and its row says which one it is. */
static void read_probe(const struct monitor_run *monitor, int64_t *fields)
{
	struct probe_log *log = monitor->state;

	fields[TRACK_WORST + monitor->ops->variant] =
		atomic_exchange(&log->recent_worst_ns, UNKNOWN);
}

static int stop_probe(struct monitor_run *monitor, struct sample *sample, struct error *err)
{
	AUTO_FREE struct probe_log *log = xcalloc(1, sizeof(*log));

	(void)err;
	memcpy(log, monitor->state, sizeof(*log));
	probe_figures(log, monitor->of->end.values[TRACK_TIME],
		      &sample->monitors[MONITOR_PROBES + monitor->ops->variant * PROBE_FIGURES]);
	return 0;
}

static int run_probe(const struct monitor_run *monitor, struct error *err)
{
	return (monitor->ops->variant == PROBE_READ ? probe_reads : probe_fsyncs)(
		monitor->of->run->job_target->home, monitor->state, err);
}

static bool probes_fsyncs(const struct sample_run *run)
{
	return run->settings->probes && !run->job_target->target.facts.in_memory;
}

/* ZFS would answer from its own cache, whatever it is asked. */
static bool probes_reads(const struct sample_run *run)
{
	return probes_fsyncs(run) && pagecache_holds_files(run->job_target->home);
}

/* The process that keeps the timeline sleeps in between, and so is the wake-up probe too. */
struct timeline_state {
	struct probe_log wakeups;
	struct timeline timeline;
};

static int keep_timeline(const struct monitor_run *monitor, struct error *err)
{
	struct timeline_state *state = monitor->state;
	/* A slow CPU is woken less often, or the monitors would take a larger share of it. */
	const double speed = fmin(monitor->of->run->settings->cpu_speed, 1);
	const int64_t pause_ns = (int64_t)((double)WAKE_EVERY_NS / speed);

	(void)err;
	prctl(PR_SET_TIMERSLACK, 1UL);
	for (;;) {
		struct point point;

		for (uint64_t i = 0; i < (uint64_t)WAKES_PER_POINT << state->timeline.halvings; i++)
			probe_wakeup(now_ns() + pause_ns, &state->wakeups);
		point = read_point(monitor->of, true);
		timeline_add(&state->timeline, &point);
	}
	return 0;
}

static int stop_timeline(struct monitor_run *monitor, struct sample *sample, struct error *err)
{
	struct timeline_state *state = monitor->state;

	/* The timeline is ours once its process has gone. A point may have come in meanwhile. */
	if (stop_probe(monitor, sample, err) || task_stop(&monitor->task, err))
		return -1;
	timeline_end(&state->timeline, &monitor->of->end);
	sample->timeline = packed_json(timeline_to_json(&state->timeline, &monitor->of->start));
	return 0;
}

#define ROW(...) (&(const struct monitor_ops){ __VA_ARGS__ })
#define PROBE(which, state, ...)                                                   \
	ROW(.variant = (which), .state_bytes = sizeof(state), .on_job_cpus = true, \
	    .read = read_probe, .in_timeline = true, __VA_ARGS__)

/* The monitors start in this order, and stop in the opposite one. */
static const struct monitor_ops *const table[] = {
	ROW(.read = read_work, .in_timeline = true),
	ROW(.read = read_pressure, .in_timeline = true),
	ROW(.read = read_cpus, .in_timeline = true, .stop = count_cpus),
	ROW(.read = read_device, .in_timeline = true),
	ROW(.read = read_throttlings),
	ROW(.read = read_files),
	&wait_sampler,
	PROBE(PROBE_WAKEUP, struct timeline_state, .name = "the monitor", .run = keep_timeline,
	      .stop = stop_timeline),
	&tracer,
	ROW(.state_bytes = sizeof(struct bystanders), .start = start_bystanders,
	    .stop = stop_bystanders, .close = close_bystanders),
	PROBE(PROBE_READ, struct probe_log, .name = "the read probe", .wanted = probes_reads,
	      .run = run_probe, .stop = stop_probe),
	PROBE(PROBE_FSYNC, struct probe_log, .name = "the fsync probe", .wanted = probes_fsyncs,
	      .run = run_probe, .stop = stop_probe),
};

/* The load by itself needs no watching, but must meet the probes as it does with the job. */
static bool is_wanted(const struct monitor_ops *ops, const struct sample_run *run)
{
	return ops->wanted ? ops->wanted(run) :
			     run->settings->monitors && (!run->alone_ns || run->settings->probes);
}

void monitors_open(struct monitors *monitors)
{
	for (size_t i = 0; i < COUNT_OF(table); i++) {
		const size_t bytes = table[i]->state_bytes;

		if (!is_wanted(table[i], monitors->run))
			continue;
		*ARRAY_PUSH(monitors->items, monitors->count) =
			(struct monitor_run){ monitors, table[i], bytes ? xshared(bytes) : NULL,
					      NO_TASK };
	}
}

static int run_monitor(const void *arg, struct shared *shared)
{
	const struct monitor_run *monitor = arg;

	return monitor->ops->run(monitor, &shared->error);
}

int monitors_spawn(struct monitors *monitors, struct error *err)
{
	for (size_t i = 0; i < monitors->count; i++) {
		struct monitor_run *monitor = &monitors->items[i];
		const struct work work = { .function = run_monitor,
					   .arg = monitor,
					   .server = true };

		if (monitor->ops->run && task_spawn(&monitor->task, monitor->ops->name, &work, err))
			return -1;
		if (monitor->ops->on_job_cpus &&
		    sample_run_confine(monitors->run, &monitor->task, err))
			return -1;
	}
	return 0;
}

int monitors_start(struct monitors *monitors, struct error *err)
{
	for (size_t i = 0; i < monitors->count; i++) {
		struct monitor_run *monitor = &monitors->items[i];

		if (monitor->ops->start && monitor->ops->start(monitor, err))
			return -1;
	}
	return 0;
}

void monitors_release(struct monitors *monitors)
{
	for (size_t i = 0; i < monitors->count; i++)
		if (monitors->items[i].ops->run)
			task_release(&monitors->items[i].task);
	monitors->start = read_point(monitors, false);
}

int monitors_stop(struct monitors *monitors, struct sample *sample, struct error *err)
{
	monitors->end = read_point(monitors, false);
	for (size_t i = 0; i < MONITORS; i++)
		sample->monitors[i] =
			counter_change(monitors->start.values[i], monitors->end.values[i]);
	for (size_t i = monitors->count; i--;) {
		struct monitor_run *monitor = &monitors->items[i];

		if (monitor->task.shared && monitor->task.shared->error.text[0])
			return task_outcome(&monitor->task, err);
		if (monitor->ops->stop && monitor->ops->stop(monitor, sample, err))
			return -1;
	}
	return 0;
}

int monitors_close(struct monitors *monitors, struct error *err)
{
	int result = 0;

	for (size_t i = 0; i < monitors->count; i++) {
		struct monitor_run *monitor = &monitors->items[i];

		if (monitor->ops->close)
			monitor->ops->close(monitor);
		if (task_stop(&monitor->task, FIRST_ERROR(result, err)))
			result = -1;
		task_free(&monitor->task);
		if (monitor->state)
			munmap(monitor->state, monitor->ops->state_bytes);
	}
	free(monitors->items);
	return result;
}
