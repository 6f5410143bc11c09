/* The machine's processors, through hwloc. */
#pragma once

#include <sched.h>

#include "lib/json.h"

/* How many CPUs this process may run on. */
uint32_t topology_usable_cpus(void);
/* Picks `count` usable CPUs: neighbouring cores first, their second threads only then. */
int topology_choose(uint32_t count, cpu_set_t *chosen, struct error *err);
/* Such as "0,2,4". */
char *topology_cpu_list(const cpu_set_t *cpus);
/* The "machine" object of the results header. */
json_t *topology_describe(void);
