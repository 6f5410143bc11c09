/* Names for targets, kernels and workloads: just what sets each apart from the others. */
#pragma once

#include "harness/record/identity.h"

/* Adds the name of each one's target, without what was varied: "ext4", "ext4:noatime", "ext4#2". */
void conditions_name_targets(const struct conditions *all, size_t count, struct strv *names);
/* Wherever two things have one name but differ in their detail, both get it added. */
void names_refine(struct strv *names, const struct strv *details);
/* "size=1G, sync=range". Empty values are left out. It is interned. */
const char *params_text(const struct workload_record *workload);
/* "host", "uml", "qemu/kvm" or "qemu/tcg". */
char *engine_text(const struct kernel *kernel);
