/*
 * Inside a guest: the process that tells the host that the guest lives, counts its stalls, and
 * notices work that is stuck in the kernel, for which not every kernel has a detector of its own.
 */
#pragma once

#include <sys/types.h>

#include "harness/guest/channel.h"

/* Shared with the process that serves the host. */
struct vitals {
	_Atomic bool busy;
	_Atomic int64_t silence_ns; /* after which the host gives the guest up */
	_Atomic int64_t beat_ns; /* how often it must tell the host, by its own clock */
	_Atomic bool may_stall; /* a virtual clock cannot */
	_Atomic int64_t stall_ns; /* the sum of the long delays in waking */
};

/* Sends heartbeats until `server` has ended, or it or a descendant is stuck. */
int heartbeat_run(struct vitals *vitals, const struct channel *channel, pid_t server,
		  struct error *err);
