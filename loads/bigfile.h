/* What the loads on one large file share: their parameters, and writing the file. */
#pragma once

#include "lib/fs/stream.h"
#include "lib/workload/workload.h"

enum bigfile_param {
	BIGFILE_SIZE,
	BIGFILE_SYNC,
	BIGFILE_PARAMS,
};

extern const struct param bigfile_params[BIGFILE_PARAMS];

struct io_style bigfile_style(const struct workspace *space);
/* Truncates the file and fills it with fresh noise. The progress counter's units are bytes. */
int bigfile_write(const struct workspace *space, const char *path, const struct io_style *style,
		  struct error *err);
