/*
 * Generates the C tree of the compile job: layers of small headers that include those below,
 * and directories of source files that a recursive make compiles and links into one object.
 * The scale fixes how much there is; the seed picks the constants and who includes whom.
 */
#pragma once

#include "lib/util/error.h"

struct csource_shape {
	uint32_t units; /* source files */
	uint32_t directories;
	uint32_t layer_width; /* headers in each layer */
};

struct csource_shape csource_shape(double scale);
uint64_t csource_headers(const struct csource_shape *shape);
/* Makes the new directory `root`. Its Makefile has the goals "all" and "probe", and takes O=. */
int csource_make(const char *root, const struct csource_shape *shape, uint32_t seed,
		 struct error *err);
