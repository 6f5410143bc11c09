/*
 * kernel.tree=needed: building once on the host, to find the files that the build reads.
 * For objects and folders, Kbuild's compile commands are recorded in a makefile of their own, and
 * the files are those that the commands read. For other goals they are all that Kbuild reads.
 */
#pragma once

#include "lib/util/program.h"
#include "lib/workload/workload.h"

/* NULL with kernel.tree=full. */
const struct reduction *kernel_reduction(const struct param_value *values);
/* make on the recorded commands, in the objects' directory. */
struct invocation kernel_recorded_build(const struct workspace *space, const char *source,
					const char *objects);
