/* A QEMU guest's first root: contest as /init, the libraries that it uses, and a few modules. */
#pragma once

#include "lib/util/strv.h"

#define INITRAMFS_LIBRARIES "/libraries"
/* Named by numbers, in the order in which they must be loaded. */
#define INITRAMFS_MODULES "/modules"

/* Compressed modules are stored plain, since not every kernel can unpack them. */
int initramfs_write(const char *path, const char *program, const struct strv *modules,
		    struct error *err);
