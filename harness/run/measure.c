#include "harness/run/measure.h"

#include "harness/run/signals.h"
#include "harness/run/task.h"
#include "harness/run/watch.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/membound.h"
#include "harness/sys/memory.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/random.h"
#include "lib/units.h"

#define FIXED_HEAD_START_NS (500 * NS_PER_MS)
#define LONGEST_HEAD_START_NS (3 * NS_PER_S)
#define LONGEST_START_NS (60 * NS_PER_S)
#define ANNOUNCEMENT_LOOK_NS (10 * NS_PER_MS)
#define LOOK_EVERY_NS (100 * NS_PER_MS)
#define STEADY_LOOKS 3

struct race {
	const struct trial *trial;
	struct task tasks[ROLES];
	struct task *load; /* NULL under no_load */
	enum role culprit; /* whose log explains a failure */
	struct membound bound;
	struct watch *watch;
};

struct reading {
	struct meter_reading meter;
	struct cpu_time cpu[ROLES];
	struct usage_so_far usage[ROLES];
	struct device_counters device;
};

static int64_t written_to(dev_t device)
{
	return blockdev_counters(device).written_bytes;
}

static int job_work(const void *arg, struct shared *shared)
{
	const struct trial *trial = arg;
	struct workspace space = trial->job->space;

	if (trial->alone_ns) {
		sleep_ns(trial->alone_ns);
		return 0;
	}
	space.tally = &shared->tally;
	space.tally->device = trial->job_site->target.counted;
	if (!trial->load->work->run && !trial->station->plan->probes && space.tally->device &&
	    trial->job_site->target.spec->kind != TARGET_DIRECTORY)
		space.tally->device_written_bytes = written_to;
	return trial->job->work->run(&space, &shared->error);
}

static int load_work(const void *arg, struct shared *shared)
{
	const struct berth *load = arg;
	struct workspace space = load->space;

	space.meter = &shared->meter;
	meter_start(space.meter);
	for (uint64_t pass = 0;; pass++) {
		space.data_seed = seed_mix(load->space.data_seed, pass);
		if (load->work->run(&space, &shared->error))
			return -1;
		meter_end_pass(space.meter);
	}
}

static int line_up(struct race *race, enum role role, const char *name, const struct work *work,
		   struct error *err)
{
	const struct station *station = race->trial->station;
	struct task *task = &race->tasks[role];

	if (task_spawn(task, name, work, err) ||
	    groups_attach(&station->groups, role, task->worker, err) ||
	    membound_attach(&race->bound, task->worker, err))
		return -1;
	return station_confine(station, task, err);
}

/* A load never ends by itself, so its end is a failure whatever its status. */
static int check_load(struct race *race, struct error *err)
{
	if (!race->load || !race->load->ended)
		return 0;
	race->culprit = ROLE_LOAD;
	return task_outcome(race->load, err) ? -1 : fail(err, "%s stopped", race->load->name);
}

static int let_load_run(struct race *race, int64_t until_ns, struct error *err)
{
	return task_wait(race->load, NULL, until_ns, err) ? -1 : check_load(race, err);
}

static int64_t device_bytes(const struct trial *trial)
{
	const struct device_counters now = blockdev_counters(trial->site->target.counted);

	if (trial->load_kind->device_use == DEVICE_UNCHECKED)
		return UNKNOWN;
	return trial->load_kind->device_use == DEVICE_READ ? now.read_bytes : now.written_bytes;
}

/* Steady: the load, and its device if that can be seen, moved at several looks in a row. */
static int await_steady(struct race *race, int64_t start_ns, struct error *err)
{
	uint64_t position = 0;
	int64_t bytes = device_bytes(race->trial);
	uint32_t streak = 0;

	for (int64_t at = LOOK_EVERY_NS; streak < STEADY_LOOKS && at <= LONGEST_HEAD_START_NS;
	     at += LOOK_EVERY_NS) {
		const uint64_t last_position = position;
		const int64_t last_bytes = bytes;

		if (let_load_run(race, start_ns + at, err))
			return -1;
		position = meter_read(&race->load->shared->meter).position;
		bytes = device_bytes(race->trial);
		if (position > last_position && (bytes == UNKNOWN || bytes > last_bytes))
			streak++;
		else
			streak = 0;
	}
	return 0;
}

/* On a slow disk, filling memory may take longer still; the job then meets the rest of that. */
static int await_announcement(struct race *race, struct error *err)
{
	const int64_t deadline = now_ns() + LONGEST_START_NS;

	while (!race->load->shared->meter.announced && now_ns() < deadline)
		if (let_load_run(race, now_ns() + ANNOUNCEMENT_LOOK_NS, err))
			return -1;
	return 0;
}

static int give_head_start(struct race *race, struct error *err)
{
	const int64_t given_ns = race->trial->station->plan->head_start_ns;

	task_release(race->load);
	if (race->trial->load_kind->announces && await_announcement(race, err))
		return -1;
	if (given_ns != UNKNOWN)
		return let_load_run(race, now_ns() + given_ns, err);
	if (race->trial->load_kind->opaque)
		return let_load_run(race, now_ns() + FIXED_HEAD_START_NS, err);
	return await_steady(race, now_ns(), err);
}

static int read_cpu(const struct race *race, enum role role, struct reading *reading,
		    struct error *err)
{
	const struct groups *groups = &race->trial->station->groups;

	if (groups->method != ACCOUNTING_PROCESS_TREE)
		return groups_cpu(groups, role, &reading->cpu[role], err);
	reading->cpu[role] = task_usage(&race->tasks[role]).cpu;
	return 0;
}

/* Walking the processes is slow, so this comes before all other readings, and after them. */
static void read_usage(const struct race *race, struct reading *reading)
{
	reading->usage[ROLE_JOB] = task_usage(&race->tasks[ROLE_JOB]);
	if (race->load)
		reading->usage[ROLE_LOAD] = task_usage(race->load);
}

/* The load goes on while it is read, so this stands right beside the reading of the clock. */
static int read_load(const struct race *race, struct reading *reading, struct error *err)
{
	if (race->load) {
		reading->meter = meter_read(&race->load->shared->meter);
		if (read_cpu(race, ROLE_LOAD, reading, err))
			return -1;
	}
	reading->device = blockdev_counters(race->trial->site->target.counted);
	return 0;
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

static void record(const struct race *race, const struct reading *before,
		   const struct reading *after, struct sample *sample)
{
	sample->job_cpu = cpu_change(&before->cpu[ROLE_JOB], &after->cpu[ROLE_JOB]);
	sample->load_cpu = cpu_change(&before->cpu[ROLE_LOAD], &after->cpu[ROLE_LOAD]);
	sample->job_faults =
		faults_change(&before->usage[ROLE_JOB].faults, &after->usage[ROLE_JOB].faults);
	sample->load_faults =
		faults_change(&before->usage[ROLE_LOAD].faults, &after->usage[ROLE_LOAD].faults);
	for (size_t role = 0; race->watch && role < ROLES && file_exists("/proc/self/io"); role++)
		sample->monitors[MONITOR_JOB_DIRTIED + role] = counter_change(
			before->usage[role].dirtied_bytes, after->usage[role].dirtied_bytes);
	sample->device_read_bytes =
		counter_change(before->device.read_bytes, after->device.read_bytes);
	sample->device_written_bytes =
		counter_change(before->device.written_bytes, after->device.written_bytes);
	sample->passes = (race->trial->load_kind->opaque ? meter_passes_by_time : meter_passes)(
		&before->meter, &after->meter);
	if (race->trial->load_kind->uncounted)
		return;
	sample->load_read_bytes = after->meter.read_bytes - before->meter.read_bytes;
	sample->load_written_bytes = after->meter.written_bytes - before->meter.written_bytes;
}

static void tell(const struct trial *trial, enum moment moment, struct sample *sample)
{
	const struct sample_disks disks = { { &trial->site->target.disk,
					      &trial->job_site->target.disk } };
	const struct observer *observer = &trial->station->observer;

	validity_follow(&disks, moment, sample);
	if (observer->moment)
		observer->moment(observer->arg, moment);
}

static int time_job(struct race *race, int64_t load_start_ns, struct sample *sample,
		    struct error *err)
{
	const struct plan *plan = race->trial->station->plan;
	struct task *job = &race->tasks[ROLE_JOB];
	struct reading before = { 0 };
	struct reading after = { 0 };
	int64_t start_ns;
	int64_t end_ns;

	tell(race->trial, MOMENT_JOB_STARTS, sample);
	read_usage(race, &before);
	watch_start(race->watch);
	if (read_cpu(race, ROLE_JOB, &before, err) || read_load(race, &before, err))
		return -1;
	start_ns = now_ns();
	task_release(job);
	if (task_wait(job, race->load, race->trial->alone_ns ? NO_DEADLINE : plan_deadline_ns(plan),
		      err))
		return -1;
	end_ns = now_ns();
	if (read_load(race, &after, err) || read_cpu(race, ROLE_JOB, &after, err) ||
	    watch_finish(race->watch, sample, err))
		return -1;
	read_usage(race, &after);

	if (signals_take_resumed())
		return fail(err, SUSPENDED_TEXT);
	if (job->shared->paused || (race->load && race->load->shared->paused))
		return fail(err, "%s was suspended during the sample",
			    job->shared->paused ? job->name : race->load->name);
	if (check_load(race, err))
		return -1;
	if (!job->ended)
		return fail(err, "the job ran past --timeout %s",
			    duration_about(plan->timeout_ns).text);
	if (task_outcome(job, err))
		return -1;
	sample->wall_ns = end_ns - start_ns;
	sample->head_start_ns = race->load ? start_ns - load_start_ns : 0;
	record(race, &before, &after, sample);
	sample_take_tally(sample, &job->shared->tally);
	return 0;
}

static int run_race(struct race *race, struct sample *sample, struct error *err)
{
	const struct work job = { .function = job_work, .arg = race->trial };
	const struct work load = { .function = load_work, .arg = race->trial->load };
	int64_t load_start_ns;

	if (line_up(race, ROLE_JOB, "the job", &job, err) ||
	    (race->load && line_up(race, ROLE_LOAD, "the load", &load, err)) ||
	    watch_line_up(race->watch, err))
		return -1;
	signals_take_resumed();
	tell(race->trial, MOMENT_LOAD_STARTS, sample);
	load_start_ns = now_ns();
	if (race->load && give_head_start(race, err))
		return -1;
	return time_job(race, load_start_ns, sample, err);
}

/* All of a guest's memory is a bound already. */
static int open_bound(struct race *race, struct error *err)
{
	const struct station *station = race->trial->station;
	const uint64_t bytes = race->trial->memory_bound_bytes;
	const bool whole = station->plan->in_guest && (int64_t)bytes >= memory_total_bytes();

	return membound_open(&race->bound, &station->groups, whole ? 0 : bytes, err);
}

/* Whatever else went wrong then, and even if nothing seemed to, the kill is the cause. */
static int run_bounded_race(struct race *race, struct sample *sample, struct error *err)
{
	int result;

	if (open_bound(race, err))
		return -1;
	result = run_race(race, sample, err);
	if (membound_kills(&race->bound) <= 0)
		return result;
	return fail(err, "the OOM killer struck within the budget of %s; give %s a larger one",
		    size_exact(race->trial->memory_bound_bytes).text,
		    race->trial->load->work->name);
}

int measure(const struct trial *trial, struct sample *sample, struct error *err)
{
	struct race race = { .trial = trial, .tasks = { NO_TASK, NO_TASK }, .culprit = ROLE_JOB };
	struct error cause;
	bool failed;
	int result = 0;

	task_take_thawed();
	race.load = trial->load->work->run ? &race.tasks[ROLE_LOAD] : NULL;
	race.watch = watch_new(trial, &race.tasks[ROLE_JOB], race.load);
	failed = (trial->memory_bound_bytes ? run_bounded_race : run_race)(&race, sample, &cause);
	tell(trial, MOMENT_JOB_ENDED, sample);
	for (size_t role = 0; role < ROLES; role++)
		task_kill(&race.tasks[role]);
	for (size_t role = 0; role < ROLES; role++)
		if (task_stop(&race.tasks[role], err))
			result = -1;
	if (watch_close(race.watch, err))
		result = -1;
	if (membound_close(&race.bound, err))
		result = -1;

	/* A load of the user's own may have frozen it on purpose. */
	if (task_take_thawed() && !trial->load_kind->works_at_top)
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
		if (race.tasks[race.culprit].log)
			sample->log = xstrdup(race.tasks[race.culprit].log);
	}
	for (size_t role = 0; role < ROLES; role++)
		task_free(&race.tasks[role]);
	return result;
}
