#include "harness/sample/sample_run.h"

int sample_run_confine(const struct sample_run *run, const struct task *task, struct error *err)
{
	const struct local_executor *executor = run->executor;

	if (executor->plan->settings.cpus &&
	    sched_setaffinity(task->worker, sizeof(executor->cpus), &executor->cpus))
		return fail_errno(err, "cannot confine %s to its CPUs", task->name);
	return 0;
}
