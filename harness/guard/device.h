/*
 * The guard on a user's block device. mkfs programs overwrite anything when they have no
 * terminal, so these checks are all that stands between a typing error and lost data.
 */
#pragma once

#include "lib/util/error.h"

/* Reads only. Refuses a device in use, and without `wipe` one that is neither blank nor marked. */
int device_check(const char *path, bool wipe, uint64_t *size_bytes, struct error *err);
/* Checks again, and returns a descriptor whose lock keeps other runs off the device. */
int device_claim(const char *path, bool wipe, struct error *err);
/* Erases every signature and partition of a claimed device that is not in use. */
int device_erase(const char *path, struct error *err);
/* The same at the end of a run, and marks it so that the next run needs no `wipe`. */
int device_release(const char *path, struct error *err);
/* Whether the device's zones must be written in order. */
bool device_is_zoned(const char *path);
/* The UUID of the filesystem on the device, or NULL. */
char *device_uuid(const char *path);
/*
 * Erases and marks the device of a run that has just died, if it is free at once. It must hold the
 * run's filesystem, `uuid`; or no signature, if the run was `changing` one for another.
 */
void device_release_abandoned(const char *path, const char *uuid, bool changing);
