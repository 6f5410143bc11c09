/* ctar_load: make a tar archive of a tree, over the last one. */
#include "lib/pack.h"
#include "loads/loads.h"
#include "loads/tar.h"

static char *tree_path(const struct workspace *space)
{
	return xprintf("%s/tree", space->kept);
}

static struct demand demand(const struct workspace *space)
{
	const struct census *census = &space->tree->census;

	return (struct demand){
		.kept_bytes = census->disk_bytes,
		.scratch_bytes = census_tar_bytes(census),
		.files = census->entries + 1,
		.pass_bytes = census->bytes,
	};
}

static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *tree = tree_path(space);

	return source_copy(space->tree, tree, space->data_seed, err);
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *tree = tree_path(space);
	AUTO_FREE char *archive = xprintf("%s/tree.tar", space->scratch);
	const struct io_style style = tar_style(space);

	meter_expect(space->meter, census_units(&space->tree->census));
	return pack_tree(tree, archive, &style, err);
}

const struct load ctar_load = {
	.work = {
		.name = "ctar_load",
		.summary = "makes a tar archive of a tree",
		WORKLOAD_PARAMS(tar_params),
		.demand = demand,
		.prepare = prepare,
		.run = run,
	},
	.device_use = DEVICE_WRITTEN,
	.classic = true,
};
