/*
 * Disk images and their loop devices. An image has no name and its loop device clears itself,
 * so both are gone once the last descriptor and mount are, however contest ends.
 */
#pragma once

#include "lib/error.h"

/* Returns a descriptor. *sparse is set if the space could not be reserved in advance. */
int image_create(const char *directory, uint64_t size_bytes, bool *sparse, struct error *err);
/* One in which only written data takes space. */
int image_create_sparse(const char *directory, uint64_t size_bytes, struct error *err);

int loop_check(struct error *err);
/*
 * Returns a descriptor that keeps the device alive, and its allocated path. With `direct`, data
 * is not cached twice; blockdev_describe() tells whether that was granted.
 */
int loop_attach(int image_fd, bool direct, char **device, struct error *err);
/* Gives a loop device that is no longer in use the kernel's default queue settings again. */
int loop_reset(const char *device, struct error *err);
