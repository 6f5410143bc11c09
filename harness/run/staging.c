#include "harness/run/staging.h"

#include <stdlib.h>

#include "harness/run/scratch.h"
#include "harness/run/task.h"
#include "lib/clock.h"
#include "lib/pagecache.h"
#include "lib/text.h"
#include "lib/unpack.h"

struct transfer {
	const char *from;
	const char *to;
};

static int decompress(const void *arg, struct shared *shared)
{
	const struct transfer *transfer = arg;

	if (unpack_decompress(transfer->from, transfer->to, &shared->error))
		return -1;
	/* Or the copy would be written out during a sample. */
	return pagecache_sync(transfer->to, &shared->error);
}

static int stage(struct staging *staging, struct plan *plan, const char *path, struct error *err)
{
	struct transfer transfer = { .from = path };
	const struct work work = { .function = decompress, .arg = &transfer };

	strv_addf(&staging->files, "%s/%zu.tar", staging->directory, staging->files.count);
	transfer.to = staging->files.items[staging->files.count - 1];
	if (task_run("decompressing", &work, NO_DEADLINE, err))
		return -1;
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		struct source *tree = &plan_setup(plan, i)->tree;

		if (tree->compressed && text_is(tree->path, path)) {
			tree->path = transfer.to;
			tree->compressed = false;
		}
	}
	return 0;
}

int staging_open(struct staging *staging, struct plan *plan, const struct janitor *janitor,
		 struct error *err)
{
	staging->directory = scratch_make(janitor, plan->workdir, err);
	if (!staging->directory)
		return -1;
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		const struct source *tree = &plan_setup(plan, i)->tree;

		if (tree->compressed && stage(staging, plan, tree->path, err))
			return -1;
	}
	return 0;
}

int staging_close(struct staging *staging, struct error *err)
{
	const int result = staging->directory && !task_any_stuck() ?
				   scratch_remove(staging->directory, err) :
				   0;

	free(staging->directory);
	strv_free(&staging->files);
	return result;
}
