/*
 * Keeps User-Mode Linux from changing the host's files. Its own read-only mount is no guard, since
 * a job can remount it, so the host's kernel refuses the system calls. That needs no privilege.
 */
#pragma once

#include "lib/util/error.h"

/* For this process and all that it starts. Open descriptors, and files without a name, still work.
 */
int readonly_enforce(struct error *err);
