#include "harness/sys/cgroup.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/sys/hierarchy.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"

#define V1_CONTROLLER "cpuacct"
#define REMOVAL_PATIENCE_NS (2 * NS_PER_S)

const char *const role_names[ROLES] = { "job", "load" };

const char *accounting_name(enum accounting method)
{
	static const char *const names[] = {
		[ACCOUNTING_PROCESS_TREE] = "process tree",
		[ACCOUNTING_CGROUP_V1] = "cgroup v1",
		[ACCOUNTING_CGROUP_V2] = "cgroup v2",
	};

	return names[method];
}

/* Where cpuacct is mounted with cpu, two groups would each get half of the CPUs. */
static bool find_v1(struct hierarchy *tree)
{
	return hierarchy_find_v1(V1_CONTROLLER, tree) && !tree->schedules;
}

static bool find_v2(struct hierarchy *tree)
{
	return hierarchy_find(NULL, tree) && hierarchy_is_writable(tree);
}

enum accounting accounting_available(void)
{
	AUTO_HIERARCHY struct hierarchy v1 = { 0 };
	AUTO_HIERARCHY struct hierarchy v2 = { 0 };

	if (find_v1(&v1))
		return ACCOUNTING_CGROUP_V1;
	return find_v2(&v2) ? ACCOUNTING_CGROUP_V2 : ACCOUNTING_PROCESS_TREE;
}

static char *of_role(const char *parent, enum role role)
{
	return xprintf("%s/%s", parent, role_names[role]);
}

static void read_v1(const struct groups *groups, enum role role, struct cpu_time *cpu)
{
	AUTO_FREE char *name = of_role(groups->v1_name, role);

	cpu->total_ns = v1_group_number(name, V1_CONTROLLER, "cpuacct.usage");
	cpu->user_ns = v1_group_number(name, V1_CONTROLLER, "cpuacct.usage_user");
	cpu->system_ns = v1_group_number(name, V1_CONTROLLER, "cpuacct.usage_sys");
}

static int64_t v2_value(const char *text, const char *key)
{
	const int64_t us = keyed_number(text, key);

	return us == UNKNOWN ? UNKNOWN : us * NS_PER_US;
}

static void read_v2(const struct groups *groups, enum role role, struct cpu_time *cpu)
{
	AUTO_FREE char *text = file_text("%s/%s/cpu.stat", groups->v2_directory, role_names[role]);

	cpu->total_ns = v2_value(text, "usage_usec");
	cpu->user_ns = v2_value(text, "user_usec");
	cpu->system_ns = v2_value(text, "system_usec");
}

static bool make_v1_group(const struct groups *groups, enum role role)
{
	AUTO_FREE char *name = of_role(groups->v1_name, role);
	struct error ignored;
	struct cpu_time cpu;

	if (v1_group_make(name, V1_CONTROLLER, &ignored))
		return false;
	read_v1(groups, role, &cpu);
	return cpu.total_ns != UNKNOWN;
}

/* By hand: libcgroup 2 does nothing for a group without controllers. */
static bool make_v2_group(const struct groups *groups, enum role role)
{
	AUTO_FREE char *directory = of_role(groups->v2_directory, role);
	struct cpu_time cpu;

	if (mkdir(directory, 0755))
		return false;
	read_v2(groups, role, &cpu);
	return cpu.total_ns != UNKNOWN;
}

/* Leaves *directory NULL, and nothing behind, unless both groups work. */
static void make_groups(const struct groups *groups, char **directory,
			bool (*make_group)(const struct groups *groups, enum role role))
{
	struct error ignored;

	if (mkdir(*directory, 0755) == 0) {
		if (make_group(groups, ROLE_JOB) && make_group(groups, ROLE_LOAD))
			return;
		groups_remove(*directory, &ignored);
	}
	free(*directory);
	*directory = NULL;
}

static char *directory_in(const struct hierarchy *tree, const char *name)
{
	return xprintf("%s%s/%s", tree->mount, tree->own, name);
}

struct groups groups_plan(const char *unique_name)
{
	AUTO_HIERARCHY struct hierarchy v1 = { 0 };
	AUTO_HIERARCHY struct hierarchy v2 = { 0 };
	struct groups groups = { .name = xstrdup(unique_name) };

	if (find_v1(&v1)) {
		groups.v1_name = xprintf("%s/%s", v1.own, unique_name);
		groups.v1_directory = directory_in(&v1, unique_name);
	}
	if (find_v2(&v2))
		groups.v2_directory = directory_in(&v2, unique_name);
	return groups;
}

void groups_open(struct groups *groups)
{
	if (groups->v1_directory)
		make_groups(groups, &groups->v1_directory, make_v1_group);
	if (groups->v2_directory)
		make_groups(groups, &groups->v2_directory, make_v2_group);
	groups->method = groups->v1_directory ? ACCOUNTING_CGROUP_V1 :
			 groups->v2_directory ? ACCOUNTING_CGROUP_V2 :
						ACCOUNTING_PROCESS_TREE;
}

/* In a group that it has not delegated, systemd may remove empty groups whenever it reloads. */
static void restore(const struct groups *groups, const char *directory, enum role role,
		    bool (*make_group)(const struct groups *groups, enum role role))
{
	if (!directory || file_exists("%s/%s", directory, role_names[role]))
		return;
	mkdir(directory, 0755);
	make_group(groups, role);
}

void groups_restore(const struct groups *groups)
{
	for (enum role role = 0; role < ROLES; role++) {
		restore(groups, groups->v1_directory, role, make_v1_group);
		restore(groups, groups->v2_directory, role, make_v2_group);
	}
}

int groups_attach_at(const struct groups *groups, enum role role, const char *v2_leaf, pid_t pid,
		     struct error *err)
{
	if (groups->v1_directory) {
		AUTO_FREE char *name = of_role(groups->v1_name, role);

		if (v1_group_attach(name, V1_CONTROLLER, pid, err))
			return -1;
	}
	return groups->v2_directory ? hierarchy_write(v2_leaf, "cgroup.procs", err, "%d", pid) : 0;
}

int groups_attach(const struct groups *groups, enum role role, pid_t pid, struct error *err)
{
	AUTO_FREE char *leaf = groups->v2_directory ? of_role(groups->v2_directory, role) : NULL;

	return groups_attach_at(groups, role, leaf, pid, err);
}

int groups_cpu(const struct groups *groups, enum role role, struct cpu_time *cpu, struct error *err)
{
	(groups->v1_directory ? read_v1 : read_v2)(groups, role, cpu);
	if (cpu->total_ns == UNKNOWN)
		return fail(err, "cannot read the CPU time in the cgroup %s/%s", groups->name,
			    role_names[role]);
	return 0;
}

int64_t groups_total_ns(const struct groups *groups, enum role role)
{
	struct cpu_time cpu;

	if (groups->v1_directory)
		return file_number("%s/%s/cpuacct.usage", groups->v1_directory, role_names[role]);
	read_v2(groups, role, &cpu);
	return cpu.total_ns;
}

char *groups_pressure(const struct groups *groups, enum role role, const char *resource)
{
	if (!groups->v2_directory)
		return NULL;
	return file_text("%s/%s/%s.pressure", groups->v2_directory, role_names[role], resource);
}

bool groups_threads(const struct groups *groups, enum role role, struct pids *threads)
{
	const char *directory = groups->v2_directory ? groups->v2_directory : groups->v1_directory;
	AUTO_FREE char *text = NULL;

	if (directory)
		text = file_text("%s/%s/%s", directory, role_names[role],
				 groups->v2_directory ? "cgroup.threads" : "tasks");
	pids_parse(threads, text);
	return text;
}

static int name_busy(const char *directory, const struct pids *members, struct error *err)
{
	error_set(err, "cannot remove the cgroup %s: it is busy", directory);
	for (size_t i = 0; i < members->count; i++) {
		AUTO_FREE char *name = proctree_describe(members->items[i]);

		error_append(err, "%s %s", i ? "," : ", with work stuck in the kernel:", name);
	}
	return -1;
}

/* Not cgroup_delete_cgroup(): it moves stragglers out alive, and can report a false success. */
static int remove_group(const char *directory, struct error *err)
{
	const int64_t deadline = now_ns() + REMOVAL_PATIENCE_NS;

	while (rmdir(directory) && errno != ENOENT) {
		AUTO_PIDS struct pids pids = { 0 };

		if (errno != EBUSY)
			return fail_errno(err, "cannot remove the cgroup %s", directory);
		hierarchy_members(directory, &pids);
		if (now_ns() > deadline)
			return name_busy(directory, &pids, err);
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
	int result = groups->v1_directory ? groups_remove(groups->v1_directory, err) : 0;

	if (groups->v2_directory && groups_remove(groups->v2_directory, err))
		result = -1;
	free(groups->name);
	free(groups->v1_name);
	free(groups->v1_directory);
	free(groups->v2_directory);
	*groups = (struct groups){ .method = ACCOUNTING_PROCESS_TREE };
	return result;
}
