#include "kernels/jobs.h"

#include "lib/util/text.h"

const struct job *const all_jobs[] = { &compile_job, &kernel_job,  &postmark_job, &scan_job,
				       &fileops_job, &startup_job, &commit_job,	  &command_job };
const size_t all_jobs_count = COUNT_OF(all_jobs);

const struct job *job_find(const char *name)
{
	for (size_t i = 0; i < all_jobs_count; i++)
		if (text_names(name, all_jobs[i]->work.name))
			return all_jobs[i];
	return NULL;
}
