#include "harness/sys/proctree.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

#define PF_EXITING 0x00000004
#define PF_KTHREAD 0x00200000

/* The fields of /proc/PID/stat, counted from the one after the state. */
enum stat_field {
	PARENT = 0,
	FLAGS = 5,
	MINFLT = 6,
	MAJFLT = 8,
	UTIME = 10,
	CUTIME = 12,
	START = 18,
};

void pids_parse(struct pids *pids, const char *text)
{
	char *end;

	for (long pid; text && (pid = strtol(text, &end, 10)) > 0; text = end)
		*ARRAY_PUSH(pids->items, pids->count) = (pid_t)pid;
}

void pids_free(struct pids *pids)
{
	free(pids->items);
	*pids = (struct pids){ 0 };
}

bool proctree_parse_stat(const char *text, struct process_stat *stat)
{
	const char *name_end = text ? strrchr(text, ')') : NULL;
	int64_t fields[START + 1];

	if (!name_end || strlen(name_end) < strlen(") S"))
		return false;
	numbers_in_line(name_end + strlen(") S"), fields, COUNT_OF(fields));
	*stat = (struct process_stat){
		.state = name_end[strlen(") ")],
		.start_ticks = fields[START],
		.parent = (pid_t)fields[PARENT],
		.kernel_thread = fields[FLAGS] & PF_KTHREAD,
		.exiting = fields[FLAGS] & PF_EXITING,
		.own_ticks = { fields[UTIME], fields[UTIME + 1] },
		.reaped_ticks = { fields[CUTIME], fields[CUTIME + 1] },
		.faults = { fields[MINFLT] + fields[MINFLT + 1],
			    fields[MAJFLT] + fields[MAJFLT + 1] },
	};
	return fields[CUTIME + 1] != UNKNOWN;
}

bool proctree_stat(pid_t pid, struct process_stat *stat)
{
	AUTO_FREE char *text = file_text("/proc/%d/stat", pid);

	return proctree_parse_stat(text, stat);
}

static void add_numbered(const char *directory, struct pids *pids)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++)
		pids_parse(pids, names.items[i]);
}

void proctree_all(struct pids *pids)
{
	add_numbered("/proc", pids);
}

void proctree_own_threads(pid_t pid, struct pids *threads)
{
	AUTO_FREE char *tasks = xprintf("/proc/%d/task", pid);

	add_numbered(tasks, threads);
}

bool proctree_is_named(pid_t pid, const char *command)
{
	AUTO_FREE char *own = file_text("/proc/%d/comm", pid);

	return own && text_is(own, command);
}

char *proctree_describe(pid_t pid)
{
	AUTO_FREE char *name = file_text("/proc/%d/comm", pid);
	AUTO_FREE char *wchan = file_text("/proc/%d/wchan", pid);
	const bool waiting = wchan && !text_is(wchan, "0");

	return xprintf("%d (%s%s%s)", pid, name ? name : "gone", waiting ? ", in " : "",
		       waiting ? wchan : "");
}

const char *proctree_describe_all(const struct pids *pids)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < pids->count; i++)
		strv_take(&names, proctree_describe(pids->items[i]));
	return intern_join(&names, ", ");
}

bool proctree_any_in_state(const struct pids *threads, const char *states)
{
	struct process_stat stat;

	for (size_t i = 0; i < threads->count; i++)
		if (proctree_stat(threads->items[i], &stat) && strchr(states, stat.state))
			return true;
	return false;
}

static void children_by_scanning(pid_t parent, struct pids *children)
{
	AUTO_PIDS struct pids all = { 0 };
	struct process_stat stat;

	proctree_all(&all);
	for (size_t i = 0; i < all.count; i++)
		if (proctree_stat(all.items[i], &stat) && stat.parent == parent)
			*ARRAY_PUSH(children->items, children->count) = all.items[i];
}

void proctree_children(pid_t parent, struct pids *children)
{
	AUTO_PIDS struct pids threads = { 0 };

	if (!file_exists("/proc/thread-self/children")) {
		children_by_scanning(parent, children);
		return;
	}
	proctree_own_threads(parent, &threads);
	for (size_t i = 0; i < threads.count; i++) {
		AUTO_FREE char *text =
			file_text("/proc/%d/task/%d/children", parent, threads.items[i]);

		pids_parse(children, text);
	}
}

void proctree_descendants(pid_t root, struct pids *all)
{
	proctree_children(root, all);
	for (size_t i = 0; i < all->count; i++)
		proctree_children(all->items[i], all);
}

void proctree_threads(pid_t root, struct pids *threads)
{
	AUTO_PIDS struct pids all = { 0 };

	proctree_descendants(root, &all);
	for (size_t i = 0; i < all.count; i++)
		proctree_own_threads(all.items[i], threads);
}

int64_t proctree_own_cpu_ns(pid_t pid)
{
	struct timespec own;
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &own) ? UNKNOWN :
										timespec_ns(own);
}

/* A process's I/O includes that of its reaped children. Only root may read a zombie's. */
static bool add_io(pid_t pid, struct io_bytes *sum)
{
	AUTO_FREE char *text = file_text("/proc/%d/io", pid);

	if (keyed_number(text, "write_bytes") == UNKNOWN)
		return false;
	sum->fetched += keyed_number(text, "read_bytes");
	sum->dirtied += keyed_number(text, "write_bytes");
	sum->read_calls += keyed_number(text, "rchar");
	sum->write_calls += keyed_number(text, "wchar");
	return true;
}

static bool add_process(pid_t pid, struct usage_so_far *usage)
{
	struct cpu_time *sum = &usage->cpu;
	const int64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
	const bool io_missed = usage->io.dirtied != UNKNOWN && !add_io(pid, &usage->io);
	struct process_stat stat;
	int64_t own_ns;

	if (!proctree_stat(pid, &stat) || (own_ns = proctree_own_cpu_ns(pid)) == UNKNOWN)
		return false;
	sum->total_ns += own_ns + (stat.reaped_ticks[0] + stat.reaped_ticks[1]) * tick_ns;
	sum->user_ns += (stat.own_ticks[0] + stat.reaped_ticks[0]) * tick_ns;
	sum->system_ns += (stat.own_ticks[1] + stat.reaped_ticks[1]) * tick_ns;
	usage->faults.minor += stat.faults.minor;
	usage->faults.major += stat.faults.major;
	return !(io_missed && stat.exiting);
}

bool proctree_add_usage(pid_t root, struct usage_so_far *sum)
{
	AUTO_PIDS struct pids queue = { 0 };
	bool whole = true;

	sum->io = (struct io_bytes){ 0 };
	if (!add_io(root, &sum->io))
		sum->io = (struct io_bytes){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
	/*
	 * Children are listed before their parent is read, and read after it: one that is reaped
	 * in between is noticed as missing, rather than counted twice or not at all.
	 */
	proctree_children(root, &queue);
	for (size_t i = 0; i < queue.count; i++) {
		const pid_t pid = queue.items[i];

		proctree_children(pid, &queue);
		whole = add_process(pid, sum) && whole;
	}
	return whole;
}

int proctree_check(struct error *err)
{
	AUTO_FREE char *self = realpath("/proc/self", NULL);
	AUTO_FREE char *expected = xprintf("/proc/%d", getpid());

	if (self && text_is(self, expected))
		return 0;
	return fail(err, "/proc is not mounted, or is that of another PID namespace");
}
