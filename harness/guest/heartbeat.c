#include "harness/guest/heartbeat.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/sys/blockdev.h"
#include "harness/sys/proctree.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define CHECKS_PER_SILENCE 6
#define WAKE_EVERY_NS (250 * NS_PER_MS)

struct watchdog {
	char *disk_counters;
	char *suspects; /* those in uninterruptible sleep, each with how often it has run */
	int64_t since_ns;
};

static char *blocked_under(pid_t root)
{
	AUTO_PIDS struct pids all = { 0 };
	AUTO_STRV struct strv blocked = { 0 };

	*ARRAY_PUSH(all.items, all.count) = root;
	for (size_t i = 0; i < all.count; i++) {
		AUTO_FREE char *status = file_text("/proc/%d/status", all.items[i]);

		if (status && strstr(status, "\nState:\tD"))
			strv_addf(&blocked, "%d:%d", all.items[i],
				  (int)keyed_number(status, "voluntary_ctxt_switches"));
		proctree_children(all.items[i], &all);
	}
	return strv_join(&blocked, " ");
}

/* Only the byte counts: the busy times keep growing while a request is stuck. */
static char *disk_counters(void)
{
	AUTO_STRV struct strv disks = { 0 };
	AUTO_STRV struct strv counts = { 0 };

	directory_names("/sys/block", &disks);
	for (size_t i = 0; i < disks.count; i++) {
		AUTO_FREE char *text = file_text("/sys/block/%s/stat", disks.items[i]);
		const struct device_counters now = blockdev_parse_counters(text ? text : "");

		strv_addf(&counts, "%" PRId64 ":%" PRId64, now.read_bytes, now.written_bytes);
	}
	return strv_join(&counts, " ");
}

/* Replaces *last, and says whether `now` is the same. */
static bool is_unchanged(char **last, char *now)
{
	const bool same = *last && text_is(*last, now);

	text_replace(last, now);
	return same;
}

/* Fails once `root` or a descendant has slept uninterruptibly for that long with the disks idle. */
static int watchdog_check(struct watchdog *dog, pid_t root, int64_t patience_ns, struct error *err)
{
	struct error ignored;

	/* The processes are looked at only while the disks are idle, to keep this light. */
	if (!is_unchanged(&dog->disk_counters, disk_counters()) ||
	    !is_unchanged(&dog->suspects, blocked_under(root)) || !*dog->suspects)
		dog->since_ns = now_ns();
	if (now_ns() - dog->since_ns < patience_ns)
		return 0;
	file_poke("/proc/sysrq-trigger", "w", &ignored);
	return fail(err, "the kernel hangs: a task was blocked for more than %s with no disk I/O",
		    duration_about(patience_ns).text);
}

/* How long this process has waited for the CPU in all; 0 if the kernel does not count that. */
static int64_t run_delay_ns(int schedstat_fd)
{
	char text[128] = "";

	return pread(schedstat_fd, text, sizeof(text) - 1, 0) > 0 && strchr(text, ' ') ?
		       strtoll(strchr(text, ' '), NULL, 10) :
		       0;
}

/*
 * Sleeps, and returns how late the timer was if that is long: the whole guest has then stalled.
 * Waiting for the CPU afterwards is the kernel's own behaviour, and so does not count.
 */
static int64_t oversleep_ns(int schedstat_fd)
{
	const int64_t delay_ns = run_delay_ns(schedstat_fd);
	const int64_t due_ns = now_ns() + WAKE_EVERY_NS;
	int64_t late_ns;

	sleep_ns(WAKE_EVERY_NS);
	late_ns = now_ns() - due_ns;
	late_ns -= run_delay_ns(schedstat_fd) - delay_ns;
	return late_ns > WAKE_EVERY_NS ? late_ns : 0;
}

/* An idle guest is silent, because the host then reads only the guest that is working. */
int heartbeat_run(struct vitals *vitals, const struct channel *channel, pid_t server,
		  struct error *err)
{
	static struct watchdog dog;
	AUTO_CLOSE int schedstat_fd = open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
	int64_t beaten_ns = 0;
	int64_t checked_ns = 0;
	int status;

	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
	while (waitpid(server, &status, WNOHANG) == 0) {
		const int64_t beat_ns = vitals->beat_ns;

		if (beat_ns && !vitals->may_stall)
			sleep_ns(beat_ns);
		else
			vitals->stall_ns += oversleep_ns(schedstat_fd);
		if (!vitals->busy || !beat_ns || now_ns() - beaten_ns < beat_ns)
			continue;
		beaten_ns = now_ns();
		if (channel_send(channel, NULL, '\n', err))
			return -1;
		if (now_ns() - checked_ns < vitals->silence_ns / CHECKS_PER_SILENCE)
			continue;
		checked_ns = now_ns();
		if (watchdog_check(&dog, server, 2 * vitals->silence_ns, err))
			return -1;
	}
	return program_check_status("contest", status, err);
}
