#include "harness/proc/leftovers.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/proc/supervisor.h"
#include "harness/sys/cgroup.h"
#include "harness/sys/hierarchy.h"
#include "harness/sys/loop.h"
#include "harness/sys/mounts.h"
#include "harness/sys/owner.h"
#include "harness/sys/undo.h"
#include "lib/fs/file.h"
#include "lib/fs/tree.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

/* A removal is retried this long: a janitor may be at it too, or a supervisor still be killing. */
#define PATIENCE_NS (2 * NS_PER_S)
#define PAUSE_NS (50 * NS_PER_MS)
#define LONGEST_TMPDIR 40
#define USUAL_LINK_DIRECTORY "/var/tmp"

struct sweeper {
	struct sweep found;
	bool dry_run;
	bool stuck; /* some work is stuck in the kernel, so a removal might hang as well */
};

/* Kbuild and the engines' options take few characters, and a socket's path must be short. */
static const char *tmpdir(void)
{
	static const char plain[] =
		"/._-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
	const char *path = getenv("TMPDIR");

	if (!path || *path != '/' || path[strspn(path, plain)] || strlen(path) > LONGEST_TMPDIR ||
	    mounts_hidden_in_guests(path) || access(path, W_OK | X_OK))
		return "/tmp";
	return path;
}

void leftovers_temporary_directories(struct strv *parents)
{
	strv_add_once(parents, tmpdir());
	strv_add_once(parents, "/tmp");
	strv_add_once(parents, "/run");
	strv_add_once(parents, "/dev/shm");
}

/* The links' directory is the same for all users if it can be, since sudo drops TMPDIR. */
static const char *link_directory(void)
{
	return access(USUAL_LINK_DIRECTORY, W_OK | X_OK) ? tmpdir() : USUAL_LINK_DIRECTORY;
}

static char *link_for(const char *path)
{
	return xprintf("%s/%s", link_directory(), basename(path));
}

/* If no link can be made, a later run in the same parent still finds the directory. */
void leftovers_add_link(const char *path, const char *parent)
{
	AUTO_FREE char *link = link_for(path);
	struct stat home;
	struct stat own;

	if (stat(link_directory(), &home) || stat(parent, &own) ||
	    (home.st_dev == own.st_dev && home.st_ino == own.st_ino) || symlink(path, link))
		return;
}

void leftovers_remove_link(const char *path)
{
	AUTO_FREE char *link = link_for(path);

	unlink(link);
}

int scratch_remove(const char *path, struct error *err)
{
	if (tree_remove(path, NULL, err))
		return -1;
	leftovers_remove_link(path);
	return 0;
}

int leftover_remove(enum leftover kind, const char *path, struct error *err)
{
	if (kind == LEFTOVER_TREE)
		return scratch_remove(path, err);
	if (kind == LEFTOVER_LOOP)
		return loop_reset(path, err);
	if (kind == LEFTOVER_SETTINGS)
		return undo_replay(path, err);
	return kind == LEFTOVER_CGROUP ? groups_remove(path, err) :
					 controller_switch_off(path, err);
}

static bool program_of(pid_t pid, struct stat *st)
{
	AUTO_FREE char *link = xprintf("/proc/%d/exe", pid);

	return stat(link, st) == 0;
}

/* A supervisor is a fork of its harness, so an orphan's parent runs another program. */
static bool is_orphan(pid_t supervisor)
{
	struct process_stat process;
	struct stat own;
	struct stat parent;

	if (!proctree_stat(supervisor, &process) || !program_of(supervisor, &own))
		return false;
	return !program_of(process.parent, &parent) || own.st_dev != parent.st_dev ||
	       own.st_ino != parent.st_ino;
}

void leftovers_name_orphans(struct strv *names)
{
	AUTO_PIDS struct pids all = { 0 };
	AUTO_PIDS struct pids work = { 0 };

	proctree_all(&all);
	for (size_t i = 0; i < all.count; i++)
		if (proctree_is_named(all.items[i], SUPERVISOR_NAME) && is_orphan(all.items[i]))
			proctree_children(all.items[i], &work);
	for (size_t i = 0; i < work.count; i++)
		strv_take(names, proctree_describe(work.items[i]));
}

static void await_orphans(struct sweeper *sweeper)
{
	const int64_t deadline = now_ns() + PATIENCE_NS;
	AUTO_STRV struct strv names = { 0 };

	for (leftovers_name_orphans(&names); names.count && now_ns() < deadline;
	     leftovers_name_orphans(&names)) {
		strv_free(&names);
		sleep_ns(PAUSE_NS);
	}
	for (size_t i = 0; i < names.count; i++)
		strv_addf(&sweeper->found.problems, "%s is killed, but stuck in the kernel",
			  names.items[i]);
	sweeper->stuck = names.count;
}

static bool remove_with_retries(struct sweeper *sweeper, enum leftover kind, const char *path)
{
	const int64_t deadline = now_ns() + (kind == LEFTOVER_TREE ? PATIENCE_NS : 0);
	struct error err;

	if (sweeper->stuck) {
		strv_addf(&sweeper->found.problems, "%s stays until that has ended", path);
		return false;
	}
	while (!sweeper->dry_run && leftover_remove(kind, path, &err)) {
		if (now_ns() >= deadline) {
			strv_add_once(&sweeper->found.problems, err.text);
			sweeper->stuck = kind == LEFTOVER_CGROUP;
			return false;
		}
		sleep_ns(PAUSE_NS);
	}
	strv_add_once(&sweeper->found.removed, path);
	return true;
}

static bool may_remove(const struct stat *st)
{
	return st->st_uid == geteuid() || geteuid() == 0;
}

static void sweep_cgroups(struct sweeper *sweeper, const char *directory)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		AUTO_FREE char *path = xprintf("%s/%s", directory, name);
		const enum owner owner = owner_of(name);
		struct stat st;

		if (lstat(path, &st) || !S_ISDIR(st.st_mode))
			continue;
		if (owner != OWNER_DEAD)
			sweep_cgroups(sweeper, path);
		else if (may_remove(&st))
			remove_with_retries(sweeper,
					    controller_is_harness_group(name) ?
						    LEFTOVER_CONTROLLER :
						    LEFTOVER_CGROUP,
					    path);
	}
}

/* A link counts only if it leads to its owner's directory of the same name. */
static void sweep_link(struct sweeper *sweeper, const char *link, uid_t owner)
{
	char path[PATH_MAX] = "";
	struct stat st;

	if (readlink(link, path, sizeof(path) - 1) < 0 || *path != '/' ||
	    !text_is(basename(path), basename(link))) {
		strv_add_once(&sweeper->found.unowned, link);
		return;
	}
	if (lstat(path, &st))
		strv_add(&sweeper->found.missing, path);
	else if (S_ISDIR(st.st_mode) && (st.st_uid == owner || owner == 0) &&
		 !remove_with_retries(sweeper, LEFTOVER_TREE, path))
		return;
	if (!sweeper->dry_run && unlink(link) && errno != ENOENT)
		strv_addf(&sweeper->found.problems, "cannot remove %s: %s", link, strerror(errno));
}

static void sweep_directory(struct sweeper *sweeper, const char *given)
{
	AUTO_FREE char *directory = realpath(given, NULL);
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory ? directory : given, &names);
	for (size_t i = 0; directory && i < names.count; i++) {
		const char *name = names.items[i];
		AUTO_FREE char *path = xprintf("%s/%s", directory[1] ? directory : "", name);
		struct stat st;

		if (!text_starts(name, SCRATCH_PREFIX) || text_starts(name, KEPT_PREFIX) ||
		    lstat(path, &st))
			continue;
		if (owner_of(name) == OWNER_LIVE) {
			if (S_ISDIR(st.st_mode))
				strv_add_once(&sweeper->found.live, path);
		} else if (owner_of(name) == OWNER_NONE || owner_name_has_suffix(name) ||
			   !may_remove(&st) || !(S_ISDIR(st.st_mode) || S_ISLNK(st.st_mode))) {
			strv_add_once(&sweeper->found.unowned, path);
		} else if (S_ISLNK(st.st_mode)) {
			sweep_link(sweeper, path, st.st_uid);
		} else {
			remove_with_retries(sweeper, LEFTOVER_TREE, path);
		}
	}
}

static void sweep_settings(struct sweeper *sweeper)
{
	AUTO_STRV struct strv records = { 0 };
	struct error err;

	undo_find_abandoned(&records);
	for (size_t i = 0; i < records.count; i++) {
		if (!sweeper->dry_run && undo_replay(records.items[i], &err))
			strv_add(&sweeper->found.problems, err.text);
		else
			strv_add(&sweeper->found.undone, records.items[i]);
	}
}

struct sweep leftovers_sweep(const struct strv *directories, bool dry_run)
{
	static const char *const controllers[] = { "cpuacct", "memory", "blkio", NULL };
	struct sweeper sweeper = { .dry_run = dry_run };
	AUTO_STRV struct strv parents = { 0 };
	struct error err;

	if (proctree_check(&err)) {
		strv_add(&sweeper.found.problems, err.text);
		return sweeper.found;
	}
	sweep_settings(&sweeper);
	await_orphans(&sweeper);
	/* The cgroups go first, since that kills whatever has outlived its supervisor. */
	for (size_t i = 0; i < COUNT_OF(controllers); i++) {
		const struct hierarchy tree = hierarchy_find(controllers[i]);

		if (tree.mount)
			sweep_cgroups(&sweeper, tree.mount);
	}
	strv_add(&parents, USUAL_LINK_DIRECTORY);
	leftovers_temporary_directories(&parents);
	for (size_t i = 0; i < directories->count; i++)
		strv_add_once(&parents, directories->items[i]);
	for (size_t i = 0; i < parents.count; i++)
		sweep_directory(&sweeper, parents.items[i]);
	return sweeper.found;
}

void sweep_free(struct sweep *sweep)
{
	strv_free(&sweep->removed);
	strv_free(&sweep->undone);
	strv_free(&sweep->problems);
	strv_free(&sweep->missing);
	strv_free(&sweep->live);
	strv_free(&sweep->unowned);
}
