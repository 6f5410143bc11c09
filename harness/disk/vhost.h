/*
 * Serves a disk to User-Mode Linux or QEMU, with the few messages of vhost-user that they send. No
 * packaged library for the protocol can follow a clock that stops.
 *
 * In virtual time the descriptor for kicks is a socket. Each kick then carries the guest's time,
 * and is answered with the time at which the disk needs the next one. Both are an int64_t.
 */
#pragma once

#include "harness/disk/server.h"

/* Serves one engine after another, as they connect. Returns only on failure. */
int vhost_serve(struct server *server, int listener_fd, struct error *err);
