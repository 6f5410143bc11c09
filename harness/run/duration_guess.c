#include "harness/run/duration_guess.h"

#include <unistd.h>

#include "harness/disk/timing.h"
#include "harness/plan/space.h"
#include "harness/sys/topology.h"
#include "harness/target/ageing.h"

/* What any step takes, however little it has to do. */
#define STEP_S 0.2
#define FILLED_BYTES_PER_S 200e6
#define UNPACK_AND_CONFIGURE_S 30.0

/* Of work for the CPU, against the host. */
static double slowdown_of(const struct plan *plan, size_t kernel)
{
	if (!plan->guest_count)
		return 1;
	if (plan->guests[kernel].engine->acceleration == ACCELERATION_PTRACE)
		return 2;
	return access("/dev/kvm", R_OK | W_OK) ? 23 : 1.2;
}

struct effort guess_effort(const struct plan *plan, const struct setup *job)
{
	const struct workspace space = setup_workspace(plan, job);

	return plan->job->effort ? plan->job->effort(&space) : (struct effort){ 0 };
}

/* Only a modelled disk is known to be slow, and in virtual time the host does not wait for it. */
static double waiting_s(const struct plan *plan, const struct effort *effort, size_t target)
{
	const struct target_spec *spec = &plan->targets[target];
	const struct disk_spec *disk = disk_spec_of(spec->disk);

	if (disk->kind != DISK_MODEL || plan_is_virtual(plan))
		return 0;
	return effort->seeks * (double)disk_model_random_read_ns(&disk->model, spec->size_bytes) /
		       1e9 +
	       effort->bytes / (double)disk_model_read_rate(&disk->model);
}

static double sampling_s(const struct plan *plan, const struct step *step)
{
	const struct plan_cell *cell = &plan->cells[step->cell];
	const struct effort effort = guess_effort(plan, &plan->jobs[cell->job]);
	const uint64_t cpus =
		effort.parallel ? min_u64(plan_cpus(plan), plan->settings.make_jobs) : 1;

	if (effort.cpu_s <= 0)
		return NAN;
	return effort.cpu_s * slowdown_of(plan, step->kernel) / (double)cpus +
	       waiting_s(plan, &effort, cell->job_target) +
	       (plan_is_virtual(plan) ? 0 : effort.paced_s);
}

static double making_s(const struct plan *plan, const struct step *step)
{
	const uint64_t kept_bytes = space_needed(plan, step->target).kept_bytes;
	const struct churn churn = ageing_churn(&plan->targets[step->target], kept_bytes);
	const uint64_t bytes = kept_bytes + churn.peak_bytes + churn.passes * churn.bytes;

	return slowdown_of(plan, step->kernel) *
	       ((double)bytes / FILLED_BYTES_PER_S +
		guess_effort(plan, plan->jobs).prepare_s * (double)plan->job_count);
}

double guess_step_s(const struct plan *plan, const struct step *step)
{
	if (step->kind == STEP_DROP)
		return STEP_S;
	return STEP_S + (step->kind == STEP_MAKE ? making_s : sampling_s)(plan, step);
}

/* A load mostly makes the job wait, which costs the host nothing in virtual time. */
double guess_load_slowdown(const struct plan *plan)
{
	return plan_is_virtual(plan) ? 1 : 2;
}

double guess_reduction_s(const struct plan *plan, const struct setup *job)
{
	const struct effort effort = guess_effort(plan, job);
	/* One to find the files, and one to try them or the recorded commands. */
	const double builds = 2;

	return UNPACK_AND_CONFIGURE_S +
	       builds * effort.cpu_s / (effort.parallel ? topology_usable_cpus() : 1);
}
