#include "harness/sys/libcgroup.h"

#include <stdlib.h>

#include "lib/util/text.h"

/* libcgroup's own logger prints to standard output, which is for results. */
static void discard_log(void *userdata, int level, const char *format, va_list args)
{
	(void)userdata;
	(void)level;
	(void)format;
	(void)args;
}

bool libcgroup_find(const char *controller, struct hierarchy *tree)
{
	AUTO_FREE char *mount = NULL;

	if (!hierarchy_find(controller, tree) || !hierarchy_is_writable(tree))
		return false;
	cgroup_set_logger(discard_log, CGROUP_LOG_ERROR, NULL);
	return cgroup_init() == 0 && cgroup_get_subsys_mount_point(controller, &mount) == 0 &&
	       text_is(mount, tree->mount);
}

struct cgroup *libcgroup_group(const char *name, const char *controller)
{
	struct cgroup *group = must(cgroup_new_cgroup(name));

	must(cgroup_add_controller(group, controller));
	return group;
}

int libcgroup_attach(const char *name, const char *controller, pid_t pid, struct error *err)
{
	AUTO_CGROUP struct cgroup *group = libcgroup_group(name, controller);
	const int status = cgroup_attach_task_pid(group, pid);

	if (status)
		return fail(err, "cannot move a process to the cgroup %s: %s", name,
			    cgroup_strerror(status));
	return 0;
}

int64_t libcgroup_number(const char *name, const char *controller, const char *file)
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
