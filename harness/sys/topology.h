/* The machine's processors, through hwloc. */
#pragma once

#include <sched.h>

#include "lib/util/json.h"

/* How many CPUs this process may run on. */
uint32_t topology_usable_cpus(void);
/* Picks `count` usable CPUs: neighbouring cores first, their second threads only then. */
int topology_choose(uint32_t count, cpu_set_t *chosen, struct error *err);
enum cpu_use {
	CPUS_OF_GUEST, /* one, for User-Mode Linux, whose processes hand over to each other all the
			  time */
	CPUS_BESIDE_GUEST, /* the other cores; or the other CPUs; or, with only one, that one */
};

/* Chooses the guest's CPU for the life of this process and its forks, and returns it; or -1. */
int topology_choose_guest_cpu(void);
/* Binds this process, if that CPU has been chosen. */
void topology_bind(enum cpu_use use);
/* Such as "0,2,4". */
char *topology_cpu_list(const cpu_set_t *cpus);
/* The "machine" object of the results header. */
json_t *topology_describe(void);
