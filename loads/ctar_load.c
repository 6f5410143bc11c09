/* ctar_load: make a tar archive of a tree, over the last one. */
#include "lib/fs/pack.h"
#include "loads/files.h"
#include "loads/loads.h"

#define TREE_NAME "tree"

static struct space_need space_need(const struct workspace *space)
{
	const struct tree_size *tree_size = &space->tree->tree_size;

	return (struct space_need){
		.kept_bytes = tree_size->disk_bytes,
		.scratch_bytes = tree_size_tar_bytes(tree_size),
		.files = tree_size->entries + 1,
		.pass_bytes = tree_size->bytes,
	};
}

static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *tree = xprintf("%s/" TREE_NAME, space->kept);

	return source_copy(space->tree, tree, space->data_seed, err);
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *tree = xprintf("%s/" TREE_NAME, space->kept);
	AUTO_FREE char *archive = xprintf("%s/tree.tar", space->scratch);
	const struct io_style style = load_io_style(space, TAR_SYNC);

	load_progress_expect(space->progress, tree_size_units(&space->tree->tree_size));
	return pack_tree(tree, archive, &style, err);
}

const struct load ctar_load = {
	.work = {
		.name = "ctar_load",
		.summary = "makes a tar archive of a tree",
		WORKLOAD_PARAMS(tar_params),
		.space_need = space_need,
		.prepare = prepare,
		.run = run,
	},
	.device_use = DEVICE_WRITTEN,
	.rate_unit = RATE_BYTES,
	.classic = true,
};
