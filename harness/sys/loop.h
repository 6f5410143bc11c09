/* Loop devices that clear themselves once their last descriptor and mount are gone. */
#pragma once

#include "lib/util/error.h"

int loop_check(struct error *err);
/*
 * Returns a descriptor that keeps the device alive, and its interned path. With `direct`, data
 * is not cached twice; blockdev_describe() tells whether that was granted.
 */
int loop_attach(int image_fd, bool direct, const char **device, struct error *err);
/* Gives a loop device that is no longer in use the kernel's default queue settings again. */
int loop_reset(const char *device, struct error *err);
