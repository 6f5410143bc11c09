/* Short names for rows and blocks: just what sets each apart from the others in its table. */
#pragma once

#include "harness/stats/summary.h"

/* Adds a name for each element of an array of targets: "ext4", "ext4:noatime", "ext4#2". */
void names_of_targets(const json_t *targets, struct strv *names);

struct row_names {
	struct strv targets;
	struct strv rows; /* the same, after the kernel or machine where those differ */
	bool kernels_differ;
	struct strv hidden;
};

#define AUTO_ROW_NAMES __attribute__((cleanup(row_names_free)))

struct row_names row_names_of(const struct table *table);
/* Also for a hidden row. */
const char *row_names_at(const struct row_names *names, size_t row);
void row_names_free(struct row_names *names);

/* "host", "uml", "qemu/kvm" or "qemu/tcg". */
char *engine_text(const json_t *kernel);
/* "size=1G, sync=range", from a job's or load's "params". Empty values are left out. */
char *params_text(const json_t *workload);
/* "io_load (size=1G, sync=range)". */
char *block_title(const struct block *block);
