#include "harness/run/sampler.h"

#include <string.h>
#include <sys/statvfs.h>

#include "harness/run/hooks.h"
#include "harness/run/signals.h"
#include "harness/sys/blockdev.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/pagecache.h"
#include "lib/random.h"

#define QUIET_NS (20 * NS_PER_MS)
#define QUIET_PATIENCE_NS NS_PER_S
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

static int evict(const struct berth *berth, bool whole_target, struct error *err)
{
	if (whole_target)
		return pagecache_evict(berth->space.target, err);
	return pagecache_evict(berth->kept, err) ? -1 : pagecache_evict(berth->scratch, err);
}

static int go_cold(const struct trial *trial, struct error *err)
{
	const struct plan *plan = trial->station->plan;

	switch (trial->load_kind->keeps_cache ? CACHE_WARM : plan->cache) {
	case CACHE_REMOUNT:
		if (trial->job_site != trial->site && target_remount(&trial->job_site->target, err))
			return -1;
		return target_remount(&trial->site->target, err);
	case CACHE_EVICT:
		if (evict(trial->job, plan->job->works_at_top, err) ||
		    evict(trial->load, trial->load_kind->works_at_top, err))
			return -1;
		/* Reading the directories may have dirtied their access times. */
		return pagecache_sync(trial->site->home, err);
	case CACHE_DROP:
		return pagecache_drop_all(err);
	default:
		return 0;
	}
}

static int check_homes(const struct trial *trial, struct error *err)
{
	const struct site *gone =
		file_exists("%s", trial->site->home) ? trial->job_site : trial->site;

	if (file_exists("%s", gone->home))
		return 0;
	return fail(
		err,
		"contest's own directory %s has been removed; a command must leave " SCRATCH_PREFIX
		"* alone",
		gone->home);
}

static int sync_sites(const struct trial *trial, struct error *err)
{
	if (trial->job_site != trial->site && pagecache_sync(trial->job_site->home, err))
		return -1;
	return pagecache_sync(trial->site->home, err);
}

static int settle(const struct trial *trial, struct sample *sample, struct error *err)
{
	struct statvfs st;

	if (*trial->site->target.spec->before &&
	    (sync_sites(trial, err) || target_describe(&trial->site->target, err) ||
	     target_describe(&trial->job_site->target, err)))
		return -1;
	if (statvfs(trial->site->home, &st) == 0 && st.f_blocks) {
		sample->capacity_bytes = (int64_t)(st.f_blocks * st.f_frsize);
		sample->used_bytes = (int64_t)((st.f_blocks - st.f_bfree) * st.f_frsize);
	}
	await_quiet(trial->site->target.counted);
	if (trial->job_site != trial->site)
		await_quiet(trial->job_site->target.counted);
	return 0;
}

static int reset_berth(const struct trial *trial, const struct berth *berth, struct error *err)
{
	return berth_run(berth, berth->work->reset, "resetting",
			 plan_deadline_ns(trial->station->plan), err);
}

/* Rounds are shuffled, so the sample before says nothing about what is cached. */
static int warm_up(const struct trial *trial, struct error *err)
{
	const struct berth *job = trial->job;

	if (reset_berth(trial, job, err) || berth_run(job, job->work->run, "warming up",
						      plan_deadline_ns(trial->station->plan), err))
		return -1;
	return berth_empty_scratch(job, err);
}

static int reset(const struct trial *trial, struct error *err)
{
	if ((trial->load_kind->keeps_cache && warm_up(trial, err)) ||
	    (!trial->alone_ns && reset_berth(trial, trial->job, err)))
		return -1;
	return reset_berth(trial, trial->load, err);
}

/* Nothing of this sample may be left to be written out during the next one. */
static int tidy(const struct trial *trial, struct error *err)
{
	if (check_homes(trial, err) || berth_empty_scratch(trial->job, err) ||
	    (trial->station->plan->keep ? berth_shelve_scratch : berth_empty_scratch)(trial->load,
										      err))
		return -1;
	return sync_sites(trial, err);
}

/* The first cause stands. A sample that was cut short by the user has not failed. */
static int void_sample(struct sample *sample, struct error *err)
{
	if (task_any_stuck() || signals_check(err))
		return -1;
	if (!sample->error)
		sample->error = xstrdup(err->text);
	return 0;
}

/* They come after the remount, which would undo their settings. */
static int measure_between_hooks(const struct trial *trial, struct sample *sample,
				 struct error *err)
{
	struct error later;
	int result;

	if (hooks_before(trial, sample, err))
		result = void_sample(sample, err);
	else
		result = settle(trial, sample, err) ? -1 : measure(trial, sample, err);
	if (hooks_after(trial, sample, &later) == 0)
		return result;
	if (result || signals_interrupted())
		error_print(&later);
	else if (!sample->error)
		sample->error = xstrdup(later.text);
	return result;
}

static int run_trial(const struct trial *trial, struct sample *sample, struct error *err)
{
	if (reset(trial, err)) {
		if (void_sample(sample, err))
			return -1;
	} else if (check_homes(trial, err) || sync_sites(trial, err) || go_cold(trial, err) ||
		   measure_between_hooks(trial, sample, err)) {
		return -1;
	}
	if (tidy(trial, err) == 0)
		return 0;
	/* An error that shows only at the sync arose during the sample. */
	if (!sample->error)
		sample->error = xstrdup(err->text);
	return -1;
}

/* As long as the job took, within limits, so that it meets the same part of the load's pass. */
static int add_load_alone(struct trial trial, struct sample *sample, struct error *err)
{
	struct sample alone = sample_blank();
	int result;

	alone.round = sample->round;
	trial.alone_ns = (int64_t)min_u64(
		max_u64((uint64_t)sample_span_ns(sample), SHORTEST_ALONE_NS), LONGEST_ALONE_NS);
	result = run_trial(&trial, &alone, err);
	sample->alone_wall_ns = alone.error ? UNKNOWN : alone.wall_ns;
	sample->alone_passes = alone.passes;
	if (alone.error) {
		sample->error = xprintf("with the load alone: %s", alone.error);
		sample->log = alone.log ? xstrdup(alone.log) : NULL;
	}
	sample_free(&alone);
	return result;
}

int sampler_take(struct station *station, const struct plan_cell *cell, struct sample *sample,
		 struct error *err)
{
	const struct plan *plan = station->plan;
	struct site *site = &station->sites[cell->target];
	struct site *job_site = &station->sites[cell->job_target];
	AUTO_BERTH struct berth job = berth_of(job_site, plan, &plan->job_setup);
	AUTO_BERTH struct berth load = berth_of(site, plan, &plan->loads[cell->load].setup);
	const struct trial trial = {
		.station = station,
		.site = site,
		.job_site = job_site,
		.job = &job,
		.load = &load,
		.load_kind = plan->loads[cell->load].load,
		.memory_bound_bytes = plan_memory_bound(plan, cell->load),
	};
	int result;

	job.space.data_seed = seed_mix(job.space.data_seed, (uint64_t)sample->number);
	load.space.data_seed = seed_mix(load.space.data_seed, (uint64_t)sample->number);
	result = run_trial(&trial, sample, err);
	sample->facts = json_incref(site->target.facts);
	if (job_site != site)
		sample->job_facts = json_incref(job_site->target.facts);
	if (result)
		return -1;
	return plan->fairness && load.work->run && !sample->error ?
		       add_load_alone(trial, sample, err) :
		       0;
}
