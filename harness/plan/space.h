/* How much room a plan needs on each target, and how much there is. */
#pragma once

#include "harness/plan/plan.h"

/* The room for the files of --probes. */
#define PROBE_SPACE_BYTES (UINT64_C(16) << 20)

struct need {
	uint64_t bytes;
	uint64_t files;
	uint64_t kept_bytes; /* of those, what the workloads keep between samples */
};

/* The peak: all that is kept or churned, and the scratch files of the job and the largest load. */
struct need space_needed(const struct plan *plan, size_t target);
/* Fails unless that need fits in `room`. */
int space_check(const struct plan *plan, size_t target, struct need room, struct error *err);
/* What the workloads can have of the target; for an image without a size, of the largest. */
uint64_t space_room(const struct plan *plan, size_t target);
/* The largest that an image or tmpfs could be, given the others that exist beside it. */
uint64_t space_largest_size(const struct plan *plan, size_t target);
/* What an image takes of the host's disk. A model's is sparse, so for a large one it is a guess. */
uint64_t space_of_image(const struct plan *plan, size_t target);
/* What the images and directories of the plan will take of the workdir's filesystem. */
uint64_t space_taken_in_workdir(const struct plan *plan);
/* The plain copies of compressed tarballs, which last as long as the run. */
uint64_t space_of_decompressed(const struct plan *plan);

/* Free bytes and inodes under a path. Files in memory may have half of what is available. */
struct need space_free(const char *path);
/* Half of the available memory; 0 if it is unknown. */
uint64_t space_spare_memory(void);
