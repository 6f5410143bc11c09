/*
 * A library that is loaded into User-Mode Linux, and stands between it and the C library. It mends
 * two faults that keep released kernels from running well, and hands over the disks. uml_clock.c is
 * its other half.
 *
 * It is called on the guest kernel's small stacks and from signal handlers, so it allocates
 * nothing.
 */
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "harness/engine/uml_clock.h"

#define DESCRIPTORS "/proc/self/fd/"
#define LARGEST_XSTATE_BYTES 65536

long own_ptrace(int request, pid_t pid, void *address, void *data) __asm__("ptrace");
int own_sigaction(int number, const struct sigaction *wanted,
		  struct sigaction *old) __asm__("sigaction");
int own_sigsuspend(const sigset_t *mask) __asm__("sigsuspend");
int own_signalfd(int fd, const sigset_t *mask, int flags) __asm__("signalfd");
int own_poll(struct pollfd *fds, nfds_t count, int timeout_ms) __asm__("poll");
int own_open(const char *path, int flags, mode_t mode) __asm__("open64");

static __typeof__(own_ptrace) *real_ptrace;
static __typeof__(own_sigaction) *real_sigaction;
static __typeof__(own_signalfd) *real_signalfd;
static __typeof__(own_poll) *real_poll;

__attribute__((constructor)) static void find_real_functions(void)
{
	real_ptrace = dlsym(RTLD_NEXT, "ptrace");
	real_sigaction = dlsym(RTLD_NEXT, "sigaction");
	real_signalfd = dlsym(RTLD_NEXT, "signalfd");
	real_poll = dlsym(RTLD_NEXT, "poll");
}

/*
 * The host takes a process's floating-point state only whole. Older guests keep just the part up
 * to AVX-512, and so panic on a CPU with AMX. The rest is zero in a process that never asked for
 * it.
 */
long own_ptrace(int request, pid_t pid, void *address, void *data)
{
	static char state[LARGEST_XSTATE_BYTES];
	static struct iovec whole;
	const struct iovec *given = data;

	if (request != PTRACE_SETREGSET || address != (void *)NT_X86_XSTATE)
		return real_ptrace(request, pid, address, data);
	if (!whole.iov_base) {
		struct iovec asked = { state, sizeof(state) };

		if (real_ptrace(PTRACE_GETREGSET, pid, address, &asked))
			return -1;
		memset(state, 0, sizeof(state));
		whole = asked;
	}
	if (given->iov_len >= whole.iov_len)
		return real_ptrace(request, pid, address, data);
	memcpy(state, given->iov_base, given->iov_len);
	return real_ptrace(request, pid, address, &whole);
}

/*
 * The guest goes idle with its interrupts off, which only defers its signals. One that comes just
 * before the sleep is noted and then slept on, until the next timer: seconds, in an idle guest.
 * So after any signal, the idle loop goes round once more before it may sleep.
 */
static void (*handlers[NSIG])(int number, siginfo_t *info, void *context);
static volatile sig_atomic_t signalled;
static int idle_fd = -1;

static void note_signal(int number, siginfo_t *info, void *context)
{
	if (number == SIGALRM && clock_is_virtual() && !clock_ring(info->si_code == SI_TIMER))
		return;
	signalled = true;
	handlers[number](number, info, context);
}

int own_sigaction(int number, const struct sigaction *wanted, struct sigaction *old)
{
	struct sigaction noting;

	if ((number != SIGIO && number != SIGALRM) || !wanted || !(wanted->sa_flags & SA_SIGINFO))
		return real_sigaction(number, wanted, old);
	handlers[number] = wanted->sa_sigaction;
	noting = *wanted;
	noting.sa_sigaction = note_signal;
	return real_sigaction(number, &noting, old);
}

/* Sleeps until a signal comes that is not in `mask`; or with NULL, not in the present mask. */
static int idle(struct pollfd *fds, nfds_t count, const sigset_t *mask)
{
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	if (!signalled && !(clock_is_virtual() && clock_skip()))
		ppoll(fds, count, NULL, mask ? mask : &before);
	signalled = false;
	sigprocmask(SIG_SETMASK, &before, NULL);
	errno = EINTR;
	return -1;
}

/* Linux 6.12 and earlier sleep here. */
int own_sigsuspend(const sigset_t *mask)
{
	return idle(NULL, 0, mask);
}

/* Later kernels poll a signalfd, which is the only one that they make. */
int own_signalfd(int fd, const sigset_t *mask, int flags)
{
	return idle_fd = real_signalfd(fd, mask, flags);
}

int own_poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
	return count == 1 && fds->fd == idle_fd ? idle(fds, count, NULL) :
						  real_poll(fds, count, timeout_ms);
}

/*
 * The guest may open no file for writing, so it gets the images that it has inherited. Its memory
 * is a file without a name, which not every TMPDIR can hold or execute.
 */
int own_open(const char *path, int flags, mode_t mode)
{
	char *end = NULL;
	const long fd = strncmp(path, DESCRIPTORS, strlen(DESCRIPTORS)) == 0 ?
				strtol(path + strlen(DESCRIPTORS), &end, 10) :
				-1;

	if ((flags & O_TMPFILE) == O_TMPFILE)
		return memfd_create("guest", MFD_CLOEXEC);
	return end && !*end ? dup((int)fd) : openat(AT_FDCWD, path, flags, mode);
}
