#include "harness/sample/measure.h"

#include "harness/proc/signals.h"
#include "harness/proc/task.h"
#include "harness/sample/monitors.h"
#include "harness/sample/setup_facts.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/membound.h"
#include "harness/sys/memory.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"
#include "lib/util/units.h"

#define FIXED_HEAD_START_NS (500 * NS_PER_MS)
#define LONGEST_HEAD_START_NS (3 * NS_PER_S)
#define LONGEST_START_NS (60 * NS_PER_S)
#define ANNOUNCEMENT_LOOK_NS (10 * NS_PER_MS)
#define LOOK_EVERY_NS (100 * NS_PER_MS)
#define STEADY_LOOKS 3

struct timed_run {
	const struct sample_run *run;
	struct task tasks[ROLES];
	struct task *load; /* NULL under no_load */
	enum role culprit; /* whose log explains a failure */
	struct membound bound;
	struct strv devices; /* of the load's filesystem */
	struct monitors *monitors;
};

struct reading {
	struct load_progress_reading progress;
	struct cpu_time group_cpu[ROLES];
	struct usage_so_far usage[ROLES];
	struct device_counters device;
};

static int64_t written_to(dev_t device)
{
	return blockdev_counters(device).written_bytes;
}

static int job_work(const void *arg, struct shared *shared)
{
	const struct sample_run *run = arg;
	struct workspace space = run->job->space;

	if (run->alone_ns) {
		sleep_ns(run->alone_ns);
		return 0;
	}
	space.phases = &shared->phases;
	space.phases->device = run->job_place->target.counted;
	if (!run->load->work->run && !run->executor->plan->settings.probes &&
	    space.phases->device && run->job_place->target.spec->kind != TARGET_DIRECTORY)
		space.phases->device_written_bytes = written_to;
	return run->job->work->run(&space, &shared->error);
}

static int load_work(const void *arg, struct shared *shared)
{
	const struct owned_workspace *load = arg;
	struct workspace space = load->space;

	space.progress = &shared->progress;
	load_progress_start(space.progress);
	for (uint64_t pass = 0;; pass++) {
		space.data_seed = seed_mix(load->space.data_seed, pass);
		if (load->work->run(&space, &shared->error))
			return -1;
		load_progress_end_pass(space.progress);
	}
}

static int spawn(struct timed_run *timed, enum role role, const char *name, const struct work *work,
		 struct error *err)
{
	const struct local_executor *executor = timed->run->executor;
	struct task *task = &timed->tasks[role];

	if (task_spawn(task, name, work, err) ||
	    groups_attach(&executor->groups, role, task->worker, err) ||
	    membound_attach(&timed->bound, task->worker, err))
		return -1;
	return sample_run_confine(timed->run, task, err);
}

/* A load never ends by itself, so its end is a failure whatever its status. */
static int check_load(struct timed_run *timed, struct error *err)
{
	if (!timed->load || !timed->load->ended)
		return 0;
	timed->culprit = ROLE_LOAD;
	return task_outcome(timed->load, err) ? -1 : fail(err, "%s stopped", timed->load->name);
}

static int let_load_run(struct timed_run *timed, int64_t until_ns, struct error *err)
{
	return task_wait(timed->load, NULL, until_ns, err) ? -1 : check_load(timed, err);
}

static int64_t device_bytes(const struct timed_run *timed)
{
	const struct sample_run *run = timed->run;
	const struct device_counters now = blockdev_sum(&timed->devices);

	if (run->load_kind->device_use == DEVICE_UNCHECKED)
		return UNKNOWN;
	return run->load_kind->device_use == DEVICE_READ ? now.read_bytes : now.written_bytes;
}

/* Steady: the load, and its device if that can be seen, moved at several looks in a row. */
static int await_steady(struct timed_run *timed, int64_t start_ns, struct error *err)
{
	uint64_t position = 0;
	int64_t bytes = device_bytes(timed);
	uint32_t streak = 0;

	for (int64_t at = LOOK_EVERY_NS; streak < STEADY_LOOKS && at <= LONGEST_HEAD_START_NS;
	     at += LOOK_EVERY_NS) {
		const uint64_t last_position = position;
		const int64_t last_bytes = bytes;

		if (let_load_run(timed, start_ns + at, err))
			return -1;
		position = load_progress_read(&timed->load->shared->progress).position;
		bytes = device_bytes(timed);
		if (position > last_position && (bytes == UNKNOWN || bytes > last_bytes))
			streak++;
		else
			streak = 0;
	}
	return 0;
}

/* On a slow disk, filling memory may take longer still; the job then meets the rest of that. */
static int await_announcement(struct timed_run *timed, struct error *err)
{
	const int64_t deadline = now_ns() + LONGEST_START_NS;

	while (!timed->load->shared->progress.announced && now_ns() < deadline)
		if (let_load_run(timed, now_ns() + ANNOUNCEMENT_LOOK_NS, err))
			return -1;
	return 0;
}

static int give_head_start(struct timed_run *timed, struct error *err)
{
	const int64_t given_ns = timed->run->executor->plan->settings.head_start_ns;

	task_release(timed->load);
	if (timed->run->load_kind->announces && await_announcement(timed, err))
		return -1;
	if (given_ns != UNKNOWN)
		return let_load_run(timed, now_ns() + given_ns, err);
	if (timed->run->load_kind->opaque)
		return let_load_run(timed, now_ns() + FIXED_HEAD_START_NS, err);
	return await_steady(timed, now_ns(), err);
}

static void read_usage(const struct timed_run *timed, enum role role, struct reading *reading)
{
	if (role == ROLE_JOB || timed->load)
		reading->usage[role] = task_usage(&timed->tasks[role]);
}

/* Without cgroups, it comes from read_usage(). */
static int read_cpu(const struct timed_run *timed, enum role role, struct reading *reading,
		    struct error *err)
{
	const struct groups *groups = &timed->run->executor->groups;

	if (groups->method == ACCOUNTING_PROCESS_TREE || (role == ROLE_LOAD && !timed->load))
		return 0;
	return groups_cpu(groups, role, &reading->group_cpu[role], err);
}

static int read_load(const struct timed_run *timed, struct reading *reading, struct error *err)
{
	if (timed->load)
		reading->progress = load_progress_read(&timed->load->shared->progress);
	if (read_cpu(timed, ROLE_LOAD, reading, err))
		return -1;
	reading->device = blockdev_sum(&timed->devices);
	return 0;
}

/*
 * The load goes on while it is read, so its readings stand right beside those of the clock, and
 * the quickest nearest.
 */
static int read_before(const struct timed_run *timed, struct reading *reading, struct error *err)
{
	read_usage(timed, ROLE_JOB, reading);
	if (read_cpu(timed, ROLE_JOB, reading, err))
		return -1;
	read_usage(timed, ROLE_LOAD, reading);
	return read_load(timed, reading, err);
}

static int read_after(const struct timed_run *timed, struct reading *reading, struct error *err)
{
	if (read_load(timed, reading, err))
		return -1;
	read_usage(timed, ROLE_LOAD, reading);
	read_usage(timed, ROLE_JOB, reading);
	return read_cpu(timed, ROLE_JOB, reading, err);
}

static struct cpu_time cpu_change(const struct cpu_time *before, const struct cpu_time *after)
{
	return (struct cpu_time){
		.total_ns = counter_change(before->total_ns, after->total_ns),
		.user_ns = counter_change(before->user_ns, after->user_ns),
		.system_ns = counter_change(before->system_ns, after->system_ns),
	};
}

static struct faults faults_change(const struct faults *before, const struct faults *after)
{
	return (struct faults){
		.minor = counter_change(before->minor, after->minor),
		.major = counter_change(before->major, after->major),
	};
}

static struct io_bytes io_change(const struct io_bytes *before, const struct io_bytes *after)
{
	return (struct io_bytes){
		.fetched = counter_change(before->fetched, after->fetched),
		.dirtied = counter_change(before->dirtied, after->dirtied),
		.read_calls = counter_change(before->read_calls, after->read_calls),
		.write_calls = counter_change(before->write_calls, after->write_calls),
	};
}

static struct usage_so_far usage_between(const struct timed_run *timed, enum role role,
					 const struct reading *before, const struct reading *after)
{
	const struct usage_so_far *from = &before->usage[role];
	const struct usage_so_far *to = &after->usage[role];

	return (struct usage_so_far){
		.cpu = timed->run->executor->groups.method == ACCOUNTING_PROCESS_TREE ?
			       cpu_change(&from->cpu, &to->cpu) :
			       cpu_change(&before->group_cpu[role], &after->group_cpu[role]),
		.faults = faults_change(&from->faults, &to->faults),
		.io = io_change(&from->io, &to->io),
	};
}

static void record(const struct timed_run *timed, const struct reading *before,
		   const struct reading *after, struct sample *sample)
{
	const struct usage_so_far job = usage_between(timed, ROLE_JOB, before, after);
	const struct usage_so_far load = usage_between(timed, ROLE_LOAD, before, after);

	sample->job_cpu = job.cpu;
	sample->load_cpu = load.cpu;
	sample->job_faults = job.faults;
	sample->load_faults = load.faults;
	if (timed->run->executor->plan->settings.monitors) {
		sample->monitors[MONITOR_JOB_DIRTIED] = job.io.dirtied;
		sample->monitors[MONITOR_LOAD_DIRTIED] = load.io.dirtied;
	}
	sample->device_read_bytes =
		counter_change(before->device.read_bytes, after->device.read_bytes);
	sample->device_written_bytes =
		counter_change(before->device.written_bytes, after->device.written_bytes);
	sample->passes = (timed->run->load_kind->opaque ?
				  load_progress_passes_by_time :
				  load_progress_passes)(&before->progress, &after->progress);
	if (timed->run->load_kind->uncounted) {
		sample->load_read_bytes = load.io.fetched;
		sample->load_written_bytes = load.io.dirtied;
		sample->load_read_call_bytes = load.io.read_calls;
		sample->load_write_call_bytes = load.io.write_calls;
		return;
	}
	sample->load_read_bytes = after->progress.read_bytes - before->progress.read_bytes;
	sample->load_written_bytes = after->progress.written_bytes - before->progress.written_bytes;
}

static void tell(const struct sample_run *run, enum moment moment, struct sample *sample)
{
	const struct sample_disks disks = { { &run->place->target.disk,
					      &run->job_place->target.disk } };
	const struct observer *observer = &run->executor->observer;

	validity_follow(&disks, moment, sample);
	if (observer->moment)
		observer->moment(observer->arg, moment);
}

static int time_job(struct timed_run *timed, int64_t load_start_ns, struct sample *sample,
		    struct error *err)
{
	const struct plan *plan = timed->run->executor->plan;
	struct task *job = &timed->tasks[ROLE_JOB];
	struct reading before = { 0 };
	struct reading after = { 0 };
	int64_t start_ns;
	int64_t end_ns;

	if (monitors_start(timed->monitors, err))
		return -1;
	tell(timed->run, MOMENT_JOB_STARTS, sample);
	monitors_release(timed->monitors);
	if (read_before(timed, &before, err))
		return -1;
	start_ns = now_ns();
	task_release(job);
	if (task_wait(job, timed->load, timed->run->alone_ns ? NO_DEADLINE : plan_deadline_ns(plan),
		      err))
		return -1;
	end_ns = now_ns();
	if (read_after(timed, &after, err) || monitors_stop(timed->monitors, sample, err))
		return -1;

	if (signals_take_resumed())
		return fail(err, SUSPENDED_TEXT);
	if (job->shared->paused || (timed->load && timed->load->shared->paused))
		return fail(err, "%s was suspended during the sample",
			    job->shared->paused ? job->name : timed->load->name);
	if (check_load(timed, err))
		return -1;
	if (!job->ended)
		return fail(err, "the job ran past --timeout %s",
			    duration_about(plan->settings.timeout_ns).text);
	if (task_outcome(job, err))
		return -1;
	if (*job->shared->left)
		sample->left_running = xstrdup(job->shared->left);
	sample->wall_ns = end_ns - start_ns;
	sample->head_start_ns = timed->load ? start_ns - load_start_ns : 0;
	record(timed, &before, &after, sample);
	sample_take_phases(sample, &job->shared->phases);
	return 0;
}

static int time_under_load(struct timed_run *timed, struct sample *sample, struct error *err)
{
	const struct work job = { .function = job_work,
				  .arg = timed->run,
				  .hidden = &timed->run->job->hidden };
	const struct work load = { .function = load_work,
				   .arg = timed->run->load,
				   .hidden = &timed->run->load->hidden };
	int64_t load_start_ns;

	if (spawn(timed, ROLE_JOB, "the job", &job, err) ||
	    (timed->load && spawn(timed, ROLE_LOAD, "the load", &load, err)) ||
	    monitors_spawn(timed->monitors, err))
		return -1;
	signals_take_resumed();
	tell(timed->run, MOMENT_LOAD_STARTS, sample);
	load_start_ns = now_ns();
	if (timed->load && give_head_start(timed, err))
		return -1;
	return time_job(timed, load_start_ns, sample, err);
}

/* All of a guest's memory is a bound already. */
static int open_bound(struct timed_run *timed, struct error *err)
{
	const struct local_executor *executor = timed->run->executor;
	const uint64_t bytes = timed->run->memory_bound_bytes;
	const bool whole = executor->plan->in_guest && (int64_t)bytes >= memory_total_bytes();

	return membound_open(&timed->bound, &executor->groups, whole ? 0 : bytes, err);
}

/* Whatever else went wrong then, and even if nothing seemed to, the kill is the cause. */
static int time_within_bound(struct timed_run *timed, struct sample *sample, struct error *err)
{
	int result;

	if (open_bound(timed, err))
		return -1;
	result = time_under_load(timed, sample, err);
	if (membound_kills(&timed->bound) <= 0)
		return result ? -1 : membound_check_held(&timed->bound, err);
	return fail(err, "the OOM killer struck within the budget of %s; give %s a larger one",
		    size_exact(timed->run->memory_bound_bytes).text, timed->run->load->work->name);
}

int measure(const struct sample_run *run, struct sample *sample, struct error *err)
{
	struct timed_run timed = { .run = run, .tasks = { NO_TASK, NO_TASK }, .culprit = ROLE_JOB };
	struct error cause;
	bool failed;
	int result = 0;

	task_take_thawed();
	timed.load = run->load->work->run ? &timed.tasks[ROLE_LOAD] : NULL;
	groups_restore(&run->executor->groups);
	blockdev_of_filesystem(run->place->target.counted, &timed.devices);
	timed.monitors = monitors_new(&(struct monitored){ run, sample, &timed.tasks[ROLE_JOB],
							   timed.load, &timed.devices });
	failed = (run->memory_bound_bytes ? time_within_bound : time_under_load)(&timed, sample,
										 &cause);
	tell(run, MOMENT_JOB_ENDED, sample);
	for (size_t role = 0; role < ROLES; role++)
		task_kill(&timed.tasks[role]);
	for (size_t role = 0; role < ROLES; role++)
		if (task_stop(&timed.tasks[role], err))
			result = -1;
	if (monitors_close(timed.monitors, err))
		result = -1;
	if (membound_close(&timed.bound, err))
		result = -1;
	strv_free(&timed.devices);
	/* One that was found stuck earlier, such as a monitor, has put nothing in `err`. */
	if (task_any_stuck() && result == 0)
		result = fail(err, "%s", failed ? cause.text : "a process is stuck in the kernel");
	/* Only now, since it runs a program, which a cold job must not find in the cache. */
	if (!task_any_stuck()) {
		setup_facts_add(&run->place->target);
		setup_facts_add(&run->job_place->target);
	}

	/* A load of the user's own may have frozen it on purpose. */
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
		sample->error = xstrdup(cause.text);
		if (timed.tasks[timed.culprit].log)
			sample->log = xstrdup(timed.tasks[timed.culprit].log);
	}
	for (size_t role = 0; role < ROLES; role++)
		task_free(&timed.tasks[role]);
	return result;
}
