#include "harness/proc/supervisor.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/proc/signals.h"
#include "harness/proc/thaw.h"
#include "harness/sys/proctree.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"

/* A process that is orphaned by a grandchild's death arrives without a SIGCHLD. */
#define KILL_AGAIN_MS 20

struct supervisor {
	struct shared *shared;
	pid_t worker;
	bool stopped;
	int longest_stop_ms;
	int control_fd;
	int children_fd;
	int log_fd;
	int epoll_fd;
};

/* Closes all descriptors but the work's own and these two, the second of which may be -1. */
static void close_all_but(const struct work *work, int first, int second,
			  void (*close_others)(const int *keep, size_t count))
{
	AUTO_FREE int *kept = xcalloc(work->fd_count + 2, sizeof(*kept));

	for (size_t i = 0; i < work->fd_count; i++) {
		kept[i] = work->fds[i];
		fcntl(kept[i], F_SETFD, 0);
	}
	kept[work->fd_count] = first;
	kept[work->fd_count + 1] = second;
	close_others(kept, work->fd_count + 2);
}

static _Noreturn void worker_main(const struct work *work, struct shared *shared, int gate_fd,
				  int log_fd)
{
	char go;

	/*
	 * A group of its own keeps the terminal's Ctrl-C for the harness. Not a session of its own:
	 * autogroup would then share the CPU between job and load, changing what is measured.
	 */
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "contest-work");
	dup2(log_fd, STDOUT_FILENO);
	dup2(log_fd, STDERR_FILENO);
	close_all_but(work, gate_fd, -1, fd_close_others);
	signals_restore_defaults();
	if (read(gate_fd, &go, 1) != 1)
		_exit(1);
	close(gate_fd);
	_exit(work->function(work->arg, shared) ? 1 : 0);
}

/* Returns false once no child is left. */
static bool reap(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;
	int worker_status = -1;
	struct rusage usage;
	int status;
	pid_t pid;

	while (read(supervisor->children_fd, &info, sizeof(info)) > 0)
		continue;
	supervisor->shared->reaping++;
	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0) {
		if (pid == supervisor->worker)
			supervisor->stopped = WIFSTOPPED(status);
		if (pid == supervisor->worker && (WIFSTOPPED(status) || WIFCONTINUED(status)))
			supervisor->shared->paused = true;
		else if (pid == supervisor->worker)
			worker_status = status;
	}
	getrusage(RUSAGE_CHILDREN, &usage);
	supervisor->shared->reaped_user_ns = timeval_ns(usage.ru_utime);
	supervisor->shared->reaped_system_ns = timeval_ns(usage.ru_stime);
	supervisor->shared->reaped_minor_faults = usage.ru_minflt;
	supervisor->shared->reaped_major_faults = usage.ru_majflt;
	supervisor->shared->reaped_dirtied_bytes = usage.ru_oublock * 512;
	supervisor->shared->reaping++;
	if (worker_status != -1) {
		supervisor->worker = 0;
		send(supervisor->control_fd, &worker_status, sizeof(worker_status), MSG_NOSIGNAL);
	}
	return pid == 0;
}

/* Only unreaped children are signalled, so no id can have passed to a stranger meanwhile. */
static void kill_children(void)
{
	AUTO_PIDS struct pids children = { 0 };

	proctree_children(getpid(), &children);
	for (size_t i = 0; i < children.count; i++) {
		kill(-children.items[i], SIGKILL);
		kill(children.items[i], SIGKILL);
	}
}

static int watch(const struct supervisor *supervisor, int fd)
{
	return epoll_ctl(supervisor->epoll_fd, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ .events = EPOLLIN, .data.fd = fd });
}

/* Unlike poll(), epoll_wait() is not restarted after a stop or a freezer, and so tells of them. */
static void watch_over(struct supervisor *supervisor)
{
	struct epoll_event event = { .data.fd = -1 };

	while (event.data.fd != supervisor->control_fd) {
		const bool bounded = supervisor->stopped && supervisor->longest_stop_ms;
		const int ready = epoll_wait(supervisor->epoll_fd, &event, 1,
					     bounded ? supervisor->longest_stop_ms : -1);

		if (ready < 0)
			supervisor->shared->paused = true;
		else if (ready == 0)
			kill(supervisor->worker, SIGKILL);
		else if (event.data.fd == supervisor->children_fd)
			reap(supervisor);
		else if (event.data.fd == supervisor->log_fd &&
			 !logtail_read(&supervisor->shared->log, supervisor->log_fd))
			epoll_ctl(supervisor->epoll_fd, EPOLL_CTL_DEL, supervisor->log_fd, NULL);
	}
}

static void end_all(struct supervisor *supervisor)
{
	struct pollfd children = { .fd = supervisor->children_fd, .events = POLLIN };
	struct pollfd log = { .fd = supervisor->log_fd, .events = POLLIN };

	/* Nothing dies on a frozen filesystem, and one left frozen keeps its device for ever. */
	for (kill_children(); reap(supervisor); kill_children())
		if (poll(&children, 1, KILL_AGAIN_MS) == 0)
			supervisor->shared->thawed |= thaw_own_mounts();
	supervisor->shared->thawed |= thaw_own_mounts();
	while (poll(&log, 1, 0) > 0 && logtail_read(&supervisor->shared->log, supervisor->log_fd))
		continue;
}

/* A password prompt would stop the work for ever, unseen. Without a terminal it fails instead. */
static void leave_terminal(void)
{
	AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (terminal >= 0)
		ioctl(terminal, TIOCNOTTY);
}

_Noreturn void supervisor_main(const struct work *work, struct shared *shared, int control_fd,
			       int gate_fd)
{
	struct supervisor supervisor = { .shared = shared,
					 .control_fd = control_fd,
					 .worker = -1,
					 .longest_stop_ms = work->longest_stop_ms };
	sigset_t signals;
	int log[2];

	setpgid(0, 0);
	leave_terminal();
	prctl(PR_SET_NAME, SUPERVISOR_NAME);
	close_all_but(work, control_fd, gate_fd, fd_detach);
	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	supervisor.children_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	supervisor.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (supervisor.children_fd >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 &&
	    pipe2(log, O_CLOEXEC) == 0 && !watch(&supervisor, control_fd) &&
	    !watch(&supervisor, supervisor.children_fd) && !watch(&supervisor, log[0]))
		supervisor.worker = fork();
	if (supervisor.worker < 0) {
		error_set_errno(&shared->error, "cannot start a process");
		_exit(1);
	}
	if (supervisor.worker == 0)
		worker_main(work, shared, gate_fd, log[1]);
	close(gate_fd);
	close(log[1]);
	for (size_t i = 0; i < work->fd_count; i++)
		close(work->fds[i]);
	supervisor.log_fd = log[0];
	send(control_fd, &supervisor.worker, sizeof(supervisor.worker), MSG_NOSIGNAL);
	watch_over(&supervisor);
	end_all(&supervisor);
	_exit(0);
}
