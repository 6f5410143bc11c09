/* The cache's copy of a kernel's source. The user's tree is only read. */
#pragma once

#include "harness/engine/source.h"

/* The objects lie inside the copy, in directories whose names start so. */
#define OBJECTS_PREFIX "contest-objects-"

/*
 * Brings `work`/linux to that source, writing only the files that differ, so that make rebuilds
 * no more than it must. Unless `whole`, large drivers that the shipped options never use are left
 * out. It mends whatever an earlier call left unfinished.
 */
int checkout_update(const struct kernel_source *source, const char *work, bool whole,
		    struct error *err);
