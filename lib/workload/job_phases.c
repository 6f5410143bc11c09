#include "lib/workload/job_phases.h"

#include <assert.h>
#include <stdio.h>
#include <sys/resource.h>

#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/clock.h"

void job_phases_open(struct job_phases *phases, const char *path)
{
	phases->reads_unknown = !pagecache_holds_files(path);
	phases->opened = true;
}

static int64_t fetched_bytes(const struct job_phases *phases)
{
	AUTO_FREE char *text = file_text("/proc/self/io");

	return phases->reads_unknown ? UNKNOWN : keyed_number(text, "read_bytes");
}

static void read_cpu(int64_t *measures)
{
	struct rusage usage = { 0 };

	measures[PHASE_CPU_NS] = own_cpu_ns();
	getrusage(RUSAGE_SELF, &usage);
	measures[PHASE_USER_NS] = timeval_ns(usage.ru_utime);
	measures[PHASE_SYSTEM_NS] = timeval_ns(usage.ru_stime);
}

static int64_t device_written(const struct job_phases *phases)
{
	return phases->device_written_bytes ? phases->device_written_bytes(phases->device) :
					      UNKNOWN;
}

void job_phases_begin(struct job_phases *phases, const char *name)
{
	assert(phases->phase_count < JOB_PHASES_MOST_PHASES);
	snprintf(phases->phases[phases->phase_count].name, JOB_PHASES_NAME_BYTES, "%s", name);
	phases->at_start[PHASE_WRITTEN_BYTES] = device_written(phases);
	phases->at_start[PHASE_READ_BYTES] = fetched_bytes(phases);
	read_cpu(phases->at_start);
	phases->begun_at_ns = phases->at_start[PHASE_WALL_NS] = now_ns();
}

void job_phases_end(struct job_phases *phases)
{
	const int64_t end_ns = now_ns();
	int64_t *measures = phases->phases[phases->phase_count++].measures;

	phases->begun_at_ns = 0;
	phases->ended_ns += end_ns - phases->at_start[PHASE_WALL_NS];
	read_cpu(measures);
	measures[PHASE_WALL_NS] = end_ns;
	measures[PHASE_READ_BYTES] = fetched_bytes(phases);
	measures[PHASE_WRITTEN_BYTES] = device_written(phases);
	for (size_t i = 0; i < PHASE_MEASURES; i++)
		measures[i] = counter_change(phases->at_start[i], measures[i]);
}

int64_t job_phases_time_ns(const struct job_phases *phases, int64_t otherwise_ns)
{
	/* In this order, a phase that ends meanwhile is not counted twice. */
	const int64_t ended_ns = phases->ended_ns;
	const int64_t begun_at_ns = phases->begun_at_ns;

	if (!phases->opened)
		return otherwise_ns;
	return ended_ns + (begun_at_ns ? now_ns() - begun_at_ns : 0);
}

int job_phases_settle(struct job_phases *phases, const char *path, struct error *err)
{
	if (!phases->device_written_bytes)
		return 0;
	if (pagecache_sync(path, err))
		return -1;
	phases->phases[phases->phase_count - 1].measures[PHASE_WRITTEN_BYTES] =
		counter_change(phases->at_start[PHASE_WRITTEN_BYTES], device_written(phases));
	return 0;
}

void job_phases_set_counter(struct job_phases *phases, const char *name, int64_t value)
{
	assert(phases->counter_count < JOB_PHASES_MOST_COUNTERS);
	snprintf(phases->counters[phases->counter_count].name, JOB_PHASES_NAME_BYTES, "%s", name);
	phases->counters[phases->counter_count++].value = value;
}
