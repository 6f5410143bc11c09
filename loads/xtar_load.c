/* xtar_load: extract a tar archive, and remove the extraction to make room for the next. */
#include "lib/fs/pagecache.h"
#include "lib/fs/unpack.h"
#include "loads/files.h"
#include "loads/loads.h"

#define TREE_NAME "tree"
#define ARCHIVE_NAME "tree.tar"

static struct space_need space_need(const struct workspace *space)
{
	const struct tree_size *tree_size = &space->tree->tree_size;

	return (struct space_need){
		.kept_bytes = tree_size_tar_bytes(tree_size),
		.scratch_bytes = tree_size->disk_bytes,
		.files = tree_size->entries + 1,
		.pass_bytes = tree_size->bytes,
	};
}

static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *archive = xprintf("%s/" ARCHIVE_NAME, space->kept);
	AUTO_FREE char *spare = xprintf("%s/" TREE_NAME, space->scratch);

	return source_archive(space->tree, archive, spare, space->data_seed, err);
}

int xtar_extract(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *archive = xprintf("%s/" ARCHIVE_NAME, space->kept);
	AUTO_FREE char *tree = xprintf("%s/" TREE_NAME, space->scratch);
	const struct io_style style = load_io_style(space, TAR_SYNC);

	if (unpack_tree(archive, tree, &style, err))
		return -1;
	return style.sync == SYNC_PASS ? pagecache_sync(tree, err) : 0;
}

/* Removal ends a pass rather than starting one, so that the first pass is like all others. */
static int run(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *tree = xprintf("%s/" TREE_NAME, space->scratch);
	const struct tree_size *tree_size = &space->tree->tree_size;

	load_progress_expect(space->progress,
			     tree_size_units(tree_size) + tree_size->entries * ENTRY_UNITS);
	if (xtar_extract(space, err))
		return -1;
	return tree_remove(tree, space->progress, err);
}

const struct load xtar_load = {
	.work = {
		.name = "xtar_load",
		.summary = "extracts a tar archive and removes it",
		WORKLOAD_PARAMS(tar_params),
		.space_need = space_need,
		.prepare = prepare,
		.run = run,
	},
	.device_use = DEVICE_WRITTEN,
	.rate_unit = RATE_BYTES,
	.sized_to_job = true,
	.classic = true,
};
