#include "harness/run/tree_cache.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness/proc/scratch.h"
#include "harness/sys/cache.h"
#include "lib/fs/stream.h"
#include "lib/util/digest.h"

const char *tree_cache_entry(const struct plan *plan, const struct setup *setup, struct error *err)
{
	const struct workspace space = setup_workspace(plan, setup);
	AUTO_STRV struct strv inputs = { 0 };
	uint64_t digest;

	if (source_stamp(&setup->tree, &digest, err))
		return NULL;
	strv_add(&inputs, setup->work->name);
	setup_reduction(setup)->add_inputs(&space, &inputs);
	for (size_t i = 0; i < inputs.count; i++)
		digest = digest_text(digest, inputs.items[i]);
	return cache_path(CACHE_TREE, digest) ?: "";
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

int tree_cache_fetch(const char *entry, const char *path, struct error *err)
{
	utimensat(AT_FDCWD, entry, NULL, 0);
	return copy_file(entry, path, err);
}

int tree_cache_store(const char *entry, const char *path, const struct janitor *janitor,
		     struct error *err)
{
	AUTO_FREE char *directory = cache_directory();
	AUTO_FREE char *scratch = NULL;
	AUTO_FREE char *draft = NULL;
	struct error later;
	int result;

	if (!directory)
		return fail(err, NO_CACHE_TEXT);
	if (g_mkdir_with_parents(directory, 0700))
		return fail_errno(err, "cannot make %s", directory);
	scratch = scratch_make(janitor, directory, err);
	if (!scratch)
		return -1;
	draft = xprintf("%s/%s", scratch, basename(entry));
	result = copy_file(path, draft, err);
	if (result == 0 && rename(draft, entry))
		result = fail_errno(err, "cannot make %s", entry);
	cache_trim(CACHE_TREE);
	return scratch_remove(scratch, result ? &later : err) ? -1 : result;
}
