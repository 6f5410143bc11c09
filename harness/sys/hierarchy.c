#include "harness/sys/hierarchy.h"

#include <errno.h>
#include <libcgroup.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/sys/mounts.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

#define HARNESS_GROUP_MARK "-harness-"
#define AUTO_CGROUP __attribute__((cleanup(cgroup_free)))

char *hierarchy_membership(const char *text, const char *controller)
{
	AUTO_STRV struct strv lines = { 0 };

	strv_split(&lines, text, "\n");
	for (size_t i = 0; i < lines.count; i++) {
		AUTO_STRV struct strv controllers = { 0 };
		char *list = strchr(lines.items[i], ':');
		char *path = list ? strchr(list + 1, ':') : NULL;

		if (!path)
			continue;
		*path++ = '\0';
		strv_split(&controllers, list + 1, ",");
		if (controller ? strv_has(&controllers, controller) : controllers.count == 0)
			return xstrdup(path);
	}
	return NULL;
}

/* What follows the mounted subtree `root` in the path of `group`, or NULL if it is outside. */
static const char *below(const char *root, const char *group)
{
	const size_t length = text_is(root, "/") ? 0 : strlen(root);

	if (!path_is_within(group, root) || text_starts(group + length, "/.."))
		return NULL;
	return text_is(group + length, "/") ? "" : group + length;
}

struct hierarchy hierarchy_find(const char *controller)
{
	AUTO_FREE char *text = file_text("/proc/self/cgroup");
	AUTO_FREE char *group = text ? hierarchy_membership(text, controller) : NULL;
	AUTO_MOUNTS struct libmnt_table *table = mounts_read();
	struct libmnt_iter *iter = must(mnt_new_iter(MNT_ITER_FORWARD));
	struct hierarchy found = { 0 };
	struct libmnt_fs *fs;

	while (group && table && !found.mount && mnt_table_next_fs(table, iter, &fs) == 0) {
		const char *own = below(mnt_fs_get_root(fs), group);

		if (!own || !mnt_fs_match_fstype(fs, controller ? "cgroup" : "cgroup2") ||
		    (controller && mnt_fs_get_option(fs, controller, NULL, NULL) != 0) ||
		    !file_exists("%s%s/cgroup.procs", mnt_fs_get_target(fs), own))
			continue;
		found.mount = text_intern_taken(sys_path("%s", mnt_fs_get_target(fs)));
		found.own = text_intern(own);
		found.directory = intern_printf("%s%s", found.mount, own);
		found.writable =
			access(found.directory, W_OK) == 0 &&
			access(intern_printf("%s/cgroup.procs", found.directory), W_OK) == 0;
		found.schedules = mnt_fs_get_option(fs, "cpu", NULL, NULL) == 0;
	}
	mnt_free_iter(iter);
	return found;
}

void hierarchy_list_upwards(const char *controller, const char *file, struct strv *paths)
{
	const struct hierarchy tree = hierarchy_find(controller);
	AUTO_FREE char *group = tree.mount ? xstrdup(tree.own) : NULL;

	for (char *end = group ? strchr(group, 0) : NULL; end; end = strrchr(group, '/')) {
		*end = '\0';
		strv_addf(paths, "%s%s/%s", tree.mount, group, file);
	}
}

void hierarchy_members(const char *directory, struct pids *members)
{
	AUTO_FREE char *text = file_text("%s/cgroup.procs", directory);

	pids_parse(members, text);
}

/* libcgroup's own logger prints to standard output, which is for results. */
static void discard_log(void *userdata, int level, const char *format, va_list args)
{
	(void)userdata;
	(void)level;
	(void)format;
	(void)args;
}

static int start_library(void)
{
	cgroup_set_logger(discard_log, CGROUP_LOG_ERROR, NULL);
	return cgroup_init();
}

struct hierarchy hierarchy_find_v1(const char *controller)
{
	struct hierarchy tree = hierarchy_find(controller);
	AUTO_FREE char *mount = NULL;

	tree.writable = tree.writable && start_library() == 0 &&
			cgroup_get_subsys_mount_point(controller, &mount) == 0 &&
			text_is(mount, tree.mount);
	return tree;
}

static struct cgroup *v1_group_new(const char *name, const char *controller)
{
	struct cgroup *group = must(cgroup_new_cgroup(name));

	must(cgroup_add_controller(group, controller));
	return group;
}

int v1_group_make(const char *name, const char *controller, struct error *err)
{
	AUTO_CGROUP struct cgroup *group = v1_group_new(name, controller);
	const int status = cgroup_create_cgroup(group, 1);

	return status ? fail(err, "cannot make the cgroup %s: %s", name, cgroup_strerror(status)) :
			0;
}

int v1_group_attach(const char *name, const char *controller, pid_t pid, struct error *err)
{
	AUTO_CGROUP struct cgroup *group = v1_group_new(name, controller);
	const int status = cgroup_attach_task_pid(group, pid);

	if (status)
		return fail(err, "cannot move a process to the cgroup %s: %s", name,
			    cgroup_strerror(status));
	return 0;
}

int hierarchy_set(const char *name, const char *controller, const char *file, const char *value,
		  struct error *err)
{
	AUTO_CGROUP struct cgroup *group = must(cgroup_new_cgroup(name));
	int status = start_library();
	struct cgroup_controller *values = status ? NULL : cgroup_add_controller(group, controller);

	if (!status)
		status = values ? cgroup_add_value_string(values, file, value) :
				  ECGROUPSUBSYSNOTMOUNTED;
	if (!status)
		status = cgroup_modify_cgroup(group);
	return status ? fail(err, "cannot set %s to \"%s\": %s", file, value,
			     cgroup_strerror(status)) :
			0;
}

int64_t v1_group_number(const char *name, const char *controller, const char *file)
{
	AUTO_FREE char *writable = xstrdup(file);
	char text[32] = "";
	void *handle = NULL;
	const int status =
		cgroup_read_value_begin(controller, name, writable, &handle, text, sizeof(text));

	if (handle)
		cgroup_read_value_end(&handle);
	return status ? UNKNOWN : strtoll(text, NULL, 10);
}

static bool lists(const char *directory, const char *file, const char *controller)
{
	AUTO_FREE char *text = file_text("%s/%s", directory, file);

	return text && text_names_any(controller, text);
}

static bool is_root(const char *directory)
{
	return !file_exists("%s/cgroup.type", directory);
}

bool controller_is_available(const char *controller)
{
	const struct hierarchy tree = hierarchy_find(NULL);
	AUTO_PIDS struct pids members = { 0 };

	if (!tree.writable)
		return false;
	hierarchy_members(tree.directory, &members);
	return lists(tree.directory, "cgroup.controllers", controller) &&
	       (members.count == 1 || is_root(tree.directory));
}

const char *controller_harness_group(const char *directory, const char *controller)
{
	return intern_printf("%s" HARNESS_GROUP_MARK "%s", directory, controller);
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
	return file_poke_in(directory, "cgroup.subtree_control", err, "%c%s", on ? '+' : '-',
			    controller);
}

static int move_members(const char *from, const char *to, struct error *err)
{
	AUTO_PIDS struct pids members = { 0 };

	hierarchy_members(from, &members);
	for (size_t i = 0; i < members.count; i++)
		if (file_poke_in(to, "cgroup.procs", err, "%d", members.items[i]) && errno != ESRCH)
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
