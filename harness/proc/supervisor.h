/*
 * The process between the harness and a piece of work. It is a subreaper, so whatever the work
 * starts stays its descendant, through double forks and setsid. When its socket to the harness
 * closes, on purpose or because the harness was killed, it kills them all and exits.
 *
 * It sends two ints: the worker's process id, and later the worker's wait status.
 */
#pragma once

#include "harness/proc/logtail.h"
#include "lib/util/strv.h"
#include "lib/workload/job_phases.h"
#include "lib/workload/load_progress.h"

/* A process name has 15 bytes at most, and "contest clean" knows dead runs' by this one. */
#define SUPERVISOR_NAME "contest-superv"

/* Memory shared by the harness, the supervisor and the worker. */
struct shared {
	struct load_progress progress;
	struct job_phases phases;
	struct error error; /* why the work function failed */
	struct logtail log;
	_Atomic bool paused; /* one of its processes was stopped, or frozen with its cgroup */
	char left[256]; /* the names of what outlived the worker for more than a moment */
	bool unfinished; /* some of that was still at work when the wait for it was given up */
	bool thawed; /* one of our filesystems was frozen when the work was stopped */
	_Atomic int64_t end_ns; /* when the work was over, however late the harness hears of it */
	_Atomic uint64_t reaping; /* odd while the figures below are out of date */
	_Atomic int64_t reaped_user_ns;
	_Atomic int64_t reaped_system_ns;
	_Atomic int64_t reaped_minor_faults;
	_Atomic int64_t reaped_major_faults;
	_Atomic int64_t reaped_max_rss_kib;
};

struct work {
	int (*function)(const void *arg, struct shared *shared);
	const void *arg;
	const int *fds; /* descriptors that the worker, and a program that it runs, inherit */
	size_t fd_count;
	const struct strv *hidden; /* directories that look empty to it; may be NULL */
	int longest_stop_ms; /* after which a stopped worker is killed; 0 for never */
	/*
	 * A server is a guest, or a disk's helper. The processes of any other work are polled for
	 * one that is stopped, and its end waits a while for its background.
	 */
	bool server;
	bool foreign; /* it is not contest's code, so being busy is no sign of progress */
	void (*tick)(const void *tick_arg); /* task_run() calls it every second; may be NULL */
	const void *tick_arg;
};

/* The worker starts its work when a byte comes from `gate_fd`. */
_Noreturn void supervisor_main(const struct work *work, struct shared *shared, int control_fd,
			       int gate_fd);

/*
 * Nothing dies on a frozen filesystem, so supervisors thaw those that contest has made, and no
 * others. This names the directory that holds their mount points; or NULL.
 */
void supervisor_set_own_mounts(const char *directory);
