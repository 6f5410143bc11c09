/* A plan set against the record of the interrupted run that it is to finish. */
#pragma once

#include "harness/plan/plan.h"

/*
 * What a plan works out from free space and memory would now come out otherwise, so it is taken
 * from the record, which may be NULL. Call the first before the workloads are settled.
 */
int resume_restore_settings(struct plan *plan, const json_t *record, struct error *err);
void resume_restore_sizes(struct plan *plan, const json_t *record);

/* Adds lines such as "io_load.size: 1G -> 2G". */
void resume_differences(const struct plan *plan, const json_t *record, struct strv *lines);
/* Fails if the job's reduced tree, now that it is staged, is not the record's. */
int resume_check_tree(const struct plan *plan, const json_t *record, struct error *err);
