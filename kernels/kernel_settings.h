/* The kernel job's parameters, and what can be checked about them before anything is touched. */
#pragma once

#include "lib/param.h"

/* A file at the top of every kernel tree. */
#define KERNEL_LANDMARK "Kconfig"

enum kernel_param {
	KERNEL_SOURCE,
	KERNEL_CONFIG,
	KERNEL_TARGET,
	KERNEL_ARGS,
	KERNEL_SPACE,
	KERNEL_PARAMS,
};

extern const struct param kernel_params[KERNEL_PARAMS];

/* Also settles the "auto" values, and makes a configuration file's name absolute. */
int kernel_check(struct param_value *values, struct error *err);
char *kernel_compiler(const struct param_value *values);
