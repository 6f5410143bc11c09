#include "harness/proc/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "lib/util/clock.h"

#define STDERR_PATIENCE_MS 1000
/* A shorter sleep may be a mere delay between the readings of the two clocks. */
#define SHORTEST_SLEEP_NS NS_PER_S

/* Signals belong to the process, so this state does too. */
static int signal_fd = -1;
static int interruption;
static bool resumed;
static int64_t slept_ns;
static int64_t grace_ns;
static int64_t grace_end_ns;

int signals_catch(struct error *err)
{
	struct sigaction hangup;
	sigset_t caught;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGQUIT);
	sigaddset(&caught, SIGCONT);
	/* A blocked signal is delivered even if it is ignored, which would defeat nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigprocmask(SIG_BLOCK, &caught, NULL);
	signal_fd = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
	return signal_fd < 0 ? fail_errno(err, "cannot watch for signals") : 0;
}

static void drain(void)
{
	struct signalfd_siginfo info;

	while (signal_fd >= 0 && read(signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCONT)
			resumed = true;
		else if (!interruption)
			interruption = (int)info.ssi_signo;
	}
}

bool signals_interrupted(void)
{
	drain();
	return interruption;
}

int signals_check(struct error *err)
{
	return signals_interrupted() ? fail(err, "interrupted (%s)", strsignal(interruption)) : 0;
}

/* Only the boot clock runs on while the machine sleeps. */
static int64_t time_asleep_ns(void)
{
	const int64_t awake_ns = now_ns();
	struct timespec boot;

	clock_gettime(CLOCK_BOOTTIME, &boot);
	return timespec_ns(boot) - awake_ns;
}

bool signals_take_resumed(void)
{
	const int64_t before_ns = slept_ns;
	bool was;

	drain();
	slept_ns = time_asleep_ns();
	was = resumed || slept_ns - before_ns > SHORTEST_SLEEP_NS;
	resumed = false;
	return was;
}

void signals_defer(int64_t ns)
{
	grace_ns = ns;
	grace_end_ns = 0;
}

/* When waiting must end for a signal's sake. */
static int64_t end_of_grace_ns(void)
{
	if (!interruption)
		return NO_DEADLINE;
	if (!grace_end_ns)
		grace_end_ns = now_ns() + grace_ns;
	return grace_end_ns;
}

int signals_wait(struct pollfd *fds, size_t count, int64_t deadline_ns, struct error *err)
{
	AUTO_FREE struct pollfd *all = xcalloc(count + 1, sizeof(*all));
	const int64_t end_ns = min_i64(deadline_ns, end_of_grace_ns());
	const struct timespec left = ns_timespec(max_i64(0, end_ns - now_ns()));

	all[0] = (struct pollfd){ .fd = signal_fd, .events = POLLIN };
	for (size_t i = 0; i < count; i++)
		all[i + 1] = (struct pollfd){ .fd = fds[i].fd, .events = fds[i].events };
	if (ppoll(all, count + 1, end_ns == NO_DEADLINE ? NULL : &left, NULL) < 0 && errno != EINTR)
		return fail_errno(err, "cannot wait");
	for (size_t i = 0; i < count; i++)
		fds[i].revents = all[i + 1].revents;
	if (all[0].revents)
		drain();
	return interruption && (!grace_ns || end_of_grace_ns() <= now_ns()) ? signals_check(err) :
									      0;
}

void signals_await_stderr(void)
{
	struct pollfd out = { .fd = STDERR_FILENO, .events = POLLOUT };
	AUTO_CLOSE int nowhere = -1;

	while (poll(&out, 1, 0) == 0) {
		if (signals_interrupted() && poll(&out, 1, STDERR_PATIENCE_MS) == 0) {
			nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
			dup2(nowhere, STDERR_FILENO);
			return;
		}
		signals_wait(&out, 1, NO_DEADLINE, IGNORED_ERROR);
	}
}

void signals_release(void)
{
	sigset_t none;

	drain();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_restore_defaults(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_die_if_interrupted(void)
{
	if (!signals_interrupted())
		return;
	signals_restore_defaults();
	raise(interruption);
}
