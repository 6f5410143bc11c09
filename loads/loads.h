/* Every load, in the order of reports. The first is the baseline. */
#pragma once

#include "lib/workload/workload.h"

extern const struct load no_load;
extern const struct load cacherun;
extern const struct load process_load;
extern const struct load ctar_load;
extern const struct load xtar_load;
extern const struct load io_load;
extern const struct load io_other;
extern const struct load read_load;
extern const struct load list_load;
extern const struct load mem_load;
extern const struct load dbench_load;
extern const struct load fsync_load;
extern const struct load meta_load;
extern const struct load fio_load;
extern const struct load command_load;

extern const struct load *const all_loads[];
extern const size_t all_loads_count;

const struct load *load_find(const char *name);
/* The load's place in reports; unknown ones come last. */
size_t load_rank(const char *name);

/* Names for several loads: as many of them as can run here. */
#define LOADS_ALL "all"
#define LOADS_CLASSIC "classic"
bool load_is_group(const char *name);
bool load_is_in_group(const struct load *load, const char *name);

/* xtar_load's pass up to the removal, which is the part that compares with tar. */
int xtar_extract(const struct workspace *space, struct error *err);
