/*
 * What a guest boots with, gathered in a scratch directory on the host: a link to contest, the
 * kernel's modules with their index, a modprobe that uses them, and perhaps an initramfs.
 * The kernel's own files are only read.
 */
#pragma once

#include "harness/engine/engine.h"

#define BOOT_FILE_MODPROBE "modprobe"

/* The initramfs holds contest as /init, its libraries, and modules, numbered in their order. */
#define INITRAMFS_MODULES "/modules"

int boot_files_make(const char *boot_files, const struct guest_kernel *kernel, struct error *err);
