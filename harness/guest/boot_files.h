/*
 * What a guest boots with, gathered in a scratch directory on the host: a link to contest, the
 * kernel's modules with their index, a modprobe that uses them, and for QEMU an initramfs.
 * The kernel's own files are only read.
 */
#pragma once

#include "harness/plan/guest_kernel.h"

#define BOOT_FILE_INIT "init"
#define BOOT_FILE_MODPROBE "modprobe"
#define BOOT_FILE_INITRAMFS "initramfs"

/* That holds contest as /init, the libraries that it uses, and modules, numbered in their order. */
#define INITRAMFS_LIBRARIES "/libraries"
#define INITRAMFS_MODULES "/modules"

int boot_files_make(const char *boot_files, const struct guest_kernel *kernel, struct error *err);
