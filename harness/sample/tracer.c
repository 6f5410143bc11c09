/* --during: the user's tracer, which runs for the timed span in a folder for that sample. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/record/output.h"
#include "harness/sample/monitors.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

#define OUTPUT_NAME "output.txt"
#define POLL_NS (10 * NS_PER_MS)
#define QUIET_POLLS 3
#define LONGEST_START_NS (5 * NS_PER_S)
#define INTERRUPT_PATIENCE_NS (5 * NS_PER_S)
#define TERMINATE_PATIENCE_NS (10 * NS_PER_S)

struct tracing {
	char *folder;
	bool interrupted;
};

static bool is_wanted(const struct sample_run *run)
{
	return *run->settings->during && !run->alone_ns;
}

static int run_tracer(const void *arg, struct shared *shared)
{
	const struct monitor_run *monitor = arg;
	const struct tracing *tracing = monitor->state;
	AUTO_FREE char *job = xprintf("%d", monitor->of->job->worker);
	AUTO_CLOSE int output = -1;

	if (chdir(tracing->folder) ||
	    (output = open(OUTPUT_NAME, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0644)) <
		    0)
		return fail_errno(&shared->error, "cannot write in %s", tracing->folder);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	setenv("CONTEST_JOB_PID", job, 1);
	return hooks_exec(monitor->of->run, monitor->of->run->settings->during, &shared->error);
}

/* A tracer that has ended well by itself, such as "cat /proc/vmstat", has done its work. */
static int check_running(struct monitor_run *monitor, int64_t until_ns, struct error *err)
{
	const struct tracing *tracing = monitor->state;

	if (task_wait(&monitor->task, until_ns, err))
		return -1;
	if (monitor->task.ended && task_outcome(&monitor->task, err))
		return fail_adding(err, "; see " OUTPUT_NAME " in its folder %s",
				   basename(tracing->folder));
	return 0;
}

static bool has_thread_in(const struct task *task, const char *states)
{
	AUTO_PIDS struct pids threads = { 0 };

	proctree_threads(task->supervisor, &threads);
	return proctree_any_in_state(&threads, states);
}

/* A tracer is ready once it sleeps, which bpftrace does only after a second of compiling. */
static int start(struct monitor_run *monitor, struct error *err)
{
	const struct work work = { .function = run_tracer, .arg = monitor, .server = true };
	const int64_t deadline_ns = now_ns() + LONGEST_START_NS;
	struct tracing *tracing = monitor->state;

	tracing->folder = output_make_sample_folder(".during", monitor->of->run->number, err);
	if (!tracing->folder || task_spawn(&monitor->task, "--during", &work, err))
		return -1;
	task_release(&monitor->task);
	for (uint32_t quiet = 0; quiet < QUIET_POLLS && now_ns() < deadline_ns;) {
		sleep_ns(POLL_NS);
		if (check_running(monitor, now_ns(), err))
			return -1;
		quiet = has_thread_in(&monitor->task, "RD") ? 0 : quiet + 1;
	}
	return 0;
}

/* Signals whole process groups, as a terminal would. */
static void signal_all(const struct task *task, int signal)
{
	AUTO_PIDS struct pids threads = { 0 };
	AUTO_PIDS struct pids groups = { 0 };

	proctree_threads(task->supervisor, &threads);
	for (size_t i = 0; i < threads.count; i++) {
		const pid_t group = getpgid(threads.items[i]);
		bool skipped = group <= 1 || group == getpgrp();

		for (size_t k = 0; k < groups.count; k++)
			skipped = skipped || groups.items[k] == group;
		if (!skipped)
			*ARRAY_PUSH(groups.items, groups.count) = group;
	}
	for (size_t i = 0; i < groups.count; i++)
		kill(-groups.items[i], signal);
}

static int stop(struct monitor_run *monitor, struct sample *sample, struct error *err)
{
	struct tracing *tracing = monitor->state;

	if (check_running(monitor, now_ns(), err))
		return -1;
	signal_all(&monitor->task, SIGINT);
	tracing->interrupted = true;
	sample->during = text_intern(basename(tracing->folder));
	return 0;
}

/* Waits for all the tracer's processes: a pipeline's shell dies while the tracer still writes. */
static bool await_end(const struct task *task, int64_t patience_ns)
{
	const int64_t deadline_ns = now_ns() + patience_ns;

	while (has_thread_in(task, "RSDTt")) {
		if (now_ns() > deadline_ns)
			return false;
		sleep_ns(POLL_NS);
	}
	return true;
}

static void stop_tracer(struct monitor_run *monitor)
{
	const struct task *task = &monitor->task;
	const struct tracing *tracing = monitor->state;

	if (task->supervisor > 0 && !tracing->interrupted)
		signal_all(task, SIGINT);
	if (task->supervisor > 0 && !await_end(task, INTERRUPT_PATIENCE_NS)) {
		signal_all(task, SIGTERM);
		if (!await_end(task, TERMINATE_PATIENCE_NS))
			notice("--during ignored SIGINT and SIGTERM, and is killed; "
			       "what is in %s may be cut short",
			       tracing->folder);
	}
	if (tracing->folder)
		output_give_tree(tracing->folder);
	free(tracing->folder);
}

const struct monitor_ops tracer = {
	.wanted = is_wanted,
	.state_bytes = sizeof(struct tracing),
	.start = start,
	.stop = stop,
	.close = stop_tracer,
};
