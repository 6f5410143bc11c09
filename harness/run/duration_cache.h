/*
 * How long steps took in earlier runs: one small file in the user's cache folder. It serves only
 * estimates, so nothing here fails: a file that is missing or damaged is an empty one.
 */
#pragma once

#include "harness/plan/schedule.h"
#include "harness/proc/janitor.h"

/* A digest of the machine and of the settings that all the plan's steps depend on. */
uint64_t duration_plan_key(const struct plan *plan);
uint64_t duration_step_key(uint64_t plan_key, const struct plan *plan, const struct step *step);

json_t *duration_cache_read(void);
/* NaN if the step is not there. */
double duration_cache_get(const json_t *cache, uint64_t key);
void duration_cache_put(json_t *cache, uint64_t key, double seconds);
/* Keeps the entries that were put last. Of two runs that write at once, one's are lost. */
void duration_cache_write(json_t *cache, const struct janitor *janitor);
