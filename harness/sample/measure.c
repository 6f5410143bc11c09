/* The timed part of a sample: start the load, time the job, stop both. */
#include "harness/sample/sample_run.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "harness/proc/signals.h"
#include "harness/sample/monitors.h"
#include "harness/sample/tuning.h"
#include "harness/sys/membound.h"
#include "harness/sys/memory.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

/* The kernel counts resident pages in batches, and a process touches a few more as it ends. */
#define RSS_SLACK_KIB 512

struct timed_run {
	const struct sample_run *run;
	struct task job;
	struct running_loads loads;
	struct membound bound;
	struct monitors monitors;
	int figures_fd; /* or -1 */
};

struct reading {
	struct cpu_time group_cpu[ROLES];
	struct usage_so_far job_usage;
	struct device_counters device;
	int64_t backlog_bytes;
};

static int64_t written_to(dev_t device)
{
	return blockdev_counters(device).written_bytes;
}

static int job_work(const void *arg, struct shared *shared)
{
	const struct timed_run *timed = arg;
	const struct sample_run *run = timed->run;
	struct workspace space = run->job->space;
	struct rusage usage = { 0 };
	int result;

	shared->phases.released_cpu_ns = own_cpu_ns();
	shared->phases.start_ns = now_ns();
	if (run->alone_ns) {
		sleep_ns(run->alone_ns);
		return 0;
	}
	space.figures_fd = timed->figures_fd;
	space.phases = &shared->phases;
	space.phases->device = run->job_target->target.counted;
	if (!run->worker_count && !run->settings->probes && space.phases->device &&
	    run->job_target->target.spec->kind != TARGET_DIRECTORY)
		space.phases->device_written_bytes = written_to;
	result = run->job->work->run(&space, &shared->error);
	getrusage(RUSAGE_SELF, &usage);
	shared->phases.inherited_rss_kib = usage.ru_maxrss;
	return result;
}

int sample_run_confine(const struct sample_run *run, const struct task *task, struct error *err)
{
	const struct local_executor *executor = run->executor;

	if (executor->plan->settings.cpus &&
	    sched_setaffinity(task->worker, sizeof(executor->cpus), &executor->cpus))
		return fail_errno(err, "cannot confine %s to its CPUs", task->name);
	return 0;
}

/* Every process of the job and the loads starts here, and waits until it is released. */
static int spawn(struct timed_run *timed, const struct setup *setup, struct task *task,
		 const char *name, const struct work *work, struct error *err)
{
	if (task_spawn(task, name, work, err) ||
	    tuning_attach(timed->run->tuning, setup, task->worker, err) ||
	    membound_attach(&timed->bound, task->worker, err))
		return -1;
	return sample_run_confine(timed->run, task, err);
}

/* Without cgroups, the CPU time comes from the processes' own usage. */
static int read_cpu(const struct timed_run *timed, enum role role, struct reading *reading,
		    struct error *err)
{
	const struct groups *groups = timed->run->groups;

	if (groups->method == ACCOUNTING_PROCESS_TREE || (role == ROLE_LOAD && !timed->loads.count))
		return 0;
	return groups_cpu(groups, role, &reading->group_cpu[role], err);
}

static int read_loads(struct timed_run *timed, enum span_end end, struct reading *reading,
		      struct error *err)
{
	running_loads_read_progress(&timed->loads, end);
	if (read_cpu(timed, ROLE_LOAD, reading, err))
		return -1;
	reading->device = blockdev_sum(&timed->loads.devices);
	return 0;
}

/*
 * The loads go on while they are read, so their readings stand right beside those of the clock, and
 * the quickest nearest.
 */
static int read_before(struct timed_run *timed, struct reading *reading, struct error *err)
{
	reading->job_usage = task_usage(&timed->job);
	if (read_cpu(timed, ROLE_JOB, reading, err))
		return -1;
	reading->device = blockdev_sum(&timed->loads.devices);
	reading->backlog_bytes = running_loads_backlog_bytes(&timed->loads, &reading->device);
	running_loads_read_usage(&timed->loads, SPAN_START);
	return read_loads(timed, SPAN_START, reading, err);
}

static int read_after(struct timed_run *timed, struct reading *reading, struct error *err)
{
	if (read_loads(timed, SPAN_END, reading, err))
		return -1;
	running_loads_read_usage(&timed->loads, SPAN_END);
	reading->job_usage = task_usage(&timed->job);
	return read_cpu(timed, ROLE_JOB, reading, err);
}

/* What the device wrote of the loads' backlog: at most what their bytes and the job's leave. */
static int64_t drained_bytes(const struct sample *sample, int64_t backlog_bytes, int64_t job_bytes)
{
	const int64_t rest = sample->device_written_bytes - sample->load_written_bytes - job_bytes;

	if (sample->device_written_bytes == UNKNOWN || sample->load_written_bytes == UNKNOWN)
		return UNKNOWN;
	return max_i64(min_i64(backlog_bytes, rest), 0);
}

/* Unknown where the largest process may be a fork of contest, as it is for its built-in jobs. */
static int64_t max_rss_kib(const struct shared *job)
{
	const int64_t peak_kib = job->reaped_max_rss_kib;

	return peak_kib > job->phases.inherited_rss_kib + RSS_SLACK_KIB ? peak_kib : UNKNOWN;
}

/* The work before the exec is contest's, mostly system calls, and is not in the job's Time. */
static void leave_out_setup(const struct job_phases *phases, struct cpu_time *cpu)
{
	const int64_t setup_ns = phases->exec_cpu_ns - phases->released_cpu_ns;

	if (setup_ns <= 0 || cpu->total_ns <= setup_ns)
		return;
	cpu->total_ns -= setup_ns;
	if (cpu->system_ns > 0)
		cpu->system_ns -= min_i64(setup_ns, cpu->system_ns);
}

static void record(const struct timed_run *timed, const struct reading *before,
		   const struct reading *after, struct sample *sample)
{
	const struct usage_so_far job = usage_change(&before->job_usage, &after->job_usage);
	const struct usage_so_far load = running_loads_usage(&timed->loads);

	sample->job_cpu = job.cpu;
	sample->load_cpu = load.cpu;
	if (timed->run->groups->method != ACCOUNTING_PROCESS_TREE) {
		sample->job_cpu =
			cpu_change(&before->group_cpu[ROLE_JOB], &after->group_cpu[ROLE_JOB]);
		sample->load_cpu =
			cpu_change(&before->group_cpu[ROLE_LOAD], &after->group_cpu[ROLE_LOAD]);
	}
	leave_out_setup(&timed->job.shared->phases, &sample->job_cpu);
	sample->monitors[MONITOR_MAX_RSS] = max_rss_kib(timed->job.shared);
	sample->job_faults = job.faults;
	sample->load_faults = load.faults;
	if (timed->run->settings->monitors) {
		sample->monitors[MONITOR_JOB_DIRTIED] = job.io.dirtied;
		sample->monitors[MONITOR_LOAD_DIRTIED] = load.io.dirtied;
	}
	sample->device_read_bytes =
		counter_change(before->device.read_bytes, after->device.read_bytes);
	sample->device_written_bytes =
		counter_change(before->device.written_bytes, after->device.written_bytes);
	running_loads_record(&timed->loads, sample);
	sample->drained_bytes =
		drained_bytes(sample, before->backlog_bytes, max_i64(job.io.dirtied, 0));
}

static void announce_moment(const struct sample_run *run, enum moment moment, struct sample *sample)
{
	const struct sample_disks disks = { { &run->load_target->target.disk,
					      &run->job_target->target.disk } };
	const struct observer *observer = &run->executor->observer;

	validity_note_moment(&disks, moment, sample);
	if (observer->moment)
		observer->moment(observer->arg, moment);
}

static int time_job(struct timed_run *timed, int64_t load_start_ns, struct sample *sample,
		    struct error *err)
{
	const int64_t timeout_ns = timed->run->settings->timeout_ns;
	struct task *job = &timed->job;
	struct reading before = { 0 };
	struct reading after = { 0 };
	int64_t start_ns;
	int64_t end_ns;
	int64_t limit_ns;

	if (monitors_start(&timed->monitors, err))
		return -1;
	announce_moment(timed->run, MOMENT_JOB_STARTS, sample);
	monitors_release(&timed->monitors);
	if (read_before(timed, &before, err))
		return -1;
	start_ns = now_ns();
	task_release(job);
	if (running_loads_wait(&timed->loads, job,
			       timed->run->alone_ns || timeout_ns == UNKNOWN ?
				       NO_DEADLINE :
				       now_ns() + timeout_ns,
			       err))
		return -1;
	end_ns = now_ns();
	limit_ns = job_phases_time_ns(&job->shared->phases, timeout_ns);
	if (read_after(timed, &after, err) || monitors_stop(&timed->monitors, sample, err))
		return -1;

	sample->invalid = signals_take_resumed();
	if (sample->invalid)
		return fail(err, SUSPENDED_TEXT);
	if (job->shared->paused)
		return fail(err, "%s was suspended during the sample", job->name);
	if (running_loads_check(&timed->loads, err))
		return -1;
	if (!job->ended) {
		sample->timed_out = true;
		sample->limit_ns = limit_ns;
		return fail(err, "the job ran past --timeout %s", duration_about(timeout_ns).text);
	}
	if (task_outcome(job, err) || running_loads_await_accounts(&timed->loads, err))
		return -1;
	if (timed->figures_fd >= 0 &&
	    reported_read(timed->figures_fd, &sample->job_figures.reported,
			  &sample->job_figures.reported_count, err))
		return -1;
	if (*job->shared->left)
		sample->left_running = text_intern(job->shared->left);
	sample->wall_ns = job->shared->end_ns - job->shared->phases.start_ns;
	sample->load_wall_ns = end_ns - start_ns;
	sample->head_start_ns = timed->loads.count ? start_ns - load_start_ns : 0;
	record(timed, &before, &after, sample);
	sample_take_phases(sample, &job->shared->phases);
	return 0;
}

static int time_under_load(struct timed_run *timed, struct sample *sample, struct error *err)
{
	const struct work job = { .function = job_work,
				  .arg = timed,
				  .fds = &timed->figures_fd,
				  .fd_count = timed->figures_fd >= 0,
				  .hidden = &timed->run->job->hidden };
	int64_t load_start_ns;

	if (spawn(timed, timed->run->job_setup, &timed->job, "the job", &job, err))
		return -1;
	for (size_t i = 0; i < timed->loads.count; i++) {
		struct running_worker *worker = &timed->loads.workers[i];

		if (spawn(timed, worker->of->setup, &worker->task, worker->name, &worker->work,
			  err))
			return -1;
	}
	if (monitors_spawn(&timed->monitors, err))
		return -1;
	signals_take_resumed();
	announce_moment(timed->run, MOMENT_LOAD_STARTS, sample);
	load_start_ns = now_ns();
	if (running_loads_give_head_start(&timed->loads, err))
		return -1;
	return time_job(timed, load_start_ns, sample, err);
}

/* An OOM kill within the bound is the cause of failure, whatever else went wrong or did not. */
static int time_within_bound(struct timed_run *timed, struct sample *sample, struct error *err)
{
	const uint64_t bytes = timed->run->memory_bound_bytes;
	/* All of a guest's memory is a bound already. */
	const bool whole = timed->run->plan->in_guest && (int64_t)bytes >= memory_total_bytes();
	int result;

	if (membound_open(&timed->bound, timed->run->groups, whole ? 0 : bytes, err))
		return -1;
	result = time_under_load(timed, sample, err);
	if (membound_kills(&timed->bound) <= 0)
		return result ? -1 : membound_check_held(&timed->bound, err);
	return fail(err, "the OOM killer struck within the budget of %s; give %s a larger one",
		    size_exact(bytes).text, timed->run->load_kind->work.name);
}

static int stop_all(struct timed_run *timed, struct error *err)
{
	int result;

	task_kill(&timed->job);
	for (size_t i = 0; i < timed->loads.count; i++)
		task_kill(&timed->loads.workers[i].task);
	result = task_stop(&timed->job, err);
	for (size_t i = 0; i < timed->loads.count; i++)
		if (task_stop(&timed->loads.workers[i].task, FIRST_ERROR(result, err)))
			result = -1;
	if (monitors_close(&timed->monitors, FIRST_ERROR(result, err)))
		result = -1;
	return membound_close(&timed->bound, FIRST_ERROR(result, err)) ? -1 : result;
}

int measure(const struct sample_run *run, struct sample *sample, struct error *err)
{
	struct timed_run timed = { .run = run, .job = NO_TASK, .figures_fd = -1 };
	const struct workspace *space = &run->job->space;
	/* The job's directories are contest's doing, so they are read now, and held in memory. */
	int held[] = { open(space->target, O_PATH | O_CLOEXEC),
		       open(space->kept, O_PATH | O_CLOEXEC),
		       open(space->scratch, O_PATH | O_CLOEXEC) };
	struct error cause;
	bool failed;
	int result;

	task_take_thawed();
	groups_restore(run->groups);
	timed.monitors = (struct monitors){ .run = run, .job = &timed.job, .loads = &timed.loads };
	monitors_open(&timed.monitors);
	failed = running_loads_open(&timed.loads, run, &cause) ||
		 (run->plan->job->reports_figures &&
		  (timed.figures_fd = reported_open(&cause)) < 0) ||
		 (run->memory_bound_bytes ? time_within_bound : time_under_load)(&timed, sample,
										 &cause);
	announce_moment(run, MOMENT_JOB_ENDED, sample);
	if (tuning_end(run->tuning, failed ? &(struct error){ 0 } : &cause))
		failed = true;
	result = stop_all(&timed, err);
	close_at(&timed.figures_fd);
	for (size_t i = 0; i < COUNT_OF(held); i++)
		close_at(&held[i]);
	/* A process that was found stuck earlier, such as a monitor, has put nothing in `err`. */
	if (task_any_stuck() && result == 0)
		result = fail(err, "%s", failed ? cause.text : "a process is stuck in the kernel");
	/* The facts come only now: they need a program, which a cold job must not find cached. */
	if (!task_any_stuck()) {
		target_describe_settings(&run->load_target->target);
		target_describe_settings(&run->job_target->target);
	}

	/* A load of the user's own may have frozen the filesystem on purpose. */
	if (task_take_thawed() && !run->load_kind->works_at_top)
		failed = fail(&cause, "the filesystem was frozen, and contest has thawed it");

	/* Whatever holds a process now has held it during the sample too. */
	if (task_any_stuck() && !signals_interrupted()) {
		sample->error = xstrdup(err->text);
	} else if (task_any_stuck() || (failed && signals_check(err))) {
		/* A sample that was cut short by the user has not failed, and is not recorded. */
		sample->wall_ns = UNKNOWN;
		result = -1;
	} else if (failed) {
		const struct task *culprit = timed.loads.failed ? timed.loads.failed : &timed.job;

		sample->error = xstrdup(cause.text);
		sample->log = culprit->log ? xstrdup(culprit->log) : NULL;
	}
	task_free(&timed.job);
	running_loads_free(&timed.loads);
	return result;
}
