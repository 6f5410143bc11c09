/* Finding the kernel that a --guest option means, with its release and its modules. */
#pragma once

#include "harness/disk/disk.h"

#define UML_PROGRAM "linux.uml"
#define QEMU_PROGRAM "qemu-system-x86_64"

enum engine {
	ENGINE_UML,
	ENGINE_QEMU,
};

struct guest_kernel {
	enum engine engine;
	const char *image; /* the UML program, or a bzImage */
	const char *release;
	const char *modules; /* a lib/modules/RELEASE or a build tree; NULL if there are none */
	bool modules_in_build_tree;
	const char *label; /* NULL: the release */
	uint32_t copy; /* counts guests with the same image, from 1 */
};

const char *engine_name(enum engine engine);
enum disk_user engine_disk_user(enum engine engine);
/* From "uml", "uml:PATH" or "qemu:PATH". The texts are interned. */
int guest_kernel_find(struct guest_kernel *kernel, const char *text, struct error *err);
/* Whether it can take disks that a helper serves, or else images that it opens itself. */
int guest_kernel_check_disks(const struct guest_kernel *kernel, bool served, struct error *err);
