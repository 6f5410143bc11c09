/*
 * The named phases and counters of one run of a job, in memory shared with the harness.
 * A job that has phases is timed by them alone, so it may set up and verify in between.
 */
#pragma once

#include <sys/types.h>

#include "lib/util/error.h"

#define JOB_PHASES_NAME_BYTES 32
#define JOB_PHASES_MOST_PHASES 32
#define JOB_PHASES_MOST_COUNTERS 48
/* A counter of the parts of a job that it ended at a limit. Its Time is then a lower bound. */
#define JOB_OVER_LIMIT "over_limit"

/* A metric names these measures after the phase's name and a dot: "cold.wall_ns". */
enum phase_measure {
	PHASE_WALL_NS,
	PHASE_CPU_NS,
	PHASE_USER_NS,
	PHASE_SYSTEM_NS,
	PHASE_READ_BYTES, /* that this process had fetched from a device */
	PHASE_WRITTEN_BYTES, /* to the target's device, by anyone */
	PHASE_MEASURES,
};

struct job_phases {
	/* The harness sets this; NULL if the device has no counter, or others may write to it. */
	int64_t (*device_written_bytes)(dev_t device);
	dev_t device;
	bool reads_unknown;
	int64_t start_ns; /* of the Time of a job without phases, which may move it later */
	int64_t released_cpu_ns; /* of the job's process, when the harness let it go */
	int64_t exec_cpu_ns; /* the same at its exec, where its Time starts; 0 without one */
	int64_t inherited_rss_kib; /* the peak memory of the job's process as a fork of contest */
	bool opened;
	_Atomic int64_t ended_ns; /* the time of the phases that have ended */
	_Atomic int64_t begun_at_ns; /* of the one under way, or 0 */

	struct {
		char name[JOB_PHASES_NAME_BYTES];
		int64_t measures[PHASE_MEASURES];
	} phases[JOB_PHASES_MOST_PHASES];
	size_t phase_count;
	struct {
		char name[JOB_PHASES_NAME_BYTES];
		int64_t value;
	} counters[JOB_PHASES_MOST_COUNTERS];
	size_t counter_count;
	int64_t at_start[PHASE_MEASURES];
};

/* Says where the job's files are. Call it before the first phase. */
void job_phases_open(struct job_phases *phases, const char *path);
/* Phases follow one another, and count only this process. */
void job_phases_begin(struct job_phases *phases, const char *name);
void job_phases_end(struct job_phases *phases);
/* Gives the harness the time of the phases until now, or `otherwise_ns` if the job has none. */
int64_t job_phases_time_ns(const struct job_phases *phases, int64_t otherwise_ns);
/* Syncs the filesystem, untimed, and credits the last phase with what the device was given. */
int job_phases_settle(struct job_phases *phases, const char *path, struct error *err);
/* Adds a counter of the job's own. `value` may be UNKNOWN. */
void job_phases_set_counter(struct job_phases *phases, const char *name, int64_t value);
