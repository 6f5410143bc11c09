#include "harness/sys/membound.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/sys/hierarchy.h"
#include "harness/sys/prefix.h"
#include "lib/fs/file.h"

#define CONTROLLER "memory"
#define DELEGATION_ADVICE \
	"use --guest, or start contest with \"systemd-run %s--scope -p Delegate=yes\""

static bool lists_memory(const char *directory, const char *file)
{
	AUTO_FREE char *text = file_text("%s/%s", directory, file);
	AUTO_STRV struct strv names = { 0 };

	strv_split(&names, text ? text : "", " ");
	return strv_has(&names, CONTROLLER);
}

static void read_members(const char *directory, struct pids *members)
{
	AUTO_FREE char *text = file_text("%s/cgroup.procs", directory);

	pids_parse(members, text);
}

/* Only the root may both hold processes and give its children a controller. */
static bool v2_can_bound(void)
{
	AUTO_HIERARCHY struct hierarchy tree = { 0 };
	AUTO_PIDS struct pids members = { 0 };
	AUTO_FREE char *own = NULL;

	if (!hierarchy_find(NULL, &tree) || !hierarchy_is_writable(&tree))
		return false;
	own = xprintf("%s%s", tree.mount, tree.own);
	read_members(own, &members);
	return lists_memory(own, "cgroup.controllers") &&
	       (members.count == 1 || !file_exists("%s/cgroup.type", own));
}

int membound_check(struct error *err)
{
	AUTO_HIERARCHY struct hierarchy tree = { 0 };

	if (hierarchy_find_v1(CONTROLLER, &tree) || v2_can_bound())
		return 0;
	return fail(err,
		    "it must have a bound, and contest can make no memory cgroup "
		    "here; " DELEGATION_ADVICE,
		    geteuid() ? "--user " : "");
}

struct membound membound_plan(const struct groups *groups)
{
	AUTO_HIERARCHY struct hierarchy tree = { 0 };
	struct membound bound = { .kills_before = UNKNOWN };

	if (hierarchy_find_v1(CONTROLLER, &tree)) {
		bound.v1_name = xprintf("%s/%s-memory", tree.own, groups->name);
		bound.directory = xprintf("%s%s", tree.mount, bound.v1_name);
	} else if (groups->v2_directory) {
		bound.directory = xstrdup(groups->v2_directory);
		bound.refuge = xprintf("%s" MEMBOUND_REFUGE_SUFFIX, groups->v2_directory);
	}
	return bound;
}

PRINTF_LIKE(4, 5)
static int set(const char *directory, const char *file, struct error *err, const char *format, ...)
{
	AUTO_FREE char *path = xprintf("%s/%s", directory, file);
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvprintf(format, args);
	va_end(args);
	return file_poke(path, text, err);
}

static int open_v1(const struct membound *bound, uint64_t bytes, struct error *err)
{
	AUTO_CGROUP struct cgroup *group = v1_group_new(bound->v1_name, CONTROLLER);
	struct cgroup_controller *memory = cgroup_get_controller(group, CONTROLLER);
	int status = cgroup_add_value_uint64(memory, "memory.limit_in_bytes", bytes);

	/* A group inherits a disabled OOM killer, and its processes would then hang for ever. */
	if (!status)
		status = cgroup_add_value_uint64(memory, "memory.oom_control", 0);
	if (!status)
		status = cgroup_create_cgroup(group, 1);
	if (status)
		return fail(err, "cannot make %s: %s", bound->directory, cgroup_strerror(status));
	/* Nothing may run on the strength of a limit that libcgroup passed over. */
	if (file_number("%s/memory.limit_in_bytes", bound->directory) > (int64_t)bytes)
		return fail(err, "%s did not take its memory limit", bound->directory);
	return 0;
}

static int move_all(const struct pids *pids, const char *directory, struct error *err)
{
	for (size_t i = 0; i < pids->count; i++)
		if (set(directory, "cgroup.procs", err, "%d", pids->items[i]) && errno != ESRCH)
			return -1;
	return 0;
}

static int open_v2(const struct membound *bound, uint64_t bytes, struct error *err)
{
	AUTO_FREE char *own = path_parent(bound->directory);
	AUTO_PIDS struct pids ours = { 0 };

	if (!lists_memory(own, "cgroup.subtree_control")) {
		*ARRAY_PUSH(ours.items, ours.count) = getpid();
		proctree_children(getpid(), &ours);
		if (directory_make(bound->refuge, err) || move_all(&ours, bound->refuge, err) ||
		    set(own, "cgroup.subtree_control", err, "+" CONTROLLER))
			return -1;
	}
	return set(bound->directory, "memory.max", err, "%" PRIu64, bytes);
}

static int64_t kills_so_far(const struct membound *bound)
{
	AUTO_FREE char *text =
		!bound->directory ? sys_text("/proc/vmstat") :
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

int membound_leave_refuge(const char *refuge, struct error *err)
{
	AUTO_FREE char *own = path_parent(refuge);
	AUTO_PIDS struct pids members = { 0 };

	if (!file_exists("%s", refuge))
		return 0;
	read_members(refuge, &members);
	if (set(own, "cgroup.subtree_control", err, "-" CONTROLLER) || move_all(&members, own, err))
		return -1;
	return rmdir(refuge) ? fail_errno(err, "cannot remove the cgroup %s", refuge) : 0;
}

int membound_close(struct membound *bound, struct error *err)
{
	int result = 0;

	if (bound->v1_name)
		result = groups_remove(bound->directory, err);
	else if (bound->refuge && file_exists("%s", bound->refuge))
		result = membound_leave_refuge(bound->refuge, err);
	else if (bound->directory && file_exists("%s/memory.max", bound->directory))
		result = set(bound->directory, "memory.max", err, "max");
	membound_free(bound);
	return result;
}

void membound_free(struct membound *bound)
{
	free(bound->v1_name);
	free(bound->directory);
	free(bound->refuge);
	*bound = (struct membound){ 0 };
}
