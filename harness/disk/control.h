/* The memory that contest shares with its nbdkit plugin. */
#pragma once

#include <stdatomic.h>

#include "harness/disk/model.h"

struct disk_control {
	/* Set before nbdkit starts. The model's pointers are not valid in the plugin. */
	struct disk_model model;
	uint64_t size_bytes;

	/* While false, requests run at full speed, and make the drive forget its state. */
	_Atomic bool timed;

	/* The plugin has refused a write, to leave the host's filesystem some space. */
	_Atomic bool host_full;

	/* The plugin counts these, timed or not. Flushes are requests too. */
	_Atomic int64_t requests;
	_Atomic int64_t flushes;
	_Atomic uint32_t most_in_flight;

	/* The time during which at least one timed request was overdue. */
	_Atomic int64_t late_ns;
	/* The most that one request was overdue, since contest last reset this. */
	_Atomic int64_t worst_late_ns;
};
