/*
 * Whether a block device's bytes are in use by a route that opening it with O_EXCL does not
 * see. Devices are named by their directories in /sys. Nothing is written.
 */
#pragma once

#include "lib/util/error.h"

/* Fails, naming the route: a holder, a device that shares bytes with it, or a writer. */
int in_use_refuse(const char *directory, struct error *err);
/* Fails if a UUID on the open device is in use, by a route that this kernel cannot see. */
int in_use_refuse_uuids(int fd, const char *directory, struct error *err);
