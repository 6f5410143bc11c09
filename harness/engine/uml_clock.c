/*
 * The half of the preloaded library that keeps the guest's clocks. The guest's one CPU is one
 * thread of the host, so only its own signal handlers can come between two statements here.
 */
#include "harness/engine/uml_clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/util/base.h"
#include "lib/util/clock.h"

#define MOST_DISKS 16
#define PID_LIMIT (1 << 22)
#define SHORTEST_ALARM_NS (5 * NS_PER_US)
/*
 * Linux 6.1 very rarely fails to set its one-shot timer again after it has rung, and then sleeps
 * for ever. So that timer rings again at this interval, one tick, until the kernel sets it.
 */
#define RING_AGAIN_NS (10 * NS_PER_MS)
/* A kernel times loops while it boots, which a slow CPU gets through sooner. */
#define BOOT_SPEED 0.125
/* The kernel's id for the CPU clock of a process. */
#define CPU_CLOCK_OF(pid) (~(pid)*8 + 2)

int own_clock_gettime(clockid_t id, struct timespec *time) __asm__("clock_gettime");
int own_gettimeofday(struct timeval *time, void *zone) __asm__("gettimeofday");
int own_mkstemp(const char *name) __asm__("mkstemp64");
int own_timer_settime(timer_t id, int flags, const struct itimerspec *wanted,
		      struct itimerspec *old) __asm__("timer_settime");
pid_t own_waitpid(pid_t pid, int *status, int flags) __asm__("waitpid");
int own_eventfd(unsigned int count, int flags) __asm__("eventfd");
ssize_t own_write(int fd, const void *data, size_t size) __asm__("write");

static __typeof__(own_clock_gettime) *real_clock_gettime;
static __typeof__(own_timer_settime) *real_timer_settime;

static struct shared_clock *shared;
static bool virtual;

/* The host's CPU time. */
static volatile int64_t uncounted_ns; /* of this thread, while the clock stood still */
static volatile int64_t processes_ns;
static volatile pid_t running; /* the process that the guest's kernel waits for, or 0 */
static int64_t counted_ns[PID_LIMIT]; /* how much of each process's is in processes_ns */

/* The guest's time. */
static double speed = BOOT_SPEED;
static volatile int64_t skipped_ns;
static volatile int64_t latest_ns;
static int64_t timer_due_ns = NO_DEADLINE;
static int64_t timer_period_ns;
static struct {
	int guest_fd; /* the guest takes it for its kicks' eventfd, and gives it to the server */
	int fd; /* its other end: see harness/disk/vhost.h */
	int64_t due_ns;
} disks[MOST_DISKS];

static timer_t host_timer;
static int64_t alarm_ns = NO_DEADLINE; /* the host's CPU time by which that will have rung */
static uint64_t first_count;
static int64_t first_count_ns;

/* Reads a clock without the vDSO, which uses the time-stamp counter. 0 for a dead process's. */
static int64_t host_ns(clockid_t id)
{
	struct timespec time = { 0 };

	syscall(SYS_clock_gettime, id, &time);
	return timespec_ns(time);
}

__attribute__((constructor)) static void find_shared_clock(void)
{
	const char *fd = getenv(CLOCK_VARIABLE);

	real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
	real_timer_settime = dlsym(RTLD_NEXT, "timer_settime");
	if (!fd)
		return;
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED,
		      (int)strtol(fd, NULL, 10), 0);
	if (shared == MAP_FAILED)
		abort();
	virtual = shared->cpu_speed > 0;
	first_count = counter_read();
	first_count_ns = host_ns(CLOCK_MONOTONIC);
}

bool clock_is_virtual(void)
{
	return virtual;
}

/* A signal that comes in between can only make the sum too small, and it never goes back. */
static int64_t time_at(int64_t thread_ns)
{
	const pid_t pid = running;
	const int64_t recent_ns =
		pid ? max_i64(0, host_ns(CPU_CLOCK_OF(pid)) - counted_ns[pid]) : 0;
	const int64_t cpu_ns = thread_ns - uncounted_ns + processes_ns + recent_ns;

	latest_ns = max_i64(skipped_ns + (int64_t)((double)cpu_ns / speed), latest_ns);
	return latest_ns;
}

static int64_t time_now(void)
{
	return time_at(host_ns(CLOCK_THREAD_CPUTIME_ID));
}

static int64_t next_event_ns(void)
{
	int64_t next_ns = timer_due_ns;

	for (uint32_t i = 0; i < shared->disk_count; i++)
		next_ns = min_i64(next_ns, disks[i].due_ns);
	return next_ns;
}

/* The clock stands still from pause_clock() to resume_clock(), with all signals blocked. */
struct pause {
	sigset_t signals;
	int64_t thread_ns;
	int64_t time_ns;
	int error;
};

static void pause_clock(struct pause *pause)
{
	sigset_t all;

	pause->error = errno;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &pause->signals);
	pause->thread_ns = host_ns(CLOCK_THREAD_CPUTIME_ID);
	pause->time_ns = time_at(pause->thread_ns);
}

/*
 * An alarm may come early, as it does when the host runs other work meanwhile, and is then set
 * again. So one that is set already stays, which is much cheaper, unless it could come too late.
 */
static void set_alarm(const struct pause *pause)
{
	const double exact_ns = (double)(next_event_ns() - pause->time_ns) * speed;
	const int64_t wait_ns = max_i64(SHORTEST_ALARM_NS, (int64_t)fmin(exact_ns, 1e9));
	const int64_t at_ns = pause->thread_ns + processes_ns + wait_ns;

	if (at_ns >= alarm_ns)
		return;
	alarm_ns = at_ns;
	real_timer_settime(host_timer, 0, &(struct itimerspec){ .it_value = ns_timespec(wait_ns) },
			   NULL);
}

static void resume_clock(const struct pause *pause)
{
	set_alarm(pause);
	uncounted_ns += host_ns(CLOCK_THREAD_CPUTIME_ID) - pause->thread_ns;
	sigprocmask(SIG_SETMASK, &pause->signals, NULL);
	errno = pause->error;
}

/* If a server has died this waits, until the host ends the guest. */
static void serve_due_disks(int64_t time_ns)
{
	for (uint32_t i = 0; i < shared->disk_count; i++)
		if (disks[i].due_ns <= time_ns &&
		    send(disks[i].fd, &time_ns, sizeof(time_ns), MSG_NOSIGNAL) > 0)
			recv(disks[i].fd, &disks[i].due_ns, sizeof(time_ns), 0);
}

bool clock_ring(bool by_host)
{
	struct pause pause;
	bool due;

	pause_clock(&pause);
	if (by_host)
		alarm_ns = NO_DEADLINE;
	serve_due_disks(pause.time_ns);
	due = timer_due_ns <= pause.time_ns;
	if (due)
		timer_due_ns = timer_period_ns ? timer_due_ns + timer_period_ns :
						 pause.time_ns + RING_AGAIN_NS;
	resume_clock(&pause);
	return due;
}

bool clock_skip(void)
{
	const int64_t next_ns = next_event_ns();
	struct pause pause;

	if (next_ns == NO_DEADLINE)
		return false;
	pause_clock(&pause);
	skipped_ns += max_i64(0, next_ns - pause.time_ns);
	shared->jumps++;
	latest_ns = pause.time_ns = max_i64(next_ns, pause.time_ns);
	serve_due_disks(pause.time_ns);
	if (timer_due_ns <= pause.time_ns)
		raise(SIGALRM);
	resume_clock(&pause);
	return true;
}

int own_clock_gettime(clockid_t id, struct timespec *time)
{
	if (!virtual)
		return real_clock_gettime(id, time);
	*time = ns_timespec(id == CLOCK_MONOTONIC ? time_now() : host_ns(id));
	return 0;
}

int own_gettimeofday(struct timeval *time, void *zone)
{
	return (int)syscall(SYS_gettimeofday, time, zone);
}

/* The C library's mkstemp() reads the time-stamp counter, and the guest may make no file anyway. */
int own_mkstemp(const char *name)
{
	(void)name;
	errno = EROFS;
	return -1;
}

/* The processes that the guest starts from now on inherit the trap. */
static void trap_counter(void)
{
	shared->counts_per_ns = (double)(counter_read() - first_count) /
				(double)(host_ns(CLOCK_MONOTONIC) - first_count_ns);
	prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
	first_count_ns = 0;
}

int own_timer_settime(timer_t id, int flags, const struct itimerspec *wanted,
		      struct itimerspec *old)
{
	const int64_t wait_ns = timespec_ns(wanted->it_value);
	struct pause pause;

	if (!virtual)
		return real_timer_settime(id, flags, wanted, old);
	if (first_count_ns)
		trap_counter();
	pause_clock(&pause);
	host_timer = id;
	timer_period_ns = timespec_ns(wanted->it_interval);
	timer_due_ns = wait_ns ? pause.time_ns + wait_ns : NO_DEADLINE;
	resume_clock(&pause);
	return 0;
}

#ifdef __x86_64__
/* Reads a byte through an aligned word, which cannot reach into a page that is not mapped. */
static uint8_t code_byte(pid_t pid, uint64_t address)
{
	return (uint8_t)(ptrace(PTRACE_PEEKTEXT, pid, address / 8 * 8, NULL) >> address % 8 * 8);
}
#endif

/* If the process has faulted on RDTSC or RDTSCP, gives it the guest's time and returns true. */
static bool emulate_counter(pid_t pid)
{
#ifdef __x86_64__
	struct user_regs_struct registers;
	siginfo_t fault;
	uint64_t count;

	if (ptrace(PTRACE_GETSIGINFO, pid, NULL, &fault) || fault.si_code != SI_KERNEL ||
	    ptrace(PTRACE_GETREGS, pid, NULL, &registers) || code_byte(pid, registers.rip) != 0x0f)
		return false;
	if (code_byte(pid, registers.rip + 1) == 0x31) {
		registers.rip += 2;
	} else if (code_byte(pid, registers.rip + 1) == 0x01 &&
		   code_byte(pid, registers.rip + 2) == 0xf9) {
		registers.rip += 3;
		registers.rcx = 0;
	} else {
		return false;
	}
	count = (uint64_t)((double)time_now() * shared->counts_per_ns);
	registers.rax = count & UINT32_MAX;
	registers.rdx = count >> 32;
	return ptrace(PTRACE_SETREGS, pid, NULL, &registers) == 0;
#else
	return !pid;
#endif
}

/* A process of the guest runs only while its kernel waits here. */
pid_t own_waitpid(pid_t pid, int *status, int flags)
{
	struct rusage usage;
	int64_t used_ns;
	int got_status = 0;
	pid_t got;

	if (!virtual || pid <= 0)
		return wait4(pid, status, flags, NULL);
	running = pid;
	got = wait4(pid, &got_status, flags, &usage);
	running = 0;
	if (got != pid)
		return got;
	used_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
	processes_ns += max_i64(0, used_ns - counted_ns[pid]);
	counted_ns[pid] = WIFSTOPPED(got_status) ? used_ns : 0;
	/* The guest's kernel does nothing about an alarm, and lets the process go on. */
	if (got_status == W_STOPCODE(SIGSEGV) && emulate_counter(pid))
		got_status = W_STOPCODE(SIGALRM);
	if (status)
		*status = got_status;
	return got;
}

/* The guest makes an eventfd for each of its disks, and for nothing else. */
int own_eventfd(unsigned int count, int flags)
{
	int ends[2];

	if (!virtual)
		return (int)syscall(SYS_eventfd2, count, flags);
	if (shared->disk_count == MOST_DISKS ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -1;
	disks[shared->disk_count].guest_fd = ends[0];
	disks[shared->disk_count].fd = ends[1];
	disks[shared->disk_count].due_ns = NO_DEADLINE;
	shared->disk_count++;
	return ends[0];
}

/* Ends the part of the boot that counts as skipped. */
static void end_boot(const struct pause *pause)
{
	speed = shared->cpu_speed;
	uncounted_ns = pause->thread_ns + processes_ns;
	skipped_ns = pause->time_ns;
}

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
static int64_t
exact_sched_clock(void)
{
	struct timespec time;

	if (virtual)
		return time_now();
	real_clock_gettime(CLOCK_MONOTONIC, &time);
	return timespec_ns(time) - first_count_ns;
}

/*
 * User-Mode Linux schedules and accounts by a clock that counts ticks. Work that a tick wakes and
 * that ends before the next, as a throttled writer's does, would be charged to the job.
 */
static void replace_sched_clock(void)
{
	const uintptr_t target = (uintptr_t)exact_sched_clock;
	const size_t within_page = shared->sched_clock_address % (size_t)getpagesize();
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	char *code = (char *)(uintptr_t)shared->sched_clock_address;
	/* movabs $target, %rax; jmp *%rax */
	uint8_t jump[JUMP_BYTES] = { 0x48, 0xb8, [10] = 0xff, 0xe0 };

	memcpy(jump + 2, &target, sizeof(target));
	shared->sched_clock_address = 0;
	if (mprotect(code - within_page, within_page + JUMP_BYTES,
		     PROT_READ | PROT_WRITE | PROT_EXEC))
		return;
	memcpy(code, jump, JUMP_BYTES);
	shared->sched_clock_replaced = true;
}

static ssize_t write_to_host(int fd, const void *data, size_t size)
{
	struct pause pause;
	ssize_t written;

	pause_clock(&pause);
	if (speed != shared->cpu_speed)
		end_boot(&pause);
	shared->busy_ns = pause.time_ns - skipped_ns;
	shared->processes_ns = processes_ns;
	poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
	written = syscall(SYS_write, fd, data, size);
	pause.error = errno;
	if (written > 0 && memchr(data, QUESTION_END, (size_t)written))
		poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1);
	resume_clock(&pause);
	return written;
}

ssize_t own_write(int fd, const void *data, size_t size)
{
	struct pause pause;

	if (!shared)
		return syscall(SYS_write, fd, data, size);
	if (fd == shared->port_fd && shared->sched_clock_address)
		replace_sched_clock();
	if (virtual && fd == shared->port_fd)
		return write_to_host(fd, data, size);
	for (uint32_t i = 0; i < shared->disk_count; i++) {
		if (fd != disks[i].guest_fd)
			continue;
		pause_clock(&pause);
		disks[i].due_ns = 0;
		serve_due_disks(pause.time_ns);
		resume_clock(&pause);
		return (ssize_t)size;
	}
	return syscall(SYS_write, fd, data, size);
}
