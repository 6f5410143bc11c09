/* Inside a guest: turning a kernel that has just booted into a machine that can take samples. */
#pragma once

#include "lib/util/error.h"

/* Whether this process is the first of a guest that contest booted. */
bool init_is_guest(void);
/*
 * Mounts the host's root and the kernel's own filesystems, and returns the serial line to the
 * host. From an initramfs it first starts this program again, from the host's root.
 */
int init_system(char **argv, struct error *err);
/* Has the kernel's modprobe load a module, if there is one by that name or alias. */
void init_load_module(const char *name);
