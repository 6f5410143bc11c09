#include "harness/guest/virtual_time.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/engine/uml_clock.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define TRIAL_NS (2 * NS_PER_S)
#define TOLERATED_SHARE 0.1

struct shared_clock *virtual_time_open(double cpu_speed, int port_fd, int *fd, struct error *err)
{
	struct shared_clock *clock = MAP_FAILED;

	*fd = memfd_create("contest", MFD_CLOEXEC);
	if (*fd >= 0 && ftruncate(*fd, sizeof(*clock)) == 0)
		clock = mmap(NULL, sizeof(*clock), PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (clock == MAP_FAILED) {
		error_set_errno(err, "cannot make a file in memory");
		return NULL;
	}
	*clock = (struct shared_clock){ .cpu_speed = cpu_speed, .port_fd = port_fd };
	return clock;
}

/* The list is in the order of the addresses. */
int64_t sched_clock_find(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	AUTO_FREE char *line = NULL;
	int64_t address = 0;
	int64_t next = 0;
	size_t size;

	while (symbols && next <= address && getline(&line, &size, symbols) > 0) {
		const int64_t at = strtoll(line, NULL, 16);

		if (address)
			next = at;
		else if (text_is(strrchr(line, ' ') ?: "", " sched_clock\n"))
			address = at;
	}
	if (symbols)
		fclose(symbols);
	return next - address >= JUMP_BYTES ? address : 0;
}

void virtual_time_try(json_t *answer)
{
	const uint64_t start_count = counter_read();
	const int64_t start_ns = now_ns();

	sleep_ns(TRIAL_NS);
	put_counter(answer, "slept_ns", now_ns() - start_ns);
	put_counter(answer, "slept_counts", (int64_t)(counter_read() - start_count));
}

static bool is_near_trial(double ns)
{
	return fabs(ns / (double)TRIAL_NS - 1) < TOLERATED_SHARE;
}

int virtual_time_check(const struct shared_clock *clock, const json_t *answer, size_t disk_count,
		       struct error *err)
{
	const int64_t slept_ns = get_counter(answer, "slept_ns");

	if (!clock->jumps)
		return fail(err, "its idle time is not skipped");
	if (!is_near_trial((double)slept_ns))
		return fail(err, "a sleep of %s took %s", duration_about(TRIAL_NS).text,
			    duration_about(slept_ns).text);
	if (!clock->processes_ns)
		return fail(err, "the CPU time of its processes cannot be seen");
	if (!is_near_trial((double)get_counter(answer, "slept_counts") / clock->counts_per_ns))
		return fail(err, "the time-stamp counter does not follow its clock");
	if (clock->disk_count != disk_count)
		return fail(err, "its disks do not follow its clock");
	return 0;
}
