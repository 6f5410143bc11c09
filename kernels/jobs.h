/* Every job. The first is the default. */
#pragma once

#include "lib/workload/workload.h"

/* The default loads of the jobs that build something. */
#define BUILD_LOADS "ctar_load xtar_load io_load read_load"

extern const struct job compile_job;
extern const struct job kernel_job;
extern const struct job postmark_job;
extern const struct job scan_job;
extern const struct job fileops_job;
extern const struct job startup_job;
extern const struct job commit_job;
extern const struct job command_job;

extern const struct job *const all_jobs[];
extern const size_t all_jobs_count;

const struct job *job_find(const char *name);
