#include "harness/record/monitors.h"

#include <fnmatch.h>

#define ROW_OF(name, ...) [name] = { .key = __VA_ARGS__ },
const struct monitor_row monitor_rows[MONITORS] = { MONITOR_TABLE(ROW_OF) };

bool thread_is_of_kernel(const char *name)
{
	static const char *const patterns[] = {
		"kworker*",
		"ksoftirqd/*",
		"kswapd[0-9]*",
		"kcompactd[0-9]*",
		"khugepaged",
		"ksmd",
		"kdamond.*",
		"kthreadd",
		"kauditd",
		"khungtaskd",
		"oom_reaper",
		"migration/*",
		"ktimers/*",
		"rcu_*",
		"rcu*/[0-9]*",
		"irq/*",
		"napi/*",
		"hwrng",
		"jbd2/*",
		"kjournald",
		"ext4lazyinit",
		"kmmpd-*",
		"xfsaild/*",
		"btrfs-cleaner",
		"btrfs-transacti*",
		"jfsIO",
		"jfsCommit",
		"jfsSync",
		"f2fs_*",
		"bch-*",
		"segctord",
		"md[0-9]*_*",
		"dmcrypt_write*",
		"loop[0-9]*",
		"scsi_eh_*",
		"usb-storage",
		"mmcqd/*",
		"nfsd",
		"lockd",
		"cifsd",
		"z_*",
		"txg_*",
		"arc_*",
		"spl_*",
		"dp_sync_taskq",
		"dbuf_evict",
	};

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (*patterns[i] == *name && fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}
