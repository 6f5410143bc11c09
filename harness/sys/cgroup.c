#include "harness/sys/cgroup.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/sys/hierarchy.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

#define V1_CONTROLLER "cpuacct"
#define REMOVAL_PATIENCE_NS (2 * NS_PER_S)

const char *const role_names[ROLES] = { "job", "load" };
const char *const accounting_names[] = {
	[ACCOUNTING_PROCESS_TREE] = "process tree",
	[ACCOUNTING_CGROUP_V1] = "cgroup v1",
	[ACCOUNTING_CGROUP_V2] = "cgroup v2",
};

static const char *of_role(const char *parent, enum role role)
{
	return intern_printf("%s/%s", parent, role_names[role]);
}

static struct cpu_time read_v1(const struct groups *groups, enum role role)
{
	const char *name = of_role(groups->v1_name, role);

	return (struct cpu_time){
		.total_ns = v1_group_number(name, V1_CONTROLLER, "cpuacct.usage"),
		.user_ns = v1_group_number(name, V1_CONTROLLER, "cpuacct.usage_user"),
		.system_ns = v1_group_number(name, V1_CONTROLLER, "cpuacct.usage_sys"),
	};
}

static int64_t v2_value(const char *text, const char *key)
{
	const int64_t us = keyed_number(text, key);

	return us == UNKNOWN ? UNKNOWN : us * NS_PER_US;
}

static struct cpu_time read_v2(const struct groups *groups, enum role role)
{
	AUTO_FREE char *text = file_text("%s/%s/cpu.stat", groups->v2_directory, role_names[role]);

	return (struct cpu_time){
		.total_ns = v2_value(text, "usage_usec"),
		.user_ns = v2_value(text, "user_usec"),
		.system_ns = v2_value(text, "system_usec"),
	};
}

/* Makes the role's group in one of the two directories. Returns whether it counts CPU time. */
static bool make_group(const struct groups *groups, const char *directory, enum role role)
{
	if (directory == groups->v1_directory)
		return !v1_group_make(of_role(groups->v1_name, role), V1_CONTROLLER,
				      IGNORED_ERROR) &&
		       read_v1(groups, role).total_ns != UNKNOWN;
	/* libcgroup 2 does nothing for a v2 group without controllers. */
	return !mkdir(of_role(directory, role), 0755) && read_v2(groups, role).total_ns != UNKNOWN;
}

/* Returns the directory if both groups work in it. Otherwise it leaves nothing, and gives NULL. */
static const char *make_groups(const struct groups *groups, const char *directory)
{
	if (!directory || mkdir(directory, 0755))
		return NULL;
	if (make_group(groups, directory, ROLE_JOB) && make_group(groups, directory, ROLE_LOAD))
		return directory;
	groups_remove(directory, IGNORED_ERROR);
	return NULL;
}

static enum accounting method_of(const struct groups *groups)
{
	if (groups->v1_directory)
		return ACCOUNTING_CGROUP_V1;
	return groups->v2_directory ? ACCOUNTING_CGROUP_V2 : ACCOUNTING_PROCESS_TREE;
}

struct groups groups_plan(const char *unique_name)
{
	const struct hierarchy v1 = hierarchy_find_v1(V1_CONTROLLER);
	const struct hierarchy v2 = hierarchy_find(NULL);
	struct groups groups = { .name = text_intern(unique_name) };

	/* Where cpuacct is mounted with cpu, two groups would each get half of the CPUs. */
	if (v1.writable && !v1.schedules) {
		groups.v1_name = intern_printf("%s/%s", v1.own, unique_name);
		groups.v1_directory = intern_printf("%s/%s", v1.directory, unique_name);
	}
	if (v2.writable)
		groups.v2_directory = intern_printf("%s/%s", v2.directory, unique_name);
	return groups;
}

enum accounting accounting_available(void)
{
	const struct groups planned = groups_plan("");

	return method_of(&planned);
}

void groups_open(struct groups *groups)
{
	groups->v1_directory = make_groups(groups, groups->v1_directory);
	groups->v2_directory = make_groups(groups, groups->v2_directory);
	groups->method = method_of(groups);
}

/* In a group that it has not delegated, systemd may remove empty groups whenever it reloads. */
static void restore(const struct groups *groups, const char *directory)
{
	for (enum role role = 0; directory && role < ROLES; role++) {
		if (file_exists("%s", of_role(directory, role)))
			continue;
		mkdir(directory, 0755);
		make_group(groups, directory, role);
	}
}

void groups_restore(const struct groups *groups)
{
	restore(groups, groups->v1_directory);
	restore(groups, groups->v2_directory);
}

int groups_attach(const struct groups *groups, enum role role, const char *v2_leaf, pid_t pid,
		  struct error *err)
{
	if (groups->v1_directory &&
	    v1_group_attach(of_role(groups->v1_name, role), V1_CONTROLLER, pid, err))
		return -1;
	if (!groups->v2_directory)
		return 0;
	return file_poke_in(v2_leaf ?: of_role(groups->v2_directory, role), "cgroup.procs", err,
			    "%d", pid);
}

int groups_cpu(const struct groups *groups, enum role role, struct cpu_time *cpu, struct error *err)
{
	*cpu = groups->v1_directory ? read_v1(groups, role) : read_v2(groups, role);
	if (cpu->total_ns == UNKNOWN)
		return fail(err, "cannot read the CPU time in the cgroup %s/%s", groups->name,
			    role_names[role]);
	return 0;
}

int64_t groups_total_ns(const struct groups *groups, enum role role)
{
	if (groups->v1_directory)
		return file_number("%s/%s/cpuacct.usage", groups->v1_directory, role_names[role]);
	return read_v2(groups, role).total_ns;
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

/* cgroup_delete_cgroup() moves stragglers out alive, and can report a false success. */
static int remove_group(const char *directory, struct error *err)
{
	const int64_t deadline = now_ns() + REMOVAL_PATIENCE_NS;

	while (rmdir(directory) && errno != ENOENT) {
		AUTO_PIDS struct pids pids = { 0 };

		if (errno != EBUSY)
			return fail_errno(err, "cannot remove the cgroup %s", directory);
		hierarchy_members(directory, &pids);
		if (now_ns() > deadline)
			return fail(err, "cannot remove the cgroup %s: it is busy%s%s", directory,
				    pids.count ? ", with work stuck in the kernel: " : "",
				    proctree_describe_all(&pids));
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

	if (groups->v2_directory && groups_remove(groups->v2_directory, FIRST_ERROR(result, err)))
		result = -1;
	*groups = (struct groups){ .method = ACCOUNTING_PROCESS_TREE };
	return result;
}
