#include "harness/proc/task.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/proc/signals.h"
#include "lib/util/clock.h"
#include "lib/util/program.h"
#include "lib/util/units.h"

/* A killed process may first have to finish a sync of all that it wrote. */
#define STOP_PATIENCE_NS (120 * NS_PER_S)
#define BRIEF_PATIENCE_NS (5 * NS_PER_S)
#define POLL_MS 100
#define CPU_ATTEMPTS 8
#define DAEMON_WATCH_NS (200 * NS_PER_MS)
#define IDLE_CPU_NS (15 * NS_PER_MS)
#define IDLE_DIRTIED_BYTES ((int64_t)MIB)
/* Our own work may sit in one sync for this long, however short --timeout is. */
#define SHORTEST_STALL_NS (30 * NS_PER_S)
#define SHORTEST_OVERTIME_NS (5 * NS_PER_S)

/* A process that is stuck in the kernel stays so, and this flag is never cleared. */
static bool any_stuck;
static bool any_thawed;
static struct {
	int64_t timeout_ns;
	int64_t end_ns;
} limits = { UNKNOWN, NO_DEADLINE };
static int64_t longest_foreign_ns;

int task_spawn(struct task *task, const char *name, const struct work *work, struct error *err)
{
	int control[2] = { -1, -1 };
	int gate[2] = { -1, -1 };

	*task = NO_TASK;
	task->name = name;
	task->shared = xshared(sizeof(*task->shared));
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) == 0 &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0 &&
	    (task->supervisor = fork()) == 0)
		supervisor_main(work, task->shared, control[1], gate[1]);
	close_at(&control[1]);
	close_at(&gate[1]);
	task->control_fd = control[0];
	task->gate_fd = gate[0];
	if (task->supervisor <= 0)
		return fail_errno(err, "cannot start %s", name);
	if (recv(task->control_fd, &task->worker, sizeof(task->worker), 0) <= 0)
		return fail(err, "cannot start %s: %s", name, task->shared->error.text);
	return 0;
}

void task_release(struct task *task)
{
	send(task->gate_fd, "", 1, MSG_NOSIGNAL);
}

static void take_status(struct task *task, const struct pollfd *fd)
{
	if (!fd->revents)
		return;
	/* If the supervisor itself was killed, the worker's death signal has followed. */
	if (recv(task->control_fd, &task->status, sizeof(task->status), 0) <= 0)
		task->status = SIGKILL;
	task->ended = true;
}

int task_wait_any(struct task *const *tasks, size_t count, int64_t deadline_ns, struct error *err)
{
	AUTO_FREE struct pollfd *fds = xcalloc(count, sizeof(*fds));
	bool ended = false;

	for (size_t i = 0; i < count; i++) {
		fds[i] = (struct pollfd){ .fd = tasks[i]->control_fd, .events = POLLIN };
		ended = ended || tasks[i]->ended;
	}
	while (!ended) {
		if (signals_wait(fds, count, deadline_ns, err))
			return -1;
		for (size_t i = 0; i < count; i++) {
			take_status(tasks[i], &fds[i]);
			ended = ended || tasks[i]->ended;
		}
		if (now_ns() >= deadline_ns)
			break;
	}
	return 0;
}

int task_wait(struct task *task, int64_t deadline_ns, struct error *err)
{
	return task_wait_any(&task, 1, deadline_ns, err);
}

/* Work that sleeps between its parts looks like a daemon at any one moment. */
static bool has_busy_daemon(const struct task *task)
{
	const struct usage_so_far before = task_usage(task);
	struct usage_so_far after;

	sleep_ns(DAEMON_WATCH_NS);
	after = task_usage(task);
	return after.cpu.total_ns - before.cpu.total_ns > IDLE_CPU_NS ||
	       after.io.dirtied - before.io.dirtied > IDLE_DIRTIED_BYTES;
}

int task_outcome(const struct task *task, struct error *err)
{
	const struct shared *shared = task->shared;

	if (shared->error.text[0])
		return fail(err, "%s failed: %s", task->name, shared->error.text);
	if (program_check_status(task->name, task->status, err))
		return -1;
	if (shared->unfinished || (*shared->left && has_busy_daemon(task)))
		return fail(err,
			    "%s left work running in the background (%s); end the command with "
			    "\"wait\", start a daemon with setsid, and mind that /bin/sh may read "
			    "\"&>\" as \"&\"",
			    task->name, shared->left);
	return 0;
}

struct usage_so_far task_usage(const struct task *task)
{
	struct usage_so_far usage = { 0 };

	/* Read again if a process moved from the living to the reaped during the reading. */
	for (uint32_t attempt = 0; attempt < CPU_ATTEMPTS; attempt++) {
		const uint64_t reaping = task->shared->reaping;

		usage.cpu.user_ns = task->shared->reaped_user_ns;
		usage.cpu.system_ns = task->shared->reaped_system_ns;
		usage.cpu.total_ns = usage.cpu.user_ns + usage.cpu.system_ns;
		usage.faults.minor = task->shared->reaped_minor_faults;
		usage.faults.major = task->shared->reaped_major_faults;
		if (proctree_add_usage(task->supervisor, &usage) && reaping % 2 == 0 &&
		    reaping == task->shared->reaping)
			break;
	}
	return usage;
}

void task_kill(struct task *task)
{
	close_at(&task->gate_fd);
	if (task->control_fd >= 0)
		shutdown(task->control_fd, SHUT_WR);
}

bool task_any_stuck(void)
{
	return any_stuck;
}

bool task_take_thawed(void)
{
	const bool was = any_thawed;

	any_thawed = false;
	return was;
}

/* Writers to a frozen filesystem wait in these functions of the kernel. */
static bool waits_for_thaw(const char *survivors)
{
	return strstr(survivors, "percpu_rwsem_wait") || strstr(survivors, "sb_start_write");
}

static int await_supervisor(const struct task *task, struct error *err)
{
	/* With no events asked for, only the hang-up of the supervisor's exit ends the wait. */
	struct pollfd gone = { .fd = task->control_fd };
	const int64_t start_ns = now_ns();
	bool said = false;
	int status;

	while (poll(&gone, 1, POLL_MS) <= 0) {
		const int64_t waited_ns = now_ns() - start_ns;
		AUTO_PIDS struct pids children = { 0 };
		const char *survivors;

		if (waited_ns < BRIEF_PATIENCE_NS && !any_stuck)
			continue;
		proctree_children(task->supervisor, &children);
		survivors = proctree_describe_all(&children);
		if (any_stuck || waited_ns >= STOP_PATIENCE_NS || signals_interrupted() ||
		    waits_for_thaw(survivors)) {
			any_stuck = true;
			return fail(err, "%s is killed, but stuck in the kernel%s: %s", task->name,
				    waits_for_thaw(survivors) ? ", as on a frozen filesystem" : "",
				    survivors);
		}
		if (!said)
			notice("waiting for %s to die: %s", task->name, survivors);
		said = true;
	}
	if (waitpid(task->supervisor, &status, 0) > 0 && WIFSIGNALED(status))
		return fail(err, "the supervisor of %s was killed, so its work may have run on",
			    task->name);
	return 0;
}

int task_stop(struct task *task, struct error *err)
{
	int result = 0;

	task_kill(task);
	if (task->supervisor > 0) {
		result = await_supervisor(task, err);
		any_thawed |= task->shared->thawed;
		task->log = logtail_text(&task->shared->log);
	}
	task->supervisor = 0;
	close_at(&task->control_fd);
	return result;
}

void task_free(struct task *task)
{
	task_stop(task, IGNORED_ERROR);
	if (task->shared)
		munmap(task->shared, sizeof(*task->shared));
	free(task->log);
	*task = NO_TASK;
}

void task_set_limits(int64_t timeout_ns, int64_t end_ns)
{
	limits.timeout_ns = timeout_ns;
	limits.end_ns = end_ns;
}

int64_t task_end_of_run_ns(void)
{
	return limits.end_ns;
}

static int64_t timeout_deadline_ns(const struct work *work)
{
	if (limits.timeout_ns == UNKNOWN)
		return NO_DEADLINE;
	return now_ns() + max_i64(limits.timeout_ns, work->foreign ? 0 : SHORTEST_STALL_NS);
}

static int await_end(struct task *task, const struct work *work, struct error *err)
{
	/* The sample that is under way at the run's end is finished, if its steps are as usual. */
	const int64_t end_ns = max_i64(
		limits.end_ns, now_ns() + max_i64(SHORTEST_OVERTIME_NS, 2 * longest_foreign_ns));
	int64_t deadline_ns = timeout_deadline_ns(work);
	int64_t used_ns = 0;

	while (!task->ended) {
		const int64_t used_before_ns = used_ns;

		if (now_ns() >= min_i64(deadline_ns, end_ns))
			return fail(err, "%s ran past %s", task->name,
				    deadline_ns < end_ns ? "--timeout" : "--max-time");
		if (work->tick)
			work->tick(work->tick_arg);
		if (task_wait(task, min_i64(now_ns() + NS_PER_S, min_i64(deadline_ns, end_ns)),
			      err))
			return -1;
		if (!task->ended && !work->foreign && deadline_ns != NO_DEADLINE)
			used_ns = task_usage(task).cpu.total_ns;
		if (used_ns != used_before_ns)
			deadline_ns = timeout_deadline_ns(work);
	}
	return task_outcome(task, err);
}

int task_run(const char *name, const struct work *work, struct error *err)
{
	const int64_t start_ns = now_ns();
	AUTO_TASK struct task task = NO_TASK;
	struct error later;
	int result;

	if (task_spawn(&task, name, work, err))
		return -1;
	task_release(&task);
	result = await_end(&task, work, err);
	if (result == 0 && work->foreign)
		longest_foreign_ns = max_i64(longest_foreign_ns, now_ns() - start_ns);
	if (task_stop(&task, result ? &later : err))
		return result ? fail_adding(err, "; also, %s", later.text) : -1;
	if (result && task.log && !signals_interrupted())
		error_append(err, "\n%s", task.log);
	return result;
}
