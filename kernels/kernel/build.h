/* Kbuild on a copy of the source in a workspace, which is a target or the host's workdir. */
#pragma once

#include "lib/util/program.h"
#include "lib/workload/workload.h"

/* A file in the kept directory: how many settings were "given", and how many Kconfig "kept". */
#define KERNEL_COUNTS_NAME "config.counts"

struct kernel_paths {
	const char *source;
	const char *objects;
	const char *configured; /* what the objects' directory is at the start of a sample */
};

struct kernel_paths kernel_paths_of(const struct workspace *space);

/* Without `objects`, make works on the source itself. The words were checked beforehand. */
struct invocation kbuild(const struct workspace *space, const char *objects, const char *goals);
int kbuild_run(const struct workspace *space, const char *objects, const char *goals,
	       struct error *err);

/* Copies the whole source, and cleans a tree that was built in place, unless it is taken as-is. */
int kernel_place_source(const struct workspace *space, struct error *err);
/* Makes the objects' directory, and returns the goal that configures it, or NULL. */
const char *kernel_begin_config(const struct workspace *space, struct error *err);
/* The same, and then makes that goal and "prepare". */
int kernel_configure(const struct workspace *space, struct error *err);

/* These two are in needed.c. The reduction is NULL with kernel.tree=full. */
const struct reduction *kernel_reduction(const struct param_value *values);
/* make on the recorded commands, in the objects' directory. */
struct invocation kernel_recorded_build(const struct workspace *space);
