/* A piece of work in processes of its own, under a supervisor, as the harness sees it. */
#pragma once

#include "harness/proc/supervisor.h"
#include "harness/sys/proctree.h"

struct task {
	const char *name; /* for messages: "the job", "mkfs.xfs" */
	struct shared *shared;
	pid_t supervisor;
	pid_t worker;
	int control_fd;
	int gate_fd;
	bool ended;
	int status; /* the worker's wait status, once it has ended */
	char *log; /* the end of its output, once it is stopped; may be NULL */
};

#define NO_TASK ((struct task){ .control_fd = -1, .gate_fd = -1 })
#define AUTO_TASK __attribute__((cleanup(task_free)))

/* Forks the worker, so that it can be put in a cgroup. It then waits for task_release(). */
int task_spawn(struct task *task, const char *name, const struct work *work, struct error *err);
void task_release(struct task *task);
/* These wait until the task, or one of the tasks, has ended or the deadline has passed. */
int task_wait(struct task *task, int64_t deadline_ns, struct error *err);
int task_wait_any(struct task *const *tasks, size_t count, int64_t deadline_ns, struct error *err);
/* Fails with the cause, unless the ended task succeeded and left only idle daemons. */
int task_outcome(const struct task *task, struct error *err);
/* The usage of the worker and all its descendants, dead or alive, without a cgroup's help. */
struct usage_so_far task_usage(const struct task *task);

/* Has the supervisor kill all the task's processes, without waiting for that. */
void task_kill(struct task *task);
/* Kills the task's processes and waits. Fails, naming them, if some are stuck in the kernel. */
int task_stop(struct task *task, struct error *err);
/* Whether any task's process is stuck. What holds it may then hold up our own file calls too. */
bool task_any_stuck(void);
/* Whether any supervisor has had to thaw one of our filesystems since the last call. */
bool task_take_thawed(void);
void task_free(struct task *task);

/* Runs untimed work to its end, within the limits below. Its last output joins any error. */
int task_run(const char *name, const struct work *work, struct error *err);

/*
 * Sets the limits: --timeout, or UNKNOWN, and the end that --max-time sets, or NO_DEADLINE. They
 * hold for the whole process, so that no step can be without them. Work that is not foreign times
 * out only if it stalls.
 */
void task_set_limits(int64_t timeout_ns, int64_t end_ns);
int64_t task_end_of_run_ns(void);
