#include "harness/sys/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glib.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/fs/tree.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

/* A directory gets this ending before it is emptied, so that half of one is never used. */
#define DISCARDED ".discarded"
#define DIGITS "????????????????"

static const struct {
	const char *pattern;
	size_t kept;
} kinds[] = {
	[CACHE_TREE] = { "tree-" DIGITS ".tar", 16 },
	[CACHE_SOURCE] = { "source-" DIGITS, 3 },
	[CACHE_KERNEL] = { "kernel-" DIGITS, 32 },
	[CACHE_DURATIONS] = { "durations.json", 1 },
};

/* The directory must be ours if it exists, and for root so must every directory above it. */
static bool is_own(const char *directory)
{
	AUTO_FREE char *path = xstrdup(directory);
	struct stat st;

	do {
		if (stat(path, &st) == 0 && st.st_uid != geteuid())
			return false;
		text_replace(&path, path_parent(path));
	} while (geteuid() == 0 && strlen(path) > strlen("//"));
	return true;
}

char *cache_directory(void)
{
	const struct passwd *user = getpwuid(geteuid());
	const char *bases[] = { getenv("XDG_CACHE_HOME"), getenv("HOME"),
				user ? user->pw_dir : NULL };

	for (size_t i = 0; i < COUNT_OF(bases); i++) {
		char *path;

		if (!bases[i] || *bases[i] != '/')
			continue;
		path = xprintf("%s%s/contest", bases[i], i ? "/.cache" : "");
		if (is_own(path))
			return path;
		free(path);
	}
	return NULL;
}

const char *cache_path(enum cache_kind kind, uint64_t digest)
{
	AUTO_FREE char *directory = cache_directory();
	AUTO_FREE char *digits = xprintf("%016" PRIx64, digest);
	g_autoptr(GString) name = g_string_new(kinds[kind].pattern);

	g_string_replace(name, DIGITS, digits, 1);
	return directory ? intern_printf("%s/%s", directory, name->str) : NULL;
}

int cache_lock(const char *path, int operation, struct error *err)
{
	struct stat locked = { 0 };
	struct stat named;
	int fd = -1;

	/* The entry may be removed during the wait for its lock. */
	while (fd < 0 || stat(path, &named) || named.st_ino != locked.st_ino) {
		close_at(&fd);
		if (g_mkdir_with_parents(path, 0700) == 0)
			fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd < 0 || flock(fd, operation) || fstat(fd, &locked)) {
			close_at(&fd);
			return fail_errno(err, "cannot use %s", path);
		}
	}
	futimens(fd, NULL);
	return fd;
}

static int64_t used_ns(const char *path)
{
	struct stat st;

	return lstat(path, &st) || text_ends(path, DISCARDED) ? 0 : timespec_ns(st.st_mtim);
}

static void list_entries(const char *directory, enum cache_kind kind, struct strv *paths)
{
	AUTO_FREE char *pattern = xprintf("%s?(" DISCARDED ")", kinds[kind].pattern);
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++)
		if (fnmatch(pattern, names.items[i], FNM_EXTMATCH) == 0)
			strv_addf(paths, "%s/%s", directory, names.items[i]);
}

/* Removes an entry of the cache, or returns 1 if it is in use. */
static int remove_entry(const char *path, bool dry_run, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	AUTO_FREE char *discarded = xprintf("%s" DISCARDED, path);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return 1;
	if (dry_run || unlink(path) == 0)
		return 0;
	if (!text_ends(path, DISCARDED) && rename(path, discarded) == 0)
		path = discarded;
	return tree_remove(path, NULL, err);
}

void cache_trim(enum cache_kind kind)
{
	AUTO_FREE char *directory = cache_directory();
	AUTO_STRV struct strv paths = { 0 };

	if (directory)
		list_entries(directory, kind, &paths);
	for (size_t i = 0; i < paths.count; i++) {
		const int64_t own_ns = used_ns(paths.items[i]);
		size_t newer = 0;

		for (size_t k = 0; k < paths.count; k++)
			newer += used_ns(paths.items[k]) >= own_ns;
		if (newer > kinds[kind].kept || !own_ns)
			remove_entry(paths.items[i], false, IGNORED_ERROR);
	}
}

int cache_remove(bool dry_run, struct strv *removed, struct strv *in_use, struct error *err)
{
	AUTO_FREE char *directory = cache_directory();
	AUTO_STRV struct strv paths = { 0 };

	if (!directory)
		return 0;
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
		list_entries(directory, (enum cache_kind)kind, &paths);
	for (size_t i = 0; i < paths.count; i++) {
		const int result = remove_entry(paths.items[i], dry_run, err);

		if (result < 0)
			return -1;
		strv_add(result ? in_use : removed, paths.items[i]);
	}
	if (!dry_run)
		rmdir(directory);
	return 0;
}
