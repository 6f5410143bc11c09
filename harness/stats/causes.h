/* Why a cell's Time is what it is: figures from the monitors. NaN where there are none. Pure. */
#pragma once

#include "harness/stats/figures.h"

enum cause {
	CAUSE_EXTRA_S,
	CAUSE_CPU_GROWTH_S,
	CAUSE_WAITING_S,
	CAUSE_CPU_STALL_PCT,
	CAUSE_IO_STALL_PCT,
	CAUSE_MEMORY_STALL_PCT,

	/* 100 is one CPU. */
	CAUSE_NEITHER_PCT, /* job nor load */
	CAUSE_KERNEL_THREADS_PCT,
	CAUSE_OTHER_PROCESSES_PCT,
	CAUSE_IDLE_PCT,
	CAUSE_STEAL_PCT,

	CAUSE_READ_MIB_PER_S,
	CAUSE_WRITTEN_MIB_PER_S,
	CAUSE_DEVICE_BUSY_PCT,
	CAUSE_DEVICE_LATENCY_MS,
	CAUSE_FLUSHES_PER_S,
	CAUSE_AMPLIFICATION,

	CAUSE_LOAD_RATE,
	CAUSE_ALONE_RATE,
	CAUSE_KEPT_PCT,

	/* For each probe, PROBE_FIGURES of them, in milliseconds. */
	CAUSE_PROBES,
	CAUSES = CAUSE_PROBES + PROBES * PROBE_FIGURES,
};

void causes_of(struct series series, const struct figures *figures, double *causes);
/* "jbd2/loop0-8 3.1, kswapd0 0.4": the busiest threads that are neither's, with their CPU%. */
char *causes_top_threads(struct series series);
