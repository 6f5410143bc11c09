#include "harness/sys/membound.h"

#include <inttypes.h>
#include <unistd.h>

#include "harness/sys/hierarchy.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

#define CONTROLLER "memory"

int membound_check(struct error *err)
{
	if (hierarchy_find_v1(CONTROLLER).writable || controller_is_available(CONTROLLER))
		return 0;
	return fail(err,
		    "it must have a bound, and contest can make no memory cgroup "
		    "here; " DELEGATION_ADVICE,
		    geteuid() ? "--user " : "");
}

struct membound membound_plan(const struct groups *groups)
{
	const struct hierarchy tree = hierarchy_find_v1(CONTROLLER);
	struct membound bound = { .kills_before = UNKNOWN };

	if (tree.writable) {
		bound.v1_name = intern_printf("%s/%s-memory", tree.own, groups->name);
		bound.directory = intern_printf("%s%s", tree.mount, bound.v1_name);
	} else if (groups->v2_directory) {
		bound.directory = groups->v2_directory;
		bound.harness_group = controller_harness_group(groups->v2_directory, CONTROLLER);
	}
	return bound;
}

static int open_v1(const struct membound *bound, uint64_t bytes, struct error *err)
{
	AUTO_FREE char *limit = xprintf("%" PRIu64, bytes);

	/* A group inherits a disabled OOM killer, and its processes would then hang for ever. */
	if (v1_group_make(bound->v1_name, CONTROLLER, err) ||
	    hierarchy_set(bound->v1_name, CONTROLLER, "memory.limit_in_bytes", limit, err) ||
	    hierarchy_set(bound->v1_name, CONTROLLER, "memory.oom_control", "0", err))
		return -1;
	/* The limit is read back, since libcgroup may pass over one in silence. */
	if (file_number("%s/memory.limit_in_bytes", bound->directory) > (int64_t)bytes)
		return fail(err, "%s did not take its memory limit", bound->directory);
	return 0;
}

static int open_v2(const struct membound *bound, uint64_t bytes, struct error *err)
{
	if (controller_switch_on(bound->harness_group, err))
		return -1;
	return file_poke_in(bound->directory, "memory.max", err, "%" PRIu64, bytes);
}

static int64_t kills_so_far(const struct membound *bound)
{
	AUTO_FREE char *text =
		!bound->directory ? file_text("/proc/vmstat") :
		bound->v1_name	  ? file_text("%s/memory.oom_control", bound->directory) :
				    file_text("%s/memory.events", bound->directory);

	return keyed_number(text, "oom_kill");
}

int membound_open(struct membound *bound, const struct groups *groups, uint64_t bytes,
		  struct error *err)
{
	*bound = bytes ? membound_plan(groups) : (struct membound){ 0 };
	if (bytes && !bound->directory)
		return fail(err, "cannot bound the memory: this kernel has no usable cgroups");
	if (bytes && (bound->v1_name ? open_v1 : open_v2)(bound, bytes, err))
		return fail_within(err, "cannot bound the memory");
	bound->bytes = bytes;
	bound->kills_before = kills_so_far(bound);
	return 0;
}

int membound_attach(const struct membound *bound, pid_t pid, struct error *err)
{
	return bound->v1_name ? v1_group_attach(bound->v1_name, CONTROLLER, pid, err) : 0;
}

int64_t membound_kills(const struct membound *bound)
{
	return counter_change(bound->kills_before, kills_so_far(bound));
}

int membound_check_held(const struct membound *bound, struct error *err)
{
	int64_t limit;

	if (!bound->directory)
		return 0;
	limit = file_number("%s/%s", bound->directory,
			    bound->v1_name ? "memory.limit_in_bytes" : "memory.max");
	if (limit != UNKNOWN && (uint64_t)limit <= bound->bytes)
		return 0;
	return fail(err,
		    "the memory bound was lifted during the sample, as systemd may do in a cgroup "
		    "that it has not delegated; " DELEGATION_ADVICE,
		    geteuid() ? "--user " : "");
}

int membound_close(struct membound *bound, struct error *err)
{
	int result = 0;

	if (bound->v1_name)
		result = groups_remove(bound->directory, err);
	else if (bound->harness_group && file_exists("%s", bound->harness_group))
		result = controller_switch_off(bound->harness_group, err);
	else if (bound->directory && file_exists("%s/memory.max", bound->directory))
		result = file_poke_in(bound->directory, "memory.max", err, "max");
	*bound = (struct membound){ 0 };
	return result;
}
