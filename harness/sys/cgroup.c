#include "harness/sys/cgroup.h"

#include <errno.h>
#include <libcgroup.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/sys/hierarchy.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/text.h"

#define V1_CONTROLLER "cpuacct"
#define AUTO_CGROUP __attribute__((cleanup(cgroup_free)))
#define REMOVAL_PATIENCE_NS (2 * NS_PER_S)

static const char *const role_names[ROLES] = { "job", "load" };

const char *accounting_name(enum accounting method)
{
	static const char *const names[] = {
		[ACCOUNTING_PROCESS_TREE] = "process tree",
		[ACCOUNTING_CGROUP_V1] = "cgroup v1",
		[ACCOUNTING_CGROUP_V2] = "cgroup v2",
	};

	return names[method];
}

/* libcgroup's own logger prints to standard output, which is for results. */
static void discard_log(void *userdata, int level, const char *format, va_list args)
{
	(void)userdata;
	(void)level;
	(void)format;
	(void)args;
}

static bool libcgroup_sees(const struct hierarchy *tree)
{
	AUTO_FREE char *mount = NULL;

	cgroup_set_logger(discard_log, CGROUP_LOG_ERROR, NULL);
	return cgroup_init() == 0 && cgroup_get_subsys_mount_point(V1_CONTROLLER, &mount) == 0 &&
	       text_is(mount, tree->mount);
}

static bool is_usable(enum accounting method, struct hierarchy *tree)
{
	const bool v1 = method == ACCOUNTING_CGROUP_V1;
	AUTO_FREE char *own = NULL;
	AUTO_FREE char *procs = NULL;

	/* Where cpuacct is mounted with cpu, two groups would each get half of the CPUs. */
	if (!hierarchy_find(v1 ? V1_CONTROLLER : NULL, tree) || tree->schedules)
		return false;
	own = xprintf("%s%s", tree->mount, tree->own);
	procs = xprintf("%s/cgroup.procs", own);
	return access(own, W_OK) == 0 && access(procs, W_OK) == 0 && (!v1 || libcgroup_sees(tree));
}

enum accounting accounting_available(void)
{
	for (enum accounting method = ACCOUNTING_CGROUP_V1; method <= ACCOUNTING_CGROUP_V2;
	     method++) {
		AUTO_HIERARCHY struct hierarchy tree = { 0 };

		if (is_usable(method, &tree))
			return method;
	}
	return ACCOUNTING_PROCESS_TREE;
}

static struct cgroup *v1_group(const struct groups *groups, enum role role)
{
	AUTO_FREE char *name = xprintf("%s/%s", groups->name, role_names[role]);
	struct cgroup *group = must(cgroup_new_cgroup(name));

	must(cgroup_add_controller(group, V1_CONTROLLER));
	return group;
}

/* On v2 a group is made by hand: libcgroup 2 does nothing for one without controllers. */
static bool make_group(const struct groups *groups, enum role role)
{
	AUTO_FREE char *directory = xprintf("%s/%s", groups->directory, role_names[role]);
	struct cpu_time cpu;
	struct error ignored;

	if (groups->method == ACCOUNTING_CGROUP_V1) {
		AUTO_CGROUP struct cgroup *group = v1_group(groups, role);

		if (cgroup_create_cgroup(group, 1))
			return false;
	} else if (mkdir(directory, 0755)) {
		return false;
	}
	return groups_cpu(groups, role, &cpu, &ignored) == 0;
}

void groups_open(struct groups *groups, const char *unique_name)
{
	for (enum accounting method = ACCOUNTING_CGROUP_V1; method <= ACCOUNTING_CGROUP_V2;
	     method++) {
		AUTO_HIERARCHY struct hierarchy tree = { 0 };
		AUTO_FREE char *name = NULL;
		AUTO_FREE char *directory = NULL;
		struct error ignored;

		if (!is_usable(method, &tree))
			continue;
		name = xprintf("%s/%s", tree.own, unique_name);
		directory = xprintf("%s%s", tree.mount, name);
		if (mkdir(directory, 0755))
			continue;
		*groups = (struct groups){ method, xstrdup(name), xstrdup(directory) };
		if (make_group(groups, ROLE_JOB) && make_group(groups, ROLE_LOAD))
			return;
		groups_close(groups, &ignored);
	}
	*groups = (struct groups){ .method = ACCOUNTING_PROCESS_TREE };
}

int groups_attach(const struct groups *groups, enum role role, pid_t pid, struct error *err)
{
	if (groups->method == ACCOUNTING_CGROUP_V1) {
		AUTO_CGROUP struct cgroup *group = v1_group(groups, role);
		const int status = cgroup_attach_task_pid(group, pid);

		if (status)
			return fail(err, "cannot move the %s to its cgroup: %s", role_names[role],
				    cgroup_strerror(status));
	} else if (groups->method == ACCOUNTING_CGROUP_V2) {
		AUTO_FREE char *procs =
			xprintf("%s/%s/cgroup.procs", groups->directory, role_names[role]);
		AUTO_FREE char *number = xprintf("%d", pid);

		return file_poke(procs, number, err);
	}
	return 0;
}

static int64_t v1_value(const char *group, const char *file)
{
	AUTO_FREE char *name = xstrdup(file);
	char text[32] = "";
	void *handle = NULL;
	const int status =
		cgroup_read_value_begin(V1_CONTROLLER, group, name, &handle, text, sizeof(text));

	if (handle)
		cgroup_read_value_end(&handle);
	return status ? UNKNOWN : strtoll(text, NULL, 10);
}

static int64_t v2_value(const char *text, const char *key)
{
	const int64_t us = keyed_number(text, key);

	return us == UNKNOWN ? UNKNOWN : us * NS_PER_US;
}

int groups_cpu(const struct groups *groups, enum role role, struct cpu_time *cpu, struct error *err)
{
	if (groups->method == ACCOUNTING_CGROUP_V1) {
		AUTO_FREE char *name = xprintf("%s/%s", groups->name, role_names[role]);

		cpu->total_ns = v1_value(name, "cpuacct.usage");
		cpu->user_ns = v1_value(name, "cpuacct.usage_user");
		cpu->system_ns = v1_value(name, "cpuacct.usage_sys");
	} else {
		AUTO_FREE char *text =
			file_text("%s/%s/cpu.stat", groups->directory, role_names[role]);

		cpu->total_ns = v2_value(text, "usage_usec");
		cpu->user_ns = v2_value(text, "user_usec");
		cpu->system_ns = v2_value(text, "system_usec");
	}
	if (cpu->total_ns == UNKNOWN)
		return fail(err, "cannot read the CPU time in %s/%s", groups->directory,
			    role_names[role]);
	return 0;
}

/* Not cgroup_delete_cgroup(): it moves stragglers out alive, and can report a false success. */
static int remove_group(const char *directory, struct error *err)
{
	const int64_t deadline = now_ns() + REMOVAL_PATIENCE_NS;

	while (rmdir(directory) && errno != ENOENT) {
		AUTO_FREE char *members = NULL;
		AUTO_PIDS struct pids pids = { 0 };

		if (errno != EBUSY || now_ns() > deadline)
			return fail_errno(err, "cannot remove the cgroup %s", directory);
		members = file_text("%s/cgroup.procs", directory);
		pids_parse(&pids, members);
		for (size_t i = 0; i < pids.count; i++)
			kill(pids.items[i], SIGKILL);
		sleep_ns(10 * NS_PER_MS);
	}
	return 0;
}

int groups_remove(const char *directory, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	/* A job may have made groups of its own beneath ours. */
	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *child = xprintf("%s/%s", directory, names.items[i]);

		if (file_exists("%s/cgroup.procs", child) && groups_remove(child, err))
			return -1;
	}
	return remove_group(directory, err);
}

int groups_close(struct groups *groups, struct error *err)
{
	const int result = groups->directory ? groups_remove(groups->directory, err) : 0;

	free(groups->name);
	free(groups->directory);
	*groups = (struct groups){ .method = ACCOUNTING_PROCESS_TREE };
	return result;
}
