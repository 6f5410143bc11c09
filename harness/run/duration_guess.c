/* The figures of engines, disks and loads. Each job has its own. */
#include "harness/run/duration_guess.h"

#include <unistd.h>

#include "harness/disk/timing.h"
#include "harness/plan/space.h"
#include "harness/sys/topology.h"
#include "harness/target/ageing.h"

struct engine_figures {
	double slowdown; /* of work for the CPU, against the host */
	double boot_s;
};

static const struct engine_figures on_host = { 1, 0 };
static const struct engine_figures in_uml = { 2, 2 };
static const struct engine_figures in_kvm = { 1.2, 3 };
static const struct engine_figures emulated = { 23, 8 };

struct load_figures {
	double cpu; /* multiplies the job's time on the CPU */
	double wait; /* multiplies its waiting for the disk */
	double fixed_s; /* making caches cold, the head start, and writing out what is left */
};

static const struct load_figures unloaded = { 1, 1, 0.2 };
static const struct load_figures run_twice = { 2, 1, 0.2 };
static const struct load_figures streaming_writes = { 1.4, 12, 3 };
static const struct load_figures writes_elsewhere = { 1.3, 1, 3 };
static const struct load_figures streaming_reads = { 1.3, 4, 1 };
static const struct load_figures copying_trees = { 1.3, 3, 2 };
static const struct load_figures other_load = { 1.5, 1.5, 1 };

/* A disk that is not modelled is taken for an SSD. */
#define REAL_SEEK_S 0.0002
#define REAL_BYTES_PER_S 400e6
/* A job's files lie close together, and some come with the read-ahead of others. */
#define SHARE_OF_RANDOM_READ 0.7

#define MKFS_S 0.5
#define DROP_S 0.2
#define PLACE_FILE_S 0.0001
#define CHURNED_BYTES_PER_S 150e6
#define RESTORED_BYTES_PER_S 1e9
#define UNPACK_AND_CONFIGURE_S 30.0
#define DECOMPRESS_BYTES_PER_S 100e6

static const struct engine_figures *engine_of(const struct plan *plan, size_t kernel)
{
	if (!plan->guest_count)
		return &on_host;
	if (plan->guests[kernel].engine == ENGINE_UML)
		return &in_uml;
	return access("/dev/kvm", R_OK | W_OK) ? &emulated : &in_kvm;
}

static const struct load_figures *figures_of(const struct plan_load *chosen)
{
	const struct load *load = chosen->load;

	if (!load->work.run)
		return load->keeps_cache ? &run_twice : &unloaded;
	if (load->job_elsewhere || chosen->own_target)
		return &writes_elsewhere;
	if (chosen->setup.tree.kind != SOURCE_NONE)
		return &copying_trees;
	if (load->device_use == DEVICE_UNCHECKED)
		return &other_load;
	return load->device_use == DEVICE_READ ? &streaming_reads : &streaming_writes;
}

struct effort guess_effort(const struct plan *plan, const struct setup *job)
{
	const struct workspace space = setup_workspace(plan, job);

	return plan->job->effort ? plan->job->effort(&space) : (struct effort){ 0 };
}

static double waiting_s(const struct effort *effort, const struct target_spec *spec)
{
	const struct disk_model *model = &disk_spec_of(spec->disk)->model;

	if (spec->kind == TARGET_MEMORY)
		return 0;
	if (disk_spec_of(spec->disk)->kind != DISK_MODEL)
		return effort->seeks * REAL_SEEK_S + effort->bytes / REAL_BYTES_PER_S;
	return effort->seeks * SHARE_OF_RANDOM_READ *
		       (double)disk_model_random_read_ns(model, spec->size_bytes) / 1e9 +
	       effort->bytes / (double)disk_model_read_rate(model);
}

static struct guess guess_sample(const struct plan *plan, const struct step *step)
{
	const struct plan_cell *cell = &plan->cells[step->cell];
	const struct load_figures *load = figures_of(&plan->loads[cell->load]);
	const struct effort effort = guess_effort(plan, &plan->jobs[cell->job]);
	const uint64_t cpus = min_u64(plan_cpus(plan), plan->settings.make_jobs);
	const double cpu_s = effort.cpu_s * engine_of(plan, step->kernel)->slowdown /
			     (effort.parallel ? (double)cpus : 1);
	const double wait_s = waiting_s(&effort, &plan->targets[cell->job_target]);
	struct guess guess = { .fixed_s = load->fixed_s, .unknown = effort.cpu_s <= 0 };

	guess.work_s = guess.unknown ? load->cpu : cpu_s * load->cpu + wait_s * load->wait;
	if (load != &unloaded && load != &run_twice && plan->settings.head_start_ns != UNKNOWN)
		guess.fixed_s += (double)plan->settings.head_start_ns / 1e9;
	if (plan_restores(plan, cell->target))
		guess.fixed_s +=
			(double)plan->targets[cell->target].size_bytes / RESTORED_BYTES_PER_S;
	return guess;
}

static double ageing_s(const struct plan *plan, size_t target)
{
	const struct churn churn =
		ageing_churn(&plan->targets[target], space_needed(plan, target).kept_bytes);

	return (double)(churn.peak_bytes + churn.passes * churn.bytes) / CHURNED_BYTES_PER_S;
}

/* A model does not slow the filling down. */
static double making_s(const struct plan *plan, const struct step *step)
{
	struct space_need all = setup_space_need(plan, plan->jobs);

	for (size_t i = 0; i < plan->load_count; i++) {
		const struct space_need load = setup_space_need(plan, &plan->loads[i].setup);

		if (plan_has_load_on(plan, i, step->target) && load.kept_bytes) {
			all.kept_bytes += load.kept_bytes;
			all.files += load.files;
		}
	}
	return (plan->targets[step->target].kind == TARGET_DIRECTORY ? 0 : MKFS_S) +
	       engine_of(plan, step->kernel)->slowdown *
		       (ageing_s(plan, step->target) + (double)all.kept_bytes / REAL_BYTES_PER_S +
			(double)all.files * PLACE_FILE_S +
			guess_effort(plan, plan->jobs).prepare_s * (double)plan->job_count);
}

struct guess guess_step(const struct plan *plan, const struct step *step)
{
	if (step->kind == STEP_SAMPLE)
		return guess_sample(plan, step);
	return (struct guess){ .work_s = step->kind == STEP_MAKE ? making_s(plan, step) : DROP_S };
}

double guess_reduction_s(const struct plan *plan, const struct setup *job)
{
	const struct effort effort = guess_effort(plan, job);
	/* One to find the files, and one to try them or the recorded commands. */
	const double builds = 2;

	return UNPACK_AND_CONFIGURE_S +
	       builds * effort.cpu_s / (effort.parallel ? topology_usable_cpus() : 1);
}

/* Each image but a model's is written through once. */
static double writing_images_s(const struct plan *plan)
{
	uint64_t bytes = 0;
	size_t disks = 0;

	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];

		if (plan_disk_of(plan, i) != disks)
			continue;
		disks++;
		if (spec->kind == TARGET_IMAGE && disk_spec_of(spec->disk)->kind != DISK_MODEL)
			bytes += spec->size_bytes;
	}
	return (double)(bytes * plan_kernel_count(plan)) / REAL_BYTES_PER_S;
}

double guess_start_s(const struct plan *plan)
{
	double seconds = (double)space_of_decompressed(plan) / DECOMPRESS_BYTES_PER_S +
			 writing_images_s(plan);

	for (size_t i = 0; i < plan->guest_count; i++)
		seconds += engine_of(plan, i)->boot_s;
	return seconds;
}
