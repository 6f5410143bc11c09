/* The kernel job's parameters, and what can be checked about them before anything is touched. */
#pragma once

#include "lib/util/strv.h"
#include "lib/workload/param.h"

/* For kernel.config: the copy keeps its .config, and is cleaned and built in place. */
#define KERNEL_AS_IS "as-is"

enum kernel_param {
	KERNEL_SOURCE,
	KERNEL_CONFIG,
	KERNEL_TARGET,
	KERNEL_ARGS,
	KERNEL_SPACE,
	KERNEL_TREE,
	KERNEL_PARAMS,
};

enum kernel_tree {
	KERNEL_TREE_NEEDED,
	KERNEL_TREE_FULL,
};

extern const struct param kernel_params[KERNEL_PARAMS];

/* Also settles the "auto" values, and makes a configuration file's name absolute. */
int kernel_check(struct param_value *values, struct error *err);
/* Adds the lines of a configuration file, in the one form that Kconfig reads. */
int kernel_read_config(const char *path, struct strv *settings, struct error *err);
char *kernel_compiler(const struct param_value *values);
bool kernel_is_as_is(const struct param_value *values);
/* Whether every target is an object or a folder. */
bool kernel_only_compiles(const struct param_value *values);
/* A file at the top of the tree. */
const char *kernel_landmark(const struct param_value *values);
