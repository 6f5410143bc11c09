/* Nothing dies on a frozen filesystem, so contest thaws those that it has made, and no others. */
#pragma once

#include "lib/util/base.h"

/* Names the directory that holds the mount points of contest's own filesystems; or NULL. */
void thaw_set_own_mounts(const char *directory);
/* Thaws those that are frozen, and says whether any was. */
bool thaw_own_mounts(void);
