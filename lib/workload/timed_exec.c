/*
 * Starting a job's program so that its Time and its peak memory are its own.
 *
 * The kernel carries a process's peak memory over an exec, so the program would be credited with
 * the megabytes that it inherits as a fork of contest. The process therefore first drops all its
 * pages but those of its stack, and resets its peak. From then on the C library's data are gone,
 * and only syscall() may be called.
 */
#include "lib/workload/invocation.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/clock.h"

#define MOST_RANGES 2048
/* See clear_refs in proc(5). */
#define RESET_PEAK "5"
#define STATUS_CANNOT_RUN 126

struct range {
	unsigned long start;
	unsigned long end;
};

/* This process's private mappings, without its stack and the kernel's own. */
static size_t list_ranges(struct range ranges[MOST_RANGES])
{
	AUTO_FREE char *maps = file_text("/proc/self/maps");
	size_t count = 0;

	for (char *rest = maps, *line; count < MOST_RANGES && (line = strsep(&rest, "\n"));) {
		struct range range = { .start = strtoul(line, &line, 16) };

		range.end = strtoul(line + 1, &line, 16);
		if (line[strlen(" rwx")] == 'p' && !strstr(line, " [v") &&
		    !strstr(line, " [stack]") &&
		    !(range.start <= (uintptr_t)ranges && (uintptr_t)ranges < range.end))
			ranges[count++] = range;
	}
	return count;
}

/* A copy of a list that ends with NULL, in a shared mapping, which is not dropped. */
static char **keep_list(char *const *list)
{
	size_t count = 0;
	size_t bytes = 0;
	char **copy;
	char *text;

	while (list[count])
		bytes += strlen(list[count++]) + 1;
	copy = xshared((count + 1) * sizeof(*copy) + bytes);
	text = (char *)(copy + count + 1);
	for (size_t i = 0; i < count; i++) {
		copy[i] = text;
		text = stpcpy(text, list[i]) + 1;
	}
	return copy;
}

static _Noreturn void exec_without_memory(char *path, const struct invocation *call,
					  struct job_phases *phases)
{
	/* Volatile, so that syscall() is looked up now, and not through a dropped table. */
	long (*volatile const kernel)(long number, ...) = syscall;
	char *const program = *keep_list((char *[]){ path, NULL });
	char **const args = keep_list(call->args.items);
	char **const env = keep_list(call->env.count ? call->env.items : environ);
	const long peak_fd = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
	struct range ranges[MOST_RANGES];
	const size_t count = list_ranges(ranges);
	struct rusage usage = { 0 };
	long now[2] = { 0 }; /* seconds and nanoseconds, as this call gives them on any machine */

	for (size_t i = 0; i < count; i++)
		kernel(SYS_madvise, ranges[i].start, ranges[i].end - ranges[i].start,
		       (long)MADV_DONTNEED);
	kernel(SYS_write, peak_fd, RESET_PEAK, sizeof(RESET_PEAK) - 1);
	kernel(SYS_getrusage, (long)RUSAGE_SELF, &usage);
	phases->inherited_rss_kib = usage.ru_maxrss;
	kernel(SYS_clock_gettime, (long)CLOCK_PROCESS_CPUTIME_ID, now);
	phases->exec_cpu_ns = now[0] * NS_PER_S + now[1];
	kernel(SYS_clock_gettime, (long)CLOCK_MONOTONIC, now);
	phases->start_ns = now[0] * NS_PER_S + now[1];
	kernel(SYS_execve, program, args, env);
	for (;;)
		kernel(SYS_exit_group, (long)STATUS_CANNOT_RUN);
}

int job_exec(const struct workspace *space, const struct invocation *call, struct error *err)
{
	AUTO_FREE char *path = program_find(call->args.items[0]);

	/* program_exec() also says why a program cannot be started. */
	if (!space->phases || !path || chdir(call->dir))
		return program_exec(call, err);
	exec_without_memory(path, call, space->phases);
}
