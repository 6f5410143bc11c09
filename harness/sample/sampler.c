/* One sample from start to end: reset, settle, empty the caches, measure, tidy up. */
#include "harness/sample/sample_run.h"

#include <string.h>
#include <sys/statvfs.h>

#include "harness/proc/signals.h"
#include "harness/sample/tuning.h"
#include "harness/sys/blockdev.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"

#define QUIET_NS (20 * NS_PER_MS)
#define QUIET_PATIENCE_NS NS_PER_S
#define INTERRUPTED_PATIENCE_NS (10 * NS_PER_S)
#define SHORTEST_ALONE_NS NS_PER_S
#define LONGEST_ALONE_NS (10 * NS_PER_S)

/* A device that others use too may never fall quiet, so the wait is bounded. */
static void await_quiet(dev_t device)
{
	const int64_t deadline = now_ns() + QUIET_PATIENCE_NS;
	struct device_counters now = blockdev_counters(device);
	struct device_counters before;

	if (now.in_flight == UNKNOWN)
		return;
	do {
		before = now;
		sleep_ns(QUIET_NS);
		now = blockdev_counters(device);
	} while ((now.in_flight > 0 || memcmp(&now, &before, sizeof(now)) != 0) &&
		 now_ns() < deadline);
}

static int evict(const struct owned_workspace *workspace, bool whole_target, struct error *err)
{
	if (whole_target)
		return pagecache_evict(workspace->space.target, err);
	return pagecache_evict(workspace->space.kept, err) ?
		       -1 :
		       pagecache_evict(workspace->space.scratch, err);
}

static int empty_caches(const struct sample_run *run, struct error *err)
{
	switch (run->load_kind->keeps_cache ? CACHE_WARM : run->settings->cache) {
	case CACHE_REMOUNT:
		if (run->job_target != run->load_target &&
		    target_remount(&run->job_target->target, err))
			return -1;
		return target_remount(&run->load_target->target, err);
	case CACHE_EVICT:
		if (evict(run->job, run->plan->job->works_at_top, err))
			return -1;
		for (size_t i = 0; i < run->worker_count; i++)
			if (evict(&run->workers[i].workspace,
				  run->workers[i].setup->load->works_at_top, err))
				return -1;
		/* Reading the directories may have dirtied their access times. */
		return pagecache_sync(run->load_target->home, err);
	case CACHE_DROP:
		return pagecache_drop_all(err);
	default:
		return 0;
	}
}

static int check_homes(const struct sample_run *run, struct error *err)
{
	const char *homes[] = { run->load_target->home, run->load_target->commands_home,
				run->job_target->home, run->job_target->commands_home };

	for (size_t i = 0; i < COUNT_OF(homes); i++)
		if (homes[i] && !file_exists("%s", homes[i]))
			return fail(err,
				    "contest's own directory %s has been removed; a command must "
				    "leave " SCRATCH_PREFIX "* alone",
				    homes[i]);
	return 0;
}

static int sync_targets(const struct sample_run *run, struct error *err)
{
	if (run->job_target != run->load_target && pagecache_sync(run->job_target->home, err))
		return -1;
	return pagecache_sync(run->load_target->home, err);
}

static int settle(const struct sample_run *run, struct sample *sample, struct error *err)
{
	struct statvfs st;

	if (*run->load_target->target.spec->before) {
		if (sync_targets(run, err))
			return -1;
		target_describe(&run->load_target->target);
		target_describe(&run->job_target->target);
	}
	if (statvfs(run->load_target->home, &st) == 0 && st.f_blocks) {
		sample->capacity_bytes = (int64_t)(st.f_blocks * st.f_frsize);
		sample->used_bytes = (int64_t)((st.f_blocks - st.f_bfree) * st.f_frsize);
	}
	await_quiet(run->load_target->target.counted);
	if (run->job_target != run->load_target)
		await_quiet(run->job_target->target.counted);
	return 0;
}

static int reset_workspace(const struct owned_workspace *workspace, struct error *err)
{
	return workspace_run(workspace, workspace->work->reset, "resetting", err);
}

/* Rounds are shuffled, so the sample before says nothing about what is cached. */
static int warm_up(const struct sample_run *run, struct error *err)
{
	const struct owned_workspace *job = run->job;

	if (reset_workspace(job, err) || workspace_run(job, job->work->run, "warming up", err))
		return -1;
	return workspace_empty_scratch(job, err);
}

static int reset(const struct sample_run *run, struct error *err)
{
	if ((run->load_kind->keeps_cache && warm_up(run, err)) ||
	    (!run->alone_ns && reset_workspace(run->job, err)))
		return -1;
	for (size_t i = 0; i < run->worker_count; i++)
		if (reset_workspace(&run->workers[i].workspace, err))
			return -1;
	return 0;
}

/* Nothing of this sample may be left to be written out during the next one. */
static int tidy(const struct sample_run *run, struct error *err)
{
	if (check_homes(run, err) || workspace_empty_scratch(run->job, err))
		return -1;
	for (size_t i = 0; i < run->worker_count; i++)
		if ((run->plan->keep ? workspace_shelve_scratch :
				       workspace_empty_scratch)(&run->workers[i].workspace, err))
			return -1;
	return sync_targets(run, err);
}

/* Fails the sample, unless it has a cause already. One that the user cut short has not failed. */
static int fail_sample(struct sample *sample, struct error *err)
{
	if (task_any_stuck() || signals_check(err))
		return -1;
	if (!sample->error)
		sample->error = xstrdup(err->text);
	return 0;
}

/* The hooks come after the remount, which would undo their settings. */
static int measure_between_hooks(const struct sample_run *run, struct sample *sample,
				 struct error *err)
{
	const struct target_spec *spec = run->load_target->target.spec;
	struct error later;
	bool after_failed;
	int result;

	if (hooks_run(run, "--before", spec->before, err))
		result = fail_sample(sample, err);
	else
		result = settle(run, sample, err) ? -1 : measure(run, sample, err);
	/* --after runs in an interrupted run too, since it may have a setting to put back. */
	signals_defer(INTERRUPTED_PATIENCE_NS);
	after_failed = hooks_run(run, "--after", spec->after, &later);
	signals_defer(0);
	if (!after_failed)
		return result;
	if (result)
		error_append(err, "; also, %s", later.text);
	else if (signals_interrupted())
		notice("%s", later.text);
	else if (!sample->error)
		sample->error = xstrdup(later.text);
	return result;
}

static int measure_tuned(const struct sample_run *run, struct sample *sample, struct error *err)
{
	struct error later;
	const int result = tuning_apply(run, err) ? fail_sample(sample, err) :
						    measure_between_hooks(run, sample, err);

	if (tuning_undo(run->tuning, result ? &later : err) == 0)
		return result;
	if (result)
		error_append(err, "; also, %s", later.text);
	return -1;
}

static int take_once(const struct sample_run *run, struct sample *sample, struct error *err)
{
	if (reset(run, err)) {
		if (fail_sample(sample, err))
			return -1;
	} else if (check_homes(run, err) || sync_targets(run, err) || empty_caches(run, err) ||
		   measure_tuned(run, sample, err)) {
		return -1;
	}
	if (tidy(run, err) == 0)
		return 0;
	/* An error that shows only at the sync arose during the sample. */
	if (!sample->error)
		sample->error = xstrdup(err->text);
	return -1;
}

/* The load runs about as long as the job took, so that the same part of its pass is measured. */
static int add_load_alone(struct sample_run run, struct sample *sample, struct error *err)
{
	struct sample alone = sample_blank();
	int result;

	run.alone_ns =
		min_i64(max_i64(sample_span_ns(sample), SHORTEST_ALONE_NS), LONGEST_ALONE_NS);
	result = take_once(&run, &alone, err);
	sample->alone_wall_ns = alone.error ? UNKNOWN : sample_span_ns(&alone);
	sample->alone_passes = alone.passes;
	for (size_t i = 0; i < alone.part_count; i++)
		sample->parts[i].alone_passes = alone.parts[i].passes;
	if (alone.error) {
		sample->error = xprintf("with the load alone: %s", alone.error);
		sample->invalid = alone.invalid;
		sample->log = alone.log ? xstrdup(alone.log) : NULL;
	}
	sample_free(&alone);
	return result;
}

static struct load_worker *list_workers(struct sample_run *run)
{
	struct load_worker *workers = NULL;

	for (size_t part = 0; part < run->loads.count; part++) {
		const struct setup *load = run->loads.items[part];

		for (uint32_t i = 0; load->load->work.run && i < setup_workers(load); i++) {
			struct owned_workspace workspace = workspace_of(run->load_target, load, i);

			workspace.space.data_seed =
				seed_mix(workspace.space.data_seed, (uint64_t)run->number);
			*ARRAY_PUSH(workers, run->worker_count) =
				(struct load_worker){ part, i, load, workspace };
		}
	}
	run->workers = workers;
	return workers;
}

int sampler_take(struct local_executor *executor, const struct plan_cell *cell,
		 struct sample *sample, struct error *err)
{
	const struct plan *plan = executor->plan;
	struct open_target *load_target = &executor->targets[cell->target];
	struct open_target *job_target = &executor->targets[cell->job_target];
	AUTO_WORKSPACE struct owned_workspace job =
		workspace_of(job_target, &plan->jobs[cell->job], 0);
	struct sample_run run = {
		.executor = executor,
		.plan = plan,
		.settings = &plan->settings,
		.groups = &executor->groups,
		.cell = cell,
		.number = sample->number,
		.round = sample->round,
		.tuning = &(struct tuning){ 0 },
		.load_target = load_target,
		.job_target = job_target,
		.row_target = &executor->targets[cell->row_target],
		.job = &job,
		.job_setup = &plan->jobs[cell->job],
		.loads = plan_loads_of(plan, cell->load),
		.load_kind = plan->loads[cell->load].load,
		.memory_bound_bytes = plan_memory_bound(plan, cell->load),
	};
	AUTO_FREE struct load_worker *workers = list_workers(&run);
	int result;

	job.space.keeps_cache = run.load_kind->keeps_cache;
	job.space.data_seed = seed_mix(job.space.data_seed, (uint64_t)sample->number);
	result = take_once(&run, sample, err);
	sample->facts = facts_copy(&load_target->target.facts);
	if (job_target != load_target)
		sample->job_facts = facts_copy(&job_target->target.facts);
	if (result == 0 && plan->settings.fairness && run.worker_count && !sample->error)
		result = add_load_alone(run, sample, err);
	for (size_t i = 0; i < run.worker_count; i++)
		workspace_free(&workers[i].workspace);
	return result;
}
