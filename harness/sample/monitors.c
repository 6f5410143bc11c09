#include "harness/sample/monitors.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "harness/sample/probes.h"
#include "harness/sample/timeline.h"
#include "harness/sys/activity.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/bystanders.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"

/* No multiple of the kernel's tick, or the sleeper would always wake at the same point of one. */
#define WAKE_EVERY_NS (97 * NS_PER_MS + 300 * NS_PER_US)
#define WAKES_PER_POINT 5U

/* Shared with the watching processes. */
struct findings {
	struct probe_log probes[PROBES];
	struct timeline timeline;
};

struct monitors {
	const struct sample_run *run;
	const struct task *job;
	const struct task *load;
	struct task tasks[PROBES];
	struct findings *shared;

	struct bystanders bystanders;
	int64_t swapped_pages;
	int64_t throttlings;
	struct point start;
};

static int64_t cpu_of(const struct monitors *monitors, enum role role)
{
	const struct groups *groups = &monitors->run->executor->groups;
	const struct task *task = role == ROLE_JOB ? monitors->job : monitors->load;

	if (!task)
		return 0;
	return groups->method == ACCOUNTING_PROCESS_TREE ? task_usage(task).cpu.total_ns :
							   groups_total_ns(groups, role);
}

static int64_t stall_of(const struct monitors *monitors, const char *resource)
{
	AUTO_FREE char *text =
		groups_pressure(&monitors->run->executor->groups, ROLE_JOB, resource);

	return activity_parse_stall_ns(text);
}

static struct point read_point(const struct monitors *monitors, int64_t *cpus)
{
	AUTO_FREE char *stat = file_text("/proc/stat");
	const struct cpu_activity activity = activity_parse_cpus(stat);
	const struct device_counters device =
		blockdev_counters(monitors->run->place->target.counted);
	const bool counts = monitors->load && !monitors->run->load_kind->opaque;
	struct point point = { {
		[MONITOR_JOB_CPU] = cpu_of(monitors, ROLE_JOB),
		[MONITOR_CPU_STALL] = stall_of(monitors, "cpu"),
		[MONITOR_IO_STALL] = stall_of(monitors, "io"),
		[MONITOR_MEMORY_STALL] = stall_of(monitors, "memory"),
		[MONITOR_IDLE] = activity.idle_ns,
		[MONITOR_STEAL] =
			monitors->run->executor->plan->steal_hidden ? UNKNOWN : activity.steal_ns,
		[MONITOR_DEVICE_BUSY] = device.busy_ns,
		[MONITOR_DEVICE_REQUESTS] = device.requests,
		[MONITOR_DEVICE_WAIT] = device.wait_ns,
		[MONITOR_DEVICE_FLUSHES] = device.flushes,
		[TRACK_TIME] = now_ns(),
		[TRACK_LOAD_CPU] = cpu_of(monitors, ROLE_LOAD),
		[TRACK_LOAD_POSITION] =
			counts ? (int64_t)(load_progress_read(&monitors->load->shared->progress)
						   .position /
					   1000) :
				 UNKNOWN,
		[TRACK_DEVICE_READ] = device.read_bytes,
		[TRACK_DEVICE_WRITTEN] = device.written_bytes,
	} };

	for (size_t i = 0; i < PROBES; i++)
		point.values[TRACK_WORST + i] =
			atomic_exchange(&monitors->shared->probes[i].recent_worst_ns, UNKNOWN);
	*cpus = activity.cpus;
	return point;
}

static int keep_timeline(const void *arg, struct shared *unused)
{
	const struct monitors *monitors = arg;
	struct timeline *timeline = &monitors->shared->timeline;
	int64_t cpus;

	(void)unused;
	prctl(PR_SET_TIMERSLACK, 1UL);
	for (;;) {
		struct point point;

		for (uint64_t i = 0; i < (uint64_t)WAKES_PER_POINT << timeline->halvings; i++)
			probe_wakeup(now_ns() + WAKE_EVERY_NS,
				     &monitors->shared->probes[PROBE_WAKEUP]);
		point = read_point(monitors, &cpus);
		timeline_add(timeline, &point);
	}
	return 0;
}

static int keep_reading(const void *arg, struct shared *shared)
{
	const struct monitors *monitors = arg;

	return probe_reads(monitors->run->job_place->home, &monitors->shared->probes[PROBE_READ],
			   &shared->error);
}

static int keep_syncing(const void *arg, struct shared *shared)
{
	const struct monitors *monitors = arg;

	return probe_fsyncs(monitors->run->job_place->home, &monitors->shared->probes[PROBE_FSYNC],
			    &shared->error);
}

struct monitors *monitors_new(const struct sample_run *run, const struct task *job,
			      const struct task *load)
{
	struct monitors *monitors;
	void *shared;

	/* The load by itself needs no watching, but must meet the probes as it does with the job.
	 */
	if (!run->executor->plan->settings.monitors ||
	    (run->alone_ns && !run->executor->plan->settings.probes))
		return NULL;
	shared = mmap(NULL, sizeof(struct findings), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	monitors = xcalloc(1, sizeof(*monitors));
	*monitors = (struct monitors){
		.run = run,
		.job = job,
		.load = load,
		.tasks = { NO_TASK, NO_TASK, NO_TASK },
		.shared = must(shared == MAP_FAILED ? NULL : shared),
	};
	return monitors;
}

int monitors_spawn(struct monitors *monitors, struct error *err)
{
	static const char *const names[PROBES] = { "the monitor", "the read probe",
						   "the fsync probe" };
	const struct work works[PROBES] = {
		[PROBE_WAKEUP] = { .function = keep_timeline, .arg = monitors },
		[PROBE_READ] = { .function = keep_reading, .arg = monitors },
		[PROBE_FSYNC] = { .function = keep_syncing, .arg = monitors },
	};

	for (size_t i = 0; monitors && i < PROBES; i++) {
		const struct local_executor *executor = monitors->run->executor;

		if (i != PROBE_WAKEUP && (!executor->plan->settings.probes ||
					  monitors->run->job_place->target.facts.in_memory))
			continue;
		if (task_spawn(&monitors->tasks[i], names[i], &works[i], err) ||
		    local_executor_confine(executor, &monitors->tasks[i], err))
			return -1;
	}
	return 0;
}

void monitors_start(struct monitors *monitors)
{
	int64_t cpus;

	if (!monitors)
		return;
	monitors->bystanders = bystanders_read();
	monitors->swapped_pages = activity_swapped_pages();
	monitors->throttlings = activity_throttlings(&monitors->run->executor->throttles);
	for (size_t i = 0; i < PROBES; i++)
		if (monitors->tasks[i].shared)
			task_release(&monitors->tasks[i]);
	monitors->start = read_point(monitors, &cpus);
}

static void record_machine(struct monitors *monitors, struct sample *sample)
{
	struct bystanders now = bystanders_read();
	const struct bystander_time time = bystanders_between(&monitors->bystanders, &now);
	int64_t *seen = sample->monitors;

	seen[MONITOR_KERNEL_THREADS] = time.kernel_ns;
	seen[MONITOR_OTHER_PROCESSES] = time.others_ns;
	seen[MONITOR_SWAPPED] = counter_change(monitors->swapped_pages, activity_swapped_pages());
	seen[MONITOR_THROTTLINGS] = counter_change(
		monitors->throttlings, activity_throttlings(&monitors->run->executor->throttles));
	sample->threads = packed_json(time.busiest);
	bystanders_free(&now);
}

int monitors_finish(struct monitors *monitors, struct sample *sample, struct error *err)
{
	struct point end;

	if (!monitors)
		return 0;
	end = read_point(monitors, &sample->monitors[MONITOR_CPUS]);
	for (size_t i = 0; i < MONITORS_IN_TIMELINE; i++)
		sample->monitors[i] = counter_change(monitors->start.values[i], end.values[i]);
	for (size_t i = 0; i < PROBES; i++) {
		AUTO_FREE struct probe_log *log = xcalloc(1, sizeof(*log));
		const struct task *task = &monitors->tasks[i];

		if (task->shared && task->shared->error.text[0])
			return task_outcome(task, err);
		memcpy(log, &monitors->shared->probes[i], sizeof(*log));
		probe_figures(log, end.values[TRACK_TIME],
			      &sample->monitors[MONITOR_PROBES + i * PROBE_FIGURES]);
	}
	record_machine(monitors, sample);

	/* The timeline is ours once its supervisor has gone. A point may have come in meanwhile. */
	if (task_stop(&monitors->tasks[PROBE_WAKEUP], err))
		return -1;
	timeline_end(&monitors->shared->timeline, &end);
	sample->timeline =
		packed_json(timeline_to_json(&monitors->shared->timeline, &monitors->start));
	return 0;
}

int monitors_close(struct monitors *monitors, struct error *err)
{
	int result = 0;

	if (!monitors)
		return 0;
	for (size_t i = 0; i < PROBES; i++) {
		if (task_stop(&monitors->tasks[i], err))
			result = -1;
		task_free(&monitors->tasks[i]);
	}
	munmap(monitors->shared, sizeof(*monitors->shared));
	bystanders_free(&monitors->bystanders);
	free(monitors);
	return result;
}
