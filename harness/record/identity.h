/*
 * Which samples are alike, and what sets the others apart. All of it follows from the `identity`
 * and `scope` of the rows in header.c and settings.c.
 */
#pragma once

#include "harness/record/header.h"

/* All that can move a result. A member that a question does not involve may be NULL. */
struct conditions {
	const struct plan_record *plan; /* for its job, its settings and its other targets */
	const struct workload_record *load;
	const struct machine *machine;
	const struct kernel *kernel;
	const struct target_spec *target;
	const struct facts *facts;
	const char *version; /* of contest, whose workloads change between versions */
	const struct workload_record *job; /* NULL: the plan's first */
};

enum identity_part {
	PART_JOB = 1 << 0, /* a table has one */
	PART_LOAD = 1 << 1, /* a block has one */
	PART_MACHINE = 1 << 2,
	PART_KERNEL = 1 << 3,
	PART_TARGET = 1 << 4,
	PARTS_OF_SYSTEM = PART_MACHINE | PART_KERNEL,
	PARTS_OF_ROW = PARTS_OF_SYSTEM | PART_TARGET,
};

/* A text that is equal for conditions that are alike in a set of parts, down to `least`. */
char *conditions_key(const struct conditions *conditions, uint32_t parts, enum identity least);
/* Whether they are the same experiment, on whatever machine and kernel. */
bool conditions_match(const struct conditions *a, const struct conditions *b, enum identity least);
/*
 * The same, whatever contest's version, its default of --remake, the parameters that it has, and
 * the queue's settings, which older files lack and which each kernel derives in its own way.
 */
bool conditions_match_across_versions(const struct conditions *a, const struct conditions *b,
				      enum identity least);
/* Adds lines such as "io_load size: 1G -> 512M", for what keeps them from matching. */
void conditions_diff(const struct conditions *before, const struct conditions *after,
		     struct strv *lines);

/* Where the job runs while the load has the row's target, or NULL. */
const struct target_spec *conditions_job_target(const struct conditions *conditions);
/* The load's --load-dir, or NULL. */
const struct target_spec *conditions_load_target(const struct conditions *conditions);
/* A directory's mount options are not in the plan, but change the result. */
const char *conditions_mounted_options(const struct conditions *conditions);
/* What --vary gave the job, the load and the target, in its order: "KEY=VALUE, ..."; interned. */
const char *conditions_varied(const struct conditions *conditions);
/* A key's value in such a text, interned; "" if it is not there. */
const char *varied_value(const char *varied, const char *key);
/* Returns the target's settings that were not varied. */
char *target_fixed_settings(const struct target_spec *target);
