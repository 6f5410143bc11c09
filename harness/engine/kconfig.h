/* The options of a kernel that contest builds, and those that any guest needs to boot. */
#pragma once

#include "harness/engine/engine.h"

/* Reads --guest-config, which is a fragment or a whole .config. The text is interned. */
const char *kconfig_read_given(const struct engine *engine, const char *path, struct error *err);
/* A whole .config takes the place of the default options. A fragment adds to them. */
bool kconfig_is_whole(const struct guest_kernel *kernel);
/* The lines that Kconfig is given. With the source at hand, missing key files are left out. */
char *kconfig_text(const struct guest_kernel *kernel, const char *source_directory);
/* Fails, naming the option, if the finished .config lacks one that the guest or the user needs. */
int kconfig_check(const struct guest_kernel *kernel, const char *config,
		  const char *source_directory, struct error *err);
/* Adds the default options that the finished .config lacks, though the user left them alone. */
void kconfig_missing_defaults(const struct guest_kernel *kernel, const char *config,
			      struct strv *names);
/* The options for a boot that a user's kernel lacks, interned; NULL if none is known to. */
const char *kconfig_lacking(const struct guest_kernel *kernel);
/* Adds those options to the error of a failed boot. */
void kconfig_explain_boot(const struct guest_kernel *kernel, struct error *err);
