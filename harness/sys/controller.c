#include "harness/sys/controller.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "harness/sys/hierarchy.h"
#include "harness/sys/proctree.h"
#include "lib/fs/file.h"

#define HARNESS_GROUP_MARK "-harness-"

static bool lists(const char *directory, const char *file, const char *controller)
{
	AUTO_FREE char *text = file_text("%s/%s", directory, file);
	AUTO_STRV struct strv names = { 0 };

	strv_split(&names, text ? text : "", " ");
	return strv_has(&names, controller);
}

static bool is_root(const char *directory)
{
	return !file_exists("%s/cgroup.type", directory);
}

bool controller_is_available(const char *controller)
{
	AUTO_HIERARCHY struct hierarchy tree = { 0 };
	AUTO_PIDS struct pids members = { 0 };
	AUTO_FREE char *own = NULL;

	if (!hierarchy_find(NULL, &tree) || !hierarchy_is_writable(&tree))
		return false;
	own = xprintf("%s%s", tree.mount, tree.own);
	hierarchy_members(own, &members);
	return lists(own, "cgroup.controllers", controller) && (members.count == 1 || is_root(own));
}

char *controller_harness_group(const char *directory, const char *controller)
{
	return xprintf("%s" HARNESS_GROUP_MARK "%s", directory, controller);
}

bool controller_is_harness_group(const char *path)
{
	return strstr(basename(path), HARNESS_GROUP_MARK);
}

static const char *controller_of(const char *harness_group)
{
	return strrchr(harness_group, '-') + 1;
}

int controller_pass_down(const char *directory, const char *controller, bool on, struct error *err)
{
	return hierarchy_write(directory, "cgroup.subtree_control", err, "%c%s", on ? '+' : '-',
			       controller);
}

static int move_members(const char *from, const char *to, struct error *err)
{
	AUTO_PIDS struct pids members = { 0 };

	hierarchy_members(from, &members);
	for (size_t i = 0; i < members.count; i++)
		if (hierarchy_write(to, "cgroup.procs", err, "%d", members.items[i]) &&
		    errno != ESRCH)
			return -1;
	return 0;
}

/* Contest was alone in its group when the run was planned, so the members are its helpers. */
int controller_switch_on(const char *harness_group, struct error *err)
{
	AUTO_FREE char *own = path_parent(harness_group);

	if (lists(own, "cgroup.subtree_control", controller_of(harness_group)))
		return 0;
	if (directory_make(harness_group, err) ||
	    (!is_root(own) && move_members(own, harness_group, err)))
		return -1;
	return controller_pass_down(own, controller_of(harness_group), true, err);
}

int controller_switch_off(const char *harness_group, struct error *err)
{
	AUTO_FREE char *own = path_parent(harness_group);

	if (!file_exists("%s", harness_group))
		return 0;
	if (controller_pass_down(own, controller_of(harness_group), false, err) ||
	    move_members(harness_group, own, err))
		return -1;
	return rmdir(harness_group) ?
		       fail_errno(err, "cannot remove the cgroup %s", harness_group) :
		       0;
}
