#include "harness/sys/activity.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/sys/hierarchy.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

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
	const char *at;

	if (!text || !text_starts(text, "cpu "))
		return found;
	at = text + strlen("cpu");
	for (size_t i = 0; i < FIELDS; i++) {
		char *end;

		at += strspn(at, " ");
		if (!isdigit((unsigned char)*at))
			return found;
		fields[i] = strtoll(at, &end, 10);
		at = end;
	}
	found = (struct cpu_activity){ (fields[IDLE] + fields[IOWAIT]) * tick_ns,
				       fields[STEAL] * tick_ns, 0 };
	for (at = strchr(at, '\n'); at && text_starts(at, "\ncpu"); at = strchr(at + 1, '\n'))
		found.cpus++;
	return found;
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

int64_t activity_swapped_pages(void)
{
	AUTO_FREE char *text = file_text("/proc/vmstat");
	const int64_t in = keyed_number(text, "pswpin");
	const int64_t out = keyed_number(text, "pswpout");

	return in == UNKNOWN || out == UNKNOWN ? UNKNOWN : in + out;
}

static void add_quota_files(const char *controller, struct strv *paths)
{
	AUTO_HIERARCHY struct hierarchy tree = { 0 };

	if (!hierarchy_find(controller, &tree))
		return;
	for (char *end = tree.own + strlen(tree.own); end; end = strrchr(tree.own, '/')) {
		*end = '\0';
		strv_addf(paths, "%s%s/cpu.stat", tree.mount, tree.own);
	}
}

void activity_find_throttles(struct strv *paths)
{
	glob_t found;

	add_quota_files("cpu", paths);
	add_quota_files(NULL, paths);
	if (glob("/sys/devices/system/cpu/cpu[0-9]*/thermal_throttle/core_throttle_count", 0, NULL,
		 &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		strv_add(paths, found.gl_pathv[i]);
	globfree(&found);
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
