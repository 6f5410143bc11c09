/*
 * Building a guest's kernel in the user's cache. An image is named by a digest of its source, its
 * options and the compiler. All revisions of a repository share one copy and one set of objects.
 */
#pragma once

#include "harness/engine/engine.h"

/* Sets the image's path, and checks that a build that is due has its tools. It only reads. */
int kernel_build_plan(struct guest_kernel *kernel, struct error *err);
bool kernel_build_is_due(const struct guest_kernel *kernel);
/* Guesses the seconds that the kernel's build takes. `earlier`, unless NULL, is built before it. */
double kernel_build_guess_s(const struct guest_kernel *kernel, const struct guest_kernel *earlier);

/* A build calls this every second, with how far it is. */
typedef void build_progress_fn(void *arg, const char *text);

/*
 * Builds the image unless it is there. Returns a descriptor that keeps it in the cache while it is
 * open, or -1. Adds the default options that it lacks.
 */
int kernel_build(const struct guest_kernel *kernel, build_progress_fn *report, void *arg,
		 struct strv *lacking, struct error *err);
