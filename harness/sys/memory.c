#include "harness/sys/memory.h"

#include <unistd.h>

#include "harness/sys/hierarchy.h"
#include "lib/fs/file.h"

static int64_t keyed_in(const char *path, const char *key, int64_t unit)
{
	AUTO_FREE char *text = file_text("%s", path);
	const int64_t value = keyed_number(text, key);

	return value == UNKNOWN ? UNKNOWN : value * unit;
}

static int64_t least_known(int64_t a, int64_t b)
{
	return a == UNKNOWN || (b != UNKNOWN && b < a) ? b : a;
}

int64_t memory_total_bytes(void)
{
	return keyed_in("/proc/meminfo", "MemTotal", 1024);
}

static int64_t limit_in(const char *controller, const char *file)
{
	AUTO_STRV struct strv paths = { 0 };
	int64_t limit = UNKNOWN;

	hierarchy_list_upwards(controller, file, &paths);
	for (size_t i = 0; i < paths.count; i++)
		limit = least_known(limit, file_number("%s", paths.items[i]));
	return limit;
}

static int64_t cgroup_limit_bytes(void)
{
	const int64_t limit = least_known(limit_in("memory", "memory.limit_in_bytes"),
					  limit_in(NULL, "memory.max"));

	return limit < memory_total_bytes() ? limit : UNKNOWN;
}

int64_t memory_available_bytes(void)
{
	return least_known(keyed_in("/proc/meminfo", "MemAvailable", 1024), cgroup_limit_bytes());
}

uint64_t memory_usable_swap_bytes(void)
{
	const int64_t free_bytes = keyed_in("/proc/meminfo", "SwapFree", 1024);

	if (free_bytes == UNKNOWN || file_number("/proc/sys/vm/swappiness") == 0 ||
	    limit_in("memory", "memory.swappiness") == 0)
		return 0;
	return (uint64_t)least_known(free_bytes, limit_in(NULL, "memory.swap.max"));
}

int64_t memory_dirty_limit_bytes(void)
{
	return keyed_in("/proc/vmstat", "nr_dirty_threshold", sysconf(_SC_PAGESIZE));
}

int64_t memory_dirty_bytes(void)
{
	AUTO_FREE char *text = file_text("/proc/meminfo");
	const int64_t dirty = keyed_number(text, "Dirty");

	return dirty == UNKNOWN ? UNKNOWN : (dirty + keyed_number(text, "Writeback")) * 1024;
}

struct memory_facts memory_describe(void)
{
	return (struct memory_facts){
		.memory_bytes = memory_total_bytes(),
		.memory_limit_bytes = cgroup_limit_bytes(),
		.swap_bytes = keyed_in("/proc/meminfo", "SwapTotal", 1024),
		.dirty_limit_bytes = memory_dirty_limit_bytes(),
		.vm.dirty_ratio = file_number("/proc/sys/vm/dirty_ratio"),
		.vm.dirty_background_ratio = file_number("/proc/sys/vm/dirty_background_ratio"),
		.vm.dirty_bytes = file_number("/proc/sys/vm/dirty_bytes"),
		.vm.dirty_background_bytes = file_number("/proc/sys/vm/dirty_background_bytes"),
		.vm.dirty_expire_centisecs = file_number("/proc/sys/vm/dirty_expire_centisecs"),
		.vm.dirty_writeback_centisecs =
			file_number("/proc/sys/vm/dirty_writeback_centisecs"),
	};
}
