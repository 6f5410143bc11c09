/* The kernel job's parameters, and what can be checked about them before anything is touched. */
#pragma once

#include "lib/workload/workload.h"

/* With this kernel.config, the copy keeps its .config, and is cleaned and built in place. */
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
	KERNEL_TREE_FULL,
	KERNEL_TREE_NEEDED,
};

extern const struct field kernel_params[KERNEL_PARAMS];

/* Checks the parameters and the tools, and replaces the "auto" values. */
int kernel_check(struct param_value *values, struct error *err);
/* Checks a configuration file, and makes its name absolute. */
int kernel_settle(struct param_value *values, const struct surroundings *around, struct error *err);
bool kernel_has_config_file(const struct param_value *values);
/* Adds the lines that Kconfig is to be given, and the names of the settings that were cleared. */
int kernel_read_config(const struct param_value *values, struct strv *lines, struct strv *cleared,
		       struct error *err);
/* Checks the architecture of the .config in a tree that is taken as it is. */
int kernel_check_own_config(const struct param_value *values, const char *tree, struct error *err);
char *kernel_compiler(const struct param_value *values);
bool kernel_is_as_is(const struct param_value *values);
/* Whether the configuration is tinyconfig or allnoconfig. */
bool kernel_is_smallest(const struct param_value *values);
/* The words of KERNEL_TARGET or KERNEL_ARGS, which have been checked. */
struct strv kernel_words(const struct param_value *value);

struct kernel_targets {
	uint32_t objects;
	uint32_t folders;
	uint32_t others;
};

struct kernel_targets kernel_count_targets(const struct param_value *values);
/* The file that the tree must have at its top. */
const char *kernel_landmark(const struct param_value *values);
