#include "harness/proc/supervisor.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/proc/signals.h"
#include "harness/proc/view.h"
#include "harness/sys/proctree.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

/* A process that is orphaned by a grandchild's death arrives without a SIGCHLD. */
#define KILL_AGAIN_MS 20
/* FITHAW, whose header clashes with sys/mount.h in some C libraries. */
#define THAW_REQUEST _IOWR('X', 120, int)
/* Only a parent hears of a stop, so descendants are polled. A missed one is under 4% of the run. */
#define SHORTEST_POLL_NS (250 * NS_PER_MS)
#define POLLS_PER_AGE 25
/* Tracers and debuggers stop a child for a moment as they start it. */
#define POLL_AGAIN_NS (20 * NS_PER_MS)
/* The background gets a second to end or fall asleep, or a tenth of the work's time. */
#define BACKGROUND_PATIENCE_NS NS_PER_S
#define BACKGROUND_SHARE 10
#define MOMENT_NS (100 * NS_PER_MS)

struct supervisor {
	const struct work *work;
	struct shared *shared;
	pid_t worker; /* 0 once it has ended */
	int status;
	pid_t last_stopped; /* a descendant that was stopped at the last poll */
	int64_t start_ns;
	int64_t end_ns; /* of the worker */
	int64_t poll_ns; /* when the descendants are polled next */
	int64_t kill_ns; /* when a stopped worker is killed */
	int control_fd;
	int children_fd;
	int log_fd;
	int epoll_fd;
};

/* The mounts belong to the process and its forks, so this variable does too. */
static char *own_mounts;

void supervisor_set_own_mounts(const char *directory)
{
	text_replace(&own_mounts, directory ? xstrdup(directory) : NULL);
}

/* Returns whether any mount was frozen. */
static bool thaw_own_mounts(void)
{
	AUTO_STRV struct strv names = { 0 };
	struct stat parent;
	bool thawed = false;

	if (!own_mounts || stat(own_mounts, &parent))
		return false;
	directory_names(own_mounts, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xprintf("%s/%s", own_mounts, names.items[i]);
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		struct stat st;

		/* With nothing mounted there, it would be the user's filesystem. */
		if (fd >= 0 && fstat(fd, &st) == 0 && st.st_dev != parent.st_dev &&
		    ioctl(fd, THAW_REQUEST, 0) == 0)
			thawed = true;
	}
	return thawed;
}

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

static void note_change(struct supervisor *supervisor, int status)
{
	const int64_t longest_stop_ns = supervisor->work->longest_stop_ms * NS_PER_MS;

	supervisor->kill_ns =
		WIFSTOPPED(status) && longest_stop_ns ? now_ns() + longest_stop_ns : NO_DEADLINE;
	if (WIFSTOPPED(status) || WIFCONTINUED(status)) {
		supervisor->shared->paused = true;
		return;
	}
	supervisor->worker = 0;
	supervisor->status = status;
	supervisor->poll_ns = supervisor->end_ns = now_ns();
}

static void send_status(struct supervisor *supervisor)
{
	if (!supervisor->shared->end_ns) {
		supervisor->shared->end_ns = now_ns();
		send(supervisor->control_fd, &supervisor->status, sizeof(supervisor->status),
		     MSG_NOSIGNAL);
	}
	supervisor->poll_ns = NO_DEADLINE;
}

/* Returns false once no child is left. */
static bool reap(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;
	struct rusage usage;
	int status;
	pid_t pid;

	while (read(supervisor->children_fd, &info, sizeof(info)) > 0)
		continue;
	supervisor->shared->reaping++;
	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0)
		if (pid == supervisor->worker)
			note_change(supervisor, status);
	getrusage(RUSAGE_CHILDREN, &usage);
	supervisor->shared->reaped_user_ns = timeval_ns(usage.ru_utime);
	supervisor->shared->reaped_system_ns = timeval_ns(usage.ru_stime);
	supervisor->shared->reaped_minor_faults = usage.ru_minflt;
	supervisor->shared->reaped_major_faults = usage.ru_majflt;
	supervisor->shared->reaped_max_rss_kib = usage.ru_maxrss;
	supervisor->shared->reaping++;
	if (!supervisor->worker && (pid || supervisor->status || supervisor->work->server))
		send_status(supervisor);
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

/* A descendant that a signal has stopped; or 0. */
static pid_t find_stopped(pid_t root)
{
	AUTO_PIDS struct pids all = { 0 };
	struct process_stat stat;

	proctree_descendants(root, &all);
	for (size_t i = 0; i < all.count; i++)
		if (proctree_stat(all.items[i], &stat) && stat.state == 'T')
			return all.items[i];
	return 0;
}

static bool is_asleep(pid_t pid)
{
	AUTO_PIDS struct pids threads = { 0 };

	proctree_own_threads(pid, &threads);
	return !proctree_any_in_state(&threads, "RD");
}

/* A daemon has a session of its own, and every thread asleep. Any other process is work. */
static void name_descendants(pid_t root, struct strv *work, struct strv *daemons)
{
	AUTO_PIDS struct pids all = { 0 };

	proctree_descendants(root, &all);
	for (size_t i = 0; i < all.count; i++) {
		const pid_t pid = all.items[i];
		AUTO_FREE char *name = file_text("/proc/%d/comm", pid);
		AUTO_FREE char *shown = text_printable(name ? name : "");
		struct process_stat stat;
		/* One that has just ended may have left children that were not listed. */
		const bool ended =
			!proctree_stat(pid, &stat) || (stat.state == 'Z' && stat.parent == root);

		strv_add_once(!ended && getsid(pid) != getsid(root) && is_asleep(pid) ? daemons :
											work,
			      shown);
	}
}

static void poll_for_stopped(struct supervisor *supervisor)
{
	const pid_t stopped = find_stopped(getpid());
	const int64_t age_ns = now_ns() - supervisor->start_ns;

	supervisor->poll_ns = now_ns() + max_i64(SHORTEST_POLL_NS, age_ns / POLLS_PER_AGE);
	if (stopped && stopped == supervisor->last_stopped)
		supervisor->shared->paused = true;
	else if (stopped)
		supervisor->poll_ns = now_ns() + POLL_AGAIN_NS;
	supervisor->last_stopped = stopped;
}

/* The work is over when nothing is left of it but daemons. */
static void poll_background(struct supervisor *supervisor)
{
	struct shared *shared = supervisor->shared;
	const int64_t waited_ns = now_ns() - supervisor->end_ns;
	const int64_t took_ns = supervisor->end_ns - supervisor->start_ns;
	AUTO_STRV struct strv work = { 0 };
	AUTO_STRV struct strv daemons = { 0 };
	AUTO_FREE char *names = NULL;

	name_descendants(getpid(), &work, &daemons);
	names = strv_join_prose(work.count ? &work : &daemons);
	if (*names && (!work.count || waited_ns > MOMENT_NS))
		snprintf(shared->left, sizeof(shared->left), "%s", names);
	shared->unfinished = work.count && waited_ns > max_i64(BACKGROUND_PATIENCE_NS,
							       took_ns / BACKGROUND_SHARE);
	supervisor->poll_ns = now_ns() + NS_PER_MS + waited_ns / POLLS_PER_AGE;
	if (!work.count || shared->unfinished)
		send_status(supervisor);
}

/* Does what is due, and returns the time until more is, as epoll_wait() takes it. */
static int run_timers(struct supervisor *supervisor)
{
	int64_t next_ns;

	if (now_ns() >= supervisor->kill_ns) {
		kill(supervisor->worker, SIGKILL);
		supervisor->kill_ns = NO_DEADLINE;
	}
	if (now_ns() >= supervisor->poll_ns)
		(supervisor->worker ? poll_for_stopped : poll_background)(supervisor);
	next_ns = min_i64(supervisor->kill_ns, supervisor->poll_ns);
	return next_ns == NO_DEADLINE ? -1 : (int)(max_i64(0, next_ns - now_ns()) / NS_PER_MS + 1);
}

/* Unlike poll(), epoll_wait() is not restarted after a stop or a freezer, and so tells of them. */
static void supervise(struct supervisor *supervisor)
{
	struct epoll_event event = { .data.fd = -1 };

	while (event.data.fd != supervisor->control_fd) {
		event.data.fd = -1;
		if (epoll_wait(supervisor->epoll_fd, &event, 1, run_timers(supervisor)) < 0)
			supervisor->shared->paused = true;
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
	struct supervisor supervisor = {
		.work = work,
		.shared = shared,
		.control_fd = control_fd,
		.worker = -1,
		.start_ns = now_ns(),
		.poll_ns = work->server ? NO_DEADLINE : now_ns() + SHORTEST_POLL_NS,
		.kill_ns = NO_DEADLINE,
	};
	sigset_t signals;
	int log[2];

	setpgid(0, 0);
	leave_terminal();
	prctl(PR_SET_NAME, SUPERVISOR_NAME);
	close_all_but(work, control_fd, gate_fd, fd_detach);
	/* The supervisor does this: a namespace's last process takes milliseconds longer to end. */
	if (work->hidden && work->hidden->count && view_hide(work->hidden, &shared->error))
		_exit(1);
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
	supervise(&supervisor);
	end_all(&supervisor);
	_exit(0);
}
