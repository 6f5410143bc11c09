/*
 * Ageing a filesystem: files of realistic sizes are created, rewritten and deleted at random. The
 * operations follow from this struct and the names and sizes of the workloads' files alone, so
 * they are the same on every filesystem.
 */
#pragma once

#include "lib/util/strv.h"

/* A little above the mean size of its files. */
#define CHURN_BYTES_PER_FILE (UINT64_C(128) << 10)

struct churn {
	const char *root; /* a new directory for its own files */
	uint32_t seed;
	uint64_t bytes; /* that those hold, give or take a file */
	uint64_t peak_bytes; /* that they hold once, before the workloads' files are made */
	uint32_t passes; /* each writes `bytes` */
};

/* Fills up to the peak, and deletes files at random, which leaves holes for the workloads. */
int churn_fill(const struct churn *churn, struct error *err);
/* Follows churn_fill(). Each pass also rewrites the small files of these trees, unchanged. */
int churn_run(const struct churn *churn, const struct strv *trees, struct error *err);
