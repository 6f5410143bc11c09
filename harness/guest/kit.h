/*
 * What a guest boots with, gathered in a scratch directory on the host: a link to contest, the
 * kernel's modules with their index, a modprobe that uses them, and for QEMU an initramfs.
 * The kernel's own files are only read.
 */
#pragma once

#include "harness/plan/guest_kernel.h"

#define KIT_INIT "init"
#define KIT_MODPROBE "modprobe"
#define KIT_INITRAMFS "initramfs"

int kit_make(const char *kit, const struct guest_kernel *kernel, struct error *err);
