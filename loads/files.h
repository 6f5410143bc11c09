/* What the loads on one large file and those on a tree share: their parameters, and their I/O. */
#pragma once

#include "lib/fs/stream.h"
#include "lib/workload/workload.h"

enum bigfile_param {
	BIGFILE_SIZE,
	BIGFILE_SYNC,
	BIGFILE_DIRECT,
	BIGFILE_PARAMS,
};

enum tar_param {
	TAR_TREE,
	TAR_SIZE,
	TAR_SYNC,
	TAR_PARAMS,
};

#define DIRECT_PARAM                                                                      \
	{                                                                                 \
		.name = "direct", .type = FIELD_FLAG, .preset = "no", .flags = OMIT_NONE, \
		.help = "yes bypasses the page cache, with O_DIRECT",                     \
	}

extern const struct field bigfile_params[BIGFILE_PARAMS];
extern const struct field tar_params[TAR_PARAMS];

/* I/O that counts as the load's progress, and is synced as the parameter at `sync` says. */
struct io_style load_io_style(const struct workspace *space, size_t sync);
/* Fails if `direct` is set, and cannot work with that size or on those targets. */
int direct_check(const struct param_value *direct, const struct param_value *size,
		 const struct surroundings *around, struct error *err);
int bigfile_settle(struct param_value *values, const struct surroundings *around,
		   struct error *err);
struct io_style bigfile_io_style(const struct workspace *space);
/* Truncates the file and fills it with fresh noise. The progress counter's units are bytes. */
int bigfile_write(const struct workspace *space, const char *path, const struct io_style *style,
		  struct error *err);
