#include "harness/run/watch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "harness/run/probes.h"
#include "harness/run/timeline.h"
#include "harness/sys/activity.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/bystanders.h"
#include "lib/clock.h"
#include "lib/file.h"

/* No multiple of the kernel's tick, or the sleeper would always wake at the same point of one. */
#define WAKE_EVERY_NS (97 * NS_PER_MS + 300 * NS_PER_US)
#define WAKES_PER_POINT 5U

/* Shared with the watching processes. */
struct findings {
	struct probe_log probes[PROBES];
	struct timeline timeline;
};

struct watch {
	const struct trial *trial;
	const struct task *job;
	const struct task *load;
	struct task tasks[PROBES];
	struct findings *shared;

	struct bystanders bystanders;
	int64_t swapped_pages;
	int64_t throttlings;
	struct point start;
};

static int64_t cpu_of(const struct watch *watch, enum role role)
{
	const struct groups *groups = &watch->trial->station->groups;
	const struct task *task = role == ROLE_JOB ? watch->job : watch->load;

	if (!task)
		return 0;
	return groups->method == ACCOUNTING_PROCESS_TREE ? task_usage(task).cpu.total_ns :
							   groups_total_ns(groups, role);
}

static int64_t stall_of(const struct watch *watch, const char *resource)
{
	AUTO_FREE char *text = groups_pressure(&watch->trial->station->groups, ROLE_JOB, resource);

	return activity_parse_stall_ns(text);
}

static struct point read_point(const struct watch *watch, int64_t *cpus)
{
	AUTO_FREE char *stat = file_text("/proc/stat");
	const struct cpu_activity activity = activity_parse_cpus(stat);
	const struct device_counters device = blockdev_counters(watch->trial->site->target.counted);
	const bool counts = watch->load && !watch->trial->load_kind->opaque;
	struct point point = { {
		[MONITOR_JOB_CPU] = cpu_of(watch, ROLE_JOB),
		[MONITOR_CPU_STALL] = stall_of(watch, "cpu"),
		[MONITOR_IO_STALL] = stall_of(watch, "io"),
		[MONITOR_MEMORY_STALL] = stall_of(watch, "memory"),
		[MONITOR_IDLE] = activity.idle_ns,
		[MONITOR_STEAL] =
			watch->trial->station->plan->steal_hidden ? UNKNOWN : activity.steal_ns,
		[MONITOR_DEVICE_BUSY] = device.busy_ns,
		[MONITOR_DEVICE_REQUESTS] = device.requests,
		[MONITOR_DEVICE_WAIT] = device.wait_ns,
		[MONITOR_DEVICE_FLUSHES] = device.flushes,
		[TRACK_TIME] = now_ns(),
		[TRACK_LOAD_CPU] = cpu_of(watch, ROLE_LOAD),
		[TRACK_LOAD_POSITION] =
			counts ?
				(int64_t)(meter_read(&watch->load->shared->meter).position / 1000) :
				UNKNOWN,
		[TRACK_DEVICE_READ] = device.read_bytes,
		[TRACK_DEVICE_WRITTEN] = device.written_bytes,
	} };

	for (size_t i = 0; i < PROBES; i++)
		point.values[TRACK_WORST + i] =
			atomic_exchange(&watch->shared->probes[i].recent_worst_ns, UNKNOWN);
	*cpus = activity.cpus;
	return point;
}

static int keep_timeline(const void *arg, struct shared *unused)
{
	const struct watch *watch = arg;
	struct timeline *timeline = &watch->shared->timeline;
	int64_t cpus;

	(void)unused;
	prctl(PR_SET_TIMERSLACK, 1UL);
	for (;;) {
		struct point point;

		for (uint64_t i = 0; i < (uint64_t)WAKES_PER_POINT << timeline->halvings; i++)
			probe_wakeup(now_ns() + WAKE_EVERY_NS,
				     &watch->shared->probes[PROBE_WAKEUP]);
		point = read_point(watch, &cpus);
		timeline_add(timeline, &point);
	}
	return 0;
}

static int keep_reading(const void *arg, struct shared *shared)
{
	const struct watch *watch = arg;

	return probe_reads(watch->trial->job_site->home, &watch->shared->probes[PROBE_READ],
			   &shared->error);
}

static int keep_syncing(const void *arg, struct shared *shared)
{
	const struct watch *watch = arg;

	return probe_fsyncs(watch->trial->job_site->home, &watch->shared->probes[PROBE_FSYNC],
			    &shared->error);
}

struct watch *watch_new(const struct trial *trial, const struct task *job, const struct task *load)
{
	struct watch *watch;
	void *shared;

	/* The load by itself needs no watching, but must meet the probes as it does with the job.
	 */
	if (!trial->station->plan->monitors || (trial->alone_ns && !trial->station->plan->probes))
		return NULL;
	shared = mmap(NULL, sizeof(struct findings), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	watch = xcalloc(1, sizeof(*watch));
	*watch = (struct watch){
		.trial = trial,
		.job = job,
		.load = load,
		.tasks = { NO_TASK, NO_TASK, NO_TASK },
		.shared = must(shared == MAP_FAILED ? NULL : shared),
	};
	return watch;
}

int watch_line_up(struct watch *watch, struct error *err)
{
	static const char *const names[PROBES] = { "the monitor", "the read probe",
						   "the fsync probe" };
	const struct work works[PROBES] = {
		[PROBE_WAKEUP] = { .function = keep_timeline, .arg = watch },
		[PROBE_READ] = { .function = keep_reading, .arg = watch },
		[PROBE_FSYNC] = { .function = keep_syncing, .arg = watch },
	};

	for (size_t i = 0; watch && i < PROBES; i++) {
		const struct station *station = watch->trial->station;

		if (i != PROBE_WAKEUP &&
		    (!station->plan->probes ||
		     get_flag(watch->trial->job_site->target.facts, "in_memory")))
			continue;
		if (task_spawn(&watch->tasks[i], names[i], &works[i], err) ||
		    station_confine(station, &watch->tasks[i], err))
			return -1;
	}
	return 0;
}

void watch_start(struct watch *watch)
{
	int64_t cpus;

	if (!watch)
		return;
	watch->bystanders = bystanders_read();
	watch->swapped_pages = activity_swapped_pages();
	watch->throttlings = activity_throttlings(&watch->trial->station->throttles);
	for (size_t i = 0; i < PROBES; i++)
		if (watch->tasks[i].shared)
			task_release(&watch->tasks[i]);
	watch->start = read_point(watch, &cpus);
}

static void record_machine(struct watch *watch, struct sample *sample)
{
	struct bystanders now = bystanders_read();
	const struct bystander_time time = bystanders_between(&watch->bystanders, &now);
	int64_t *seen = sample->monitors;

	seen[MONITOR_KERNEL_THREADS] = time.kernel_ns;
	seen[MONITOR_OTHER_PROCESSES] = time.others_ns;
	seen[MONITOR_SWAPPED] = counter_change(watch->swapped_pages, activity_swapped_pages());
	seen[MONITOR_THROTTLINGS] = counter_change(
		watch->throttlings, activity_throttlings(&watch->trial->station->throttles));
	sample->threads = packed_json(time.busiest);
	bystanders_free(&now);
}

int watch_finish(struct watch *watch, struct sample *sample, struct error *err)
{
	struct point end;

	if (!watch)
		return 0;
	end = read_point(watch, &sample->monitors[MONITOR_CPUS]);
	for (size_t i = 0; i < MONITORS_IN_TIMELINE; i++)
		sample->monitors[i] = counter_change(watch->start.values[i], end.values[i]);
	for (size_t i = 0; i < PROBES; i++) {
		AUTO_FREE struct probe_log *log = xcalloc(1, sizeof(*log));
		const struct task *task = &watch->tasks[i];

		if (task->shared && task->shared->error.text[0])
			return task_outcome(task, err);
		memcpy(log, &watch->shared->probes[i], sizeof(*log));
		probe_figures(log, end.values[TRACK_TIME],
			      &sample->monitors[MONITOR_PROBES + i * PROBE_FIGURES]);
	}
	record_machine(watch, sample);

	/* The timeline is ours once its keeper has gone. A point may have come in meanwhile. */
	if (task_stop(&watch->tasks[PROBE_WAKEUP], err))
		return -1;
	timeline_end(&watch->shared->timeline, &end);
	sample->timeline = packed_json(timeline_to_json(&watch->shared->timeline, &watch->start));
	return 0;
}

int watch_close(struct watch *watch, struct error *err)
{
	int result = 0;

	if (!watch)
		return 0;
	for (size_t i = 0; i < PROBES; i++) {
		if (task_stop(&watch->tasks[i], err))
			result = -1;
		task_free(&watch->tasks[i]);
	}
	munmap(watch->shared, sizeof(*watch->shared));
	bystanders_free(&watch->bystanders);
	free(watch);
	return result;
}
