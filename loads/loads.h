/* Every load, in the order of reports. The first is the baseline. */
#pragma once

#include "lib/workload.h"

extern const struct load no_load;
extern const struct load ctar_load;
extern const struct load xtar_load;
extern const struct load io_load;
extern const struct load io_other;
extern const struct load read_load;
extern const struct load command_load;

extern const struct load *const all_loads[];
extern const size_t all_loads_count;

const struct load *load_find(const char *name);

#define SYNC_PARAM                                                                                \
	{                                                                                         \
		.name = "sync", .type = PARAM_SYNC, .preset = PARAM_AUTO,                         \
		.help = "none, pass or range; auto is none if the size alone reaches the device", \
	}
