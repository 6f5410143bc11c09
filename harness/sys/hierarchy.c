#include "harness/sys/hierarchy.h"

#include <libcgroup.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/sys/mounts.h"
#include "harness/sys/prefix.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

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

bool hierarchy_find(const char *controller, struct hierarchy *found)
{
	AUTO_FREE char *text = sys_text("/proc/self/cgroup");
	AUTO_FREE char *group = text ? hierarchy_membership(text, controller) : NULL;
	AUTO_MOUNTS struct libmnt_table *table = mounts_read();
	struct libmnt_iter *iter = must(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_fs *fs;

	*found = (struct hierarchy){ 0 };
	while (group && table && !found->mount && mnt_table_next_fs(table, iter, &fs) == 0) {
		const char *own = below(mnt_fs_get_root(fs), group);

		if (!own || !mnt_fs_match_fstype(fs, controller ? "cgroup" : "cgroup2") ||
		    (controller && mnt_fs_get_option(fs, controller, NULL, NULL) != 0) ||
		    !sys_exists("%s%s/cgroup.procs", mnt_fs_get_target(fs), own))
			continue;
		found->mount = sys_path("%s", mnt_fs_get_target(fs));
		found->own = xstrdup(own);
		found->schedules = mnt_fs_get_option(fs, "cpu", NULL, NULL) == 0;
	}
	mnt_free_iter(iter);
	return found->mount;
}

bool hierarchy_is_writable(const struct hierarchy *tree)
{
	AUTO_FREE char *own = xprintf("%s%s", tree->mount, tree->own);
	AUTO_FREE char *procs = xprintf("%s/cgroup.procs", own);

	return access(own, W_OK) == 0 && access(procs, W_OK) == 0;
}

void hierarchy_free(struct hierarchy *tree)
{
	free(tree->mount);
	free(tree->own);
	*tree = (struct hierarchy){ 0 };
}

void hierarchy_list_upwards(const char *controller, const char *file, struct strv *paths)
{
	AUTO_HIERARCHY struct hierarchy tree = { 0 };

	if (!hierarchy_find(controller, &tree))
		return;
	for (char *end = tree.own + strlen(tree.own); end; end = strrchr(tree.own, '/')) {
		*end = '\0';
		strv_addf(paths, "%s%s/%s", tree.mount, tree.own, file);
	}
}

void hierarchy_members(const char *directory, struct pids *members)
{
	AUTO_FREE char *text = file_text("%s/cgroup.procs", directory);

	pids_parse(members, text);
}

int hierarchy_write(const char *directory, const char *file, struct error *err, const char *format,
		    ...)
{
	AUTO_FREE char *path = xprintf("%s/%s", directory, file);
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvprintf(format, args);
	va_end(args);
	return file_poke(path, text, err);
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

bool hierarchy_find_v1(const char *controller, struct hierarchy *tree)
{
	AUTO_FREE char *mount = NULL;

	if (!hierarchy_find(controller, tree) || !hierarchy_is_writable(tree))
		return false;
	return start_library() == 0 && cgroup_get_subsys_mount_point(controller, &mount) == 0 &&
	       text_is(mount, tree->mount);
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
