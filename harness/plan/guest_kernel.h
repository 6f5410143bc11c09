/* Finding the kernel that a --guest option means: an image with its modules, or a source. */
#pragma once

#include "harness/engine/engine.h"

/* The engine of "ENGINE" or "ENGINE:...", or NULL. */
const struct engine *engine_named(const char *text);
/*
 * Finds the kernel of "ENGINE", "ENGINE:PATH", "ENGINE:TREE@REV" or "ENGINE:TARBALL". `job_source`,
 * which may be NULL, is built if the engine's packaged kernel is meant and missing. The texts are
 * interned.
 */
int guest_kernel_find(struct guest_kernel *kernel, const char *text, const char *job_source,
		      struct error *err);
/* Sets the facts that are known before the boot, other than the release and the label. */
void guest_kernel_describe(const struct guest_kernel *kernel, struct kernel *description);
