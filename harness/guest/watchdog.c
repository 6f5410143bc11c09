#include "harness/guest/watchdog.h"

#include <inttypes.h>
#include <string.h>

#include "harness/sys/blockdev.h"
#include "harness/sys/proctree.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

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

int watchdog_check(struct watchdog *dog, pid_t root, int64_t patience_ns, struct error *err)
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
