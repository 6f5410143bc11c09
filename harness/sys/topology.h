/* The machine's processors, through hwloc. */
#pragma once

#include <sched.h>

#include "lib/util/error.h"

/* The machine, as a results file describes it. Its texts are interned. */
struct machine {
	const char *host;
	const char *architecture;
	const char *cpu;
	int64_t cpus;
	int64_t cores;
	int64_t packages;
	int64_t numa_nodes;
	int64_t memory_bytes;
	bool virtual;
	const char *boot; /* of a shard: a digest of the boot's id */
	const char *source; /* of logs or a posted table: where they were read from */
};

/* How many CPUs this process may run on. */
uint32_t topology_usable_cpus(void);
/* Picks `count` usable CPUs: neighbouring cores first, their second threads only then. */
int topology_choose(uint32_t count, cpu_set_t *chosen, struct error *err);
enum cpu_use {
	CPUS_OF_GUEST, /* one CPU, since User-Mode Linux's processes only ever run in turn */
	CPUS_BESIDE_GUEST, /* the other cores; or the other CPUs; or, with only one, that one */
};

/* How many guests can run side by side, each on a core of the fastest kind. */
uint32_t topology_guest_cores(void);
/* The CPU for the guest of this number, from 0; or -1. The first is where the run began. */
int topology_guest_cpu(size_t number);
/* Binds this process to the guest's CPU, or away from it. Does nothing if that CPU is -1. */
void topology_bind(int guest_cpu, enum cpu_use use);
/* Lists the CPUs, as in "0,2,4". */
char *topology_cpu_list(const cpu_set_t *cpus);
struct machine machine_describe(void);
