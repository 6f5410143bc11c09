/* Calling make so that nothing in the user's environment changes the work. */
#pragma once

#include "lib/util/program.h"
#include "lib/workload/workload.h"

#define BUILD_LOADS "ctar_load xtar_load io_load read_load"

/* "make -s -jN" in `dir`, with the compiler's temporary files in the workspace. */
struct invocation make_invocation(const struct workspace *space, const char *dir);
