/* The kernel's errors and warnings, sorted by the target that they are about. */
#pragma once

#include "harness/sample/open_target.h"

struct kernel_trouble {
	int fd; /* -1 if the log is not read */
	bool all_ours; /* in a guest there is nobody else */
	size_t count;
	struct strv *names; /* for each target, what messages call its devices */
	struct strv *lines; /* for each target, what was logged since its last sample */
	size_t failed; /* the target whose filesystem failed in the last sample; or SIZE_MAX */
};

struct kernel_trouble kernel_trouble_open(const struct plan *plan);
/* Call this before a target is removed, since its devices cannot be found afterwards. */
void kernel_trouble_note_devices(struct kernel_trouble *trouble, const struct open_target *targets,
				 size_t target);
/*
 * Reads the log after each step on `target`. Trouble while a filesystem is made or filled goes with
 * its next sample, so it is never lost. `sample` is NULL for other steps.
 */
void kernel_trouble_collect(struct kernel_trouble *trouble, const struct open_target *targets,
			    size_t target, struct sample *sample);
void kernel_trouble_close(struct kernel_trouble *trouble);
