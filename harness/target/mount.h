/* Mounting, in a namespace that nothing else on the machine sees and that ends with contest. */
#pragma once

#include "lib/util/error.h"

int mount_enter_namespace(struct error *err);
/* Refuses options that would make a mount anything but a fresh, writable filesystem. */
int mount_check_options(const char *options, struct error *err);
/*
 * Has the running kernel's driver parse the options, without any device. A driver that is too
 * old for that passes them all.
 */
int mount_try_options(const char *type, const char *options, struct error *err);
int mount_filesystem(const char *source, const char *where, const char *type, const char *options,
		     struct error *err);
int mount_remove(const char *where, struct error *err);
