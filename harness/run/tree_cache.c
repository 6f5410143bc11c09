#include "harness/run/tree_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glib.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/proc/scratch.h"
#include "lib/fs/file.h"
#include "lib/fs/stream.h"
#include "lib/util/digest.h"
#include "lib/util/text.h"

#define ENTRY_FORMAT "tree-%016" PRIx64 ".tar"
#define ENTRY_PATTERN "tree-????????????????.tar"
/* Each commit of a bisection makes one. */
#define MOST_ENTRIES 16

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

char *tree_cache_directory(void)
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

char *tree_cache_key(const struct plan *plan, const struct setup *setup, struct error *err)
{
	const struct workspace space = setup_workspace(plan, setup);
	AUTO_STRV struct strv inputs = { 0 };
	uint64_t digest;

	if (source_stamp(&setup->tree, &digest, err))
		return NULL;
	strv_add(&inputs, setup->work->name);
	setup_reduction(setup)->add_inputs(&space, &inputs);
	for (size_t i = 0; i < inputs.count; i++)
		digest = digest_bytes(digest, inputs.items[i], strlen(inputs.items[i]) + 1);
	return xprintf(ENTRY_FORMAT, digest);
}

bool tree_cache_has(const char *key)
{
	AUTO_FREE char *directory = tree_cache_directory();

	return directory && file_exists("%s/%s", directory, key);
}

/* The copy is synced, so that it is whole after a crash, and not written out during a sample. */
static int copy_file(const char *from, const char *to, struct error *err)
{
	AUTO_CLOSE int fd = -1;

	if (stream_copy_file(from, to, err))
		return -1;
	fd = open(to, O_RDONLY | O_CLOEXEC);
	return fsync(fd) ? fail_errno(err, "cannot write %s", to) : 0;
}

int tree_cache_fetch(const char *key, const char *path, struct error *err)
{
	AUTO_FREE char *directory = tree_cache_directory();
	AUTO_FREE char *entry = directory ? xprintf("%s/%s", directory, key) : NULL;

	if (!entry)
		return fail(err, "there is no cache");
	/* An entry's time is that of its last use. */
	utimensat(AT_FDCWD, entry, NULL, 0);
	return copy_file(entry, path, err);
}

static void list_entries(const char *directory, struct strv *paths)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++)
		if (fnmatch(ENTRY_PATTERN, names.items[i], 0) == 0)
			strv_addf(paths, "%s/%s", directory, names.items[i]);
}

static void make_room(const char *directory)
{
	AUTO_STRV struct strv paths = { 0 };
	const char *oldest = NULL;
	time_t oldest_time = 0;
	struct stat st;

	list_entries(directory, &paths);
	for (size_t i = 0; i < paths.count; i++) {
		if (stat(paths.items[i], &st) == 0 && (!oldest || st.st_mtime < oldest_time)) {
			oldest = paths.items[i];
			oldest_time = st.st_mtime;
		}
	}
	if (oldest && paths.count >= MOST_ENTRIES)
		unlink(oldest);
}

int tree_cache_store(const char *key, const char *path, const struct janitor *janitor,
		     struct error *err)
{
	AUTO_FREE char *directory = tree_cache_directory();
	AUTO_FREE char *scratch = NULL;
	AUTO_FREE char *draft = NULL;
	AUTO_FREE char *entry = NULL;
	struct error later;
	int result;

	if (!directory)
		return fail(err, "neither XDG_CACHE_HOME nor HOME names a directory of yours");
	if (g_mkdir_with_parents(directory, 0700))
		return fail_errno(err, "cannot make %s", directory);
	scratch = scratch_make(janitor, directory, err);
	if (!scratch)
		return -1;
	if (fnmatch(ENTRY_PATTERN, key, 0) == 0)
		make_room(directory);
	draft = xprintf("%s/%s", scratch, key);
	entry = xprintf("%s/%s", directory, key);
	result = copy_file(path, draft, err);
	if (result == 0 && rename(draft, entry))
		result = fail_errno(err, "cannot make %s", entry);
	return scratch_remove(scratch, result ? &later : err) ? -1 : result;
}

int tree_cache_remove(bool dry_run, struct strv *removed, struct error *err)
{
	AUTO_FREE char *directory = tree_cache_directory();
	AUTO_STRV struct strv paths = { 0 };

	if (!directory)
		return 0;
	list_entries(directory, &paths);
	if (file_exists("%s/" DURATION_CACHE_NAME, directory))
		strv_addf(&paths, "%s/" DURATION_CACHE_NAME, directory);
	for (size_t i = 0; i < paths.count; i++) {
		if (!dry_run && unlink(paths.items[i]) && errno != ENOENT)
			return fail_errno(err, "cannot remove %s", paths.items[i]);
		strv_add(removed, paths.items[i]);
	}
	if (!dry_run)
		rmdir(directory);
	return 0;
}
