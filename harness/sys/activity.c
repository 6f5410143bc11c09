#include "harness/sys/activity.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/sys/hierarchy.h"
#include "harness/sys/proctree.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

#define DEEPEST_ANCESTRY 256

enum cpu_field {
	IDLE = 3,
	IOWAIT = 4,
	STEAL = 7,
	FIELDS
};

struct cpu_activity activity_parse_cpus(const char *text)
{
	const int64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
	struct cpu_activity found = { UNKNOWN, UNKNOWN, UNKNOWN };
	int64_t fields[FIELDS];

	if (!text || !text_starts(text, "cpu "))
		return found;
	numbers_in_line(text + strlen("cpu"), fields, FIELDS);
	if (fields[STEAL] == UNKNOWN)
		return found;
	found = (struct cpu_activity){ (fields[IDLE] + fields[IOWAIT]) * tick_ns,
				       fields[STEAL] * tick_ns, 0 };
	for (const char *at = strchr(text, '\n'); at && text_starts(at, "\ncpu");
	     at = strchr(at + 1, '\n'))
		found.cpus++;
	return found;
}

struct cpu_activity activity_of_cpus(void)
{
	AUTO_FREE char *stat = file_text("/proc/stat");

	return activity_parse_cpus(stat);
}

struct cpu_activity activity_of_cpu(int cpu)
{
	AUTO_FREE char *stat = file_text("/proc/stat");
	AUTO_FREE char *name = xprintf("\ncpu%d ", cpu);
	const char *line = stat ? strstr(stat, name) : NULL;
	AUTO_FREE char *alone = line ? xprintf("cpu %s", line + strlen(name)) : NULL;

	return activity_parse_cpus(alone);
}

int64_t activity_parse_stall_ns(const char *text)
{
	const char *total = text && text_starts(text, "some") ? strstr(text, "total=") : NULL;

	return total ? strtoll(total + strlen("total="), NULL, 10) * NS_PER_US : UNKNOWN;
}

void activity_find_throttles(struct strv *paths)
{
	hierarchy_list_upwards("cpu", "cpu.stat", paths);
	hierarchy_list_upwards(NULL, "cpu.stat", paths);
	sys_find(paths, "/sys/devices/system/cpu/cpu[0-9]*/thermal_throttle/core_throttle_count");
}

int64_t activity_throttlings(const struct strv *paths)
{
	int64_t sum = UNKNOWN;

	for (size_t i = 0; i < paths->count; i++) {
		AUTO_FREE char *text = file_text("%s", paths->items[i]);
		const int64_t count = text && isdigit((unsigned char)*text) ?
					      strtoll(text, NULL, 10) :
					      keyed_number(text, "nr_throttled");

		if (count != UNKNOWN)
			sum = (sum == UNKNOWN ? 0 : sum) + count;
	}
	return sum;
}

static int by_pid(const void *first, const void *second)
{
	return ((const struct bystander *)first)->pid - ((const struct bystander *)second)->pid;
}

static const struct bystander *find(const struct bystanders *all, pid_t pid)
{
	const struct bystander key = { .pid = pid };

	return all->count ? bsearch(&key, all->items, all->count, sizeof(key), by_pid) : NULL;
}

static bool is_ours(const struct bystanders *all, const struct bystander *process, pid_t self)
{
	for (uint32_t depth = 0; process && depth < DEEPEST_ANCESTRY; depth++) {
		if (process->pid == self)
			return true;
		process = find(all, process->parent);
	}
	return false;
}

/* A kworker's number is dropped: "kworker/u8:1-flush-7:0" becomes "kworker:flush-7:0". */
static void take_name(struct bystander *process, const char *stat_text)
{
	const char *name = strchr(stat_text, '(') + 1;
	const char *end = strrchr(stat_text, ')');
	const bool worker = process->kernel && text_starts(name, "kworker/");

	if (worker)
		name += text_starts(name, "kworker/R-") ? strlen("kworker/R-") :
							  strcspn(name, "-+)");
	name += worker && name < end && strchr("-+", *name);
	snprintf(process->name, sizeof(process->name), "%s%s%.*s", worker ? "kworker" : "",
		 worker && name < end ? ":" : "", (int)(end - name), name);
}

static void add_process(struct bystanders *all, pid_t pid)
{
	AUTO_FREE char *text = file_text("/proc/%d/stat", pid);
	struct process_stat stat;
	struct bystander *process;
	const int64_t own_ns = proctree_own_cpu_ns(pid);

	if (own_ns == UNKNOWN || !proctree_parse_stat(text, &stat) || !strchr(text, '('))
		return;
	process = ARRAY_PUSH(all->items, all->count);
	*process = (struct bystander){
		.pid = pid,
		.parent = stat.parent,
		.kernel = stat.kernel_thread,
		.own_ns = own_ns,
		.reaped_ns = (stat.reaped_ticks[0] + stat.reaped_ticks[1]) *
			     (NS_PER_S / sysconf(_SC_CLK_TCK)),
	};
	take_name(process, text);
}

struct bystanders bystanders_read(void)
{
	AUTO_PIDS struct pids pids = { 0 };
	struct bystanders all = { 0 };
	struct bystanders others = { 0 };
	const pid_t self = getpid();

	proctree_all(&pids);
	for (size_t i = 0; i < pids.count; i++)
		add_process(&all, pids.items[i]);
	for (size_t i = 0; i < all.count; i++)
		if (!is_ours(&all, &all.items[i], self))
			*ARRAY_PUSH(others.items, others.count) = all.items[i];
	bystanders_free(&all);
	return others;
}

void bystanders_free(struct bystanders *bystanders)
{
	free(bystanders->items);
	*bystanders = (struct bystanders){ 0 };
}

/* Reaped children's time is added, so that short-lived processes count, and ended ones once. */
static int64_t all_process_time(const struct bystanders *all)
{
	int64_t sum = 0;

	for (size_t i = 0; i < all->count; i++)
		sum += all->items[i].kernel ? 0 : all->items[i].own_ns + all->items[i].reaped_ns;
	return sum;
}

struct bystander_time bystanders_between(const struct bystanders *before,
					 const struct bystanders *after)
{
	struct bystander_time time = { .kernel_ns = UNKNOWN };
	const int64_t with_reaped = all_process_time(after) - all_process_time(before);

	for (size_t i = 0; i < after->count; i++) {
		const struct bystander *now = &after->items[i];
		const struct bystander *then = find(before, now->pid);
		const int64_t ns =
			now->own_ns - (then && then->own_ns <= now->own_ns ? then->own_ns : 0);
		AUTO_FREE char *name = text_printable(now->name);

		if (now->kernel)
			time.kernel_ns = (time.kernel_ns == UNKNOWN ? 0 : time.kernel_ns) + ns;
		else
			time.others_ns += ns;
		if (now->kernel && ns >= NS_PER_MS / 10)
			named_times_add(&time.threads, name, ns);
	}
	if (with_reaped > time.others_ns)
		time.others_ns = with_reaped;
	named_times_sum(&time.threads);
	return time;
}
