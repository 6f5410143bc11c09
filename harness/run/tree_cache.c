#include "harness/run/tree_cache.h"
#include "lib/util/digest.h"

#include "lib/util/digest.h"
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness/proc/scratch.h"
#include "harness/sys/cache.h"
#include "lib/fs/stream.h"
#include "lib/util/digest.h"

#include "lib/util/digest.h"
const char *tree_cache_entry(const struct plan *plan, const struct setup *setup, struct error *err)
#include "lib/util/digest.h"
{
#include "lib/util/digest.h"
	const struct workspace space = setup_workspace(plan, setup);
#include "lib/util/digest.h"
	AUTO_STRV struct strv inputs = { 0 };
#include "lib/util/digest.h"
	uint64_t digest;
#include "lib/util/digest.h"

#include "lib/util/digest.h"
	if (source_stamp(&setup->tree, &digest, err))
#include "lib/util/digest.h"
		return NULL;
#include "lib/util/digest.h"
	strv_add(&inputs, setup->work->name);
#include "lib/util/digest.h"
	setup_reduction(setup)->add_inputs(&space, &inputs);
#include "lib/util/digest.h"
	for (size_t i = 0; i < inputs.count; i++)
#include "lib/util/digest.h"
		digest = digest_text(digest, inputs.items[i]);
#include "lib/util/digest.h"
	return cache_path(CACHE_TREE, digest) ?: "";
#include "lib/util/digest.h"
}
#include "lib/util/digest.h"

#include "lib/util/digest.h"
/* The copy is synced, so that it is whole after a crash, and not written out during a sample. */
#include "lib/util/digest.h"
static int copy_file(const char *from, const char *to, struct error *err)
#include "lib/util/digest.h"
{
#include "lib/util/digest.h"
	AUTO_CLOSE int fd = -1;
#include "lib/util/digest.h"

#include "lib/util/digest.h"
	if (stream_copy_file(from, to, err))
#include "lib/util/digest.h"
		return -1;
#include "lib/util/digest.h"
	fd = open(to, O_RDONLY | O_CLOEXEC);
#include "lib/util/digest.h"
	return fsync(fd) ? fail_errno(err, "cannot write %s", to) : 0;
#include "lib/util/digest.h"
}
#include "lib/util/digest.h"

#include "lib/util/digest.h"
int tree_cache_fetch(const char *entry, const char *path, struct error *err)
#include "lib/util/digest.h"
{
#include "lib/util/digest.h"
	utimensat(AT_FDCWD, entry, NULL, 0);
#include "lib/util/digest.h"
	return copy_file(entry, path, err);
#include "lib/util/digest.h"
}
#include "lib/util/digest.h"

#include "lib/util/digest.h"
int tree_cache_store(const char *entry, const char *path, const struct janitor *janitor,
#include "lib/util/digest.h"
		     struct error *err)
#include "lib/util/digest.h"
{
#include "lib/util/digest.h"
	AUTO_FREE char *directory = cache_directory();
#include "lib/util/digest.h"
	AUTO_FREE char *scratch = NULL;
#include "lib/util/digest.h"
	AUTO_FREE char *draft = NULL;
#include "lib/util/digest.h"
	struct error later;
#include "lib/util/digest.h"
	int result;
#include "lib/util/digest.h"

#include "lib/util/digest.h"
	if (!directory)
#include "lib/util/digest.h"
		return fail(err, NO_CACHE_TEXT);
#include "lib/util/digest.h"
	if (g_mkdir_with_parents(directory, 0700))
#include "lib/util/digest.h"
		return fail_errno(err, "cannot make %s", directory);
#include "lib/util/digest.h"
	scratch = scratch_make(janitor, directory, err);
#include "lib/util/digest.h"
	if (!scratch)
#include "lib/util/digest.h"
		return -1;
#include "lib/util/digest.h"
	draft = xprintf("%s/%s", scratch, basename(entry));
#include "lib/util/digest.h"
	result = copy_file(path, draft, err);
#include "lib/util/digest.h"
	if (result == 0 && rename(draft, entry))
#include "lib/util/digest.h"
		result = fail_errno(err, "cannot make %s", entry);
#include "lib/util/digest.h"
	cache_trim(CACHE_TREE);
#include "lib/util/digest.h"
	return scratch_remove(scratch, result ? &later : err) ? -1 : result;
#include "lib/util/digest.h"
}
