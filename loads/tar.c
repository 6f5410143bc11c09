#include "loads/tar.h"

#include "lib/util/units.h"
#include "loads/loads.h"

const struct param tar_params[TAR_PARAMS] = {
	[TAR_TREE] = {
		.name = "tree",
		.type = PARAM_TREE,
		.preset = PARAM_AUTO,
		.help = "a directory or tarball to copy, or generated; auto is the job's, if whole",
	},
	[TAR_SIZE] = {
		.name = "size",
		.type = PARAM_SIZE,
		.preset = PARAM_AUTO,
		.roomy_bytes = 256 * MIB,
		.help = "the generated tree's size, or ram; auto is what fits, at most 256M",
	},
	[TAR_SYNC] = SYNC_PARAM,
};

struct io_style tar_style(const struct workspace *space)
{
	return (struct io_style){
		.sync = (enum sync_mode)space->values[TAR_SYNC].integer,
		.progress = space->progress,
	};
}
