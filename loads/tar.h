/* What the two tar loads share: their parameters. */
#pragma once

#include "lib/fs/stream.h"
#include "lib/workload/workload.h"

enum tar_param {
	TAR_TREE,
	TAR_SIZE,
	TAR_SYNC,
	TAR_PARAMS,
};

extern const struct param tar_params[TAR_PARAMS];

struct io_style tar_style(const struct workspace *space);
/* xtar_load's pass up to the removal, which is the part that compares with tar. */
int xtar_extract(const struct workspace *space, struct error *err);
