#include "harness/run/duration.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/plan/space.h"
#include "harness/run/tree_cache.h"
#include "harness/sys/cache.h"
#include "harness/sys/topology.h"
#include "lib/util/clock.h"
#include "lib/util/digest.h"
#include "lib/util/units.h"

#define MOST_ENTRIES 2000
#define LARGEST_FILE_BYTES (256 * KIB)
#define LONGEST_STEP_S 1e7
/* Well within what fits in nanoseconds. */
#define LONGEST_S 1e9

/* The built-in guess. Any step takes STEP_S, however little it has to do. */
#define STEP_S 0.2
#define FILLED_BYTES_PER_S 200e6
/* In real time only, since the host does not wait in virtual time. The first is a compile's. */
#define SLOWDOWN_ON_MODEL 2.7
#define SLOWDOWN_UNDER_LOAD 2

struct duration_entry {
	struct step step;
	char key[sizeof("0123456789abcdef")]; /* in the cache */
	double mean_s; /* in this run, or else in an earlier one; or NaN */
	double guess_s;
	size_t measured; /* in this run */
	size_t left;
};

/* How many times as long CPU work takes under that kernel as on the host. */
static double slowdown_of(const struct plan *plan, size_t kernel)
{
	if (!plan->guest_count)
		return 1;
	if (plan->guests[kernel].engine->acceleration == ACCELERATION_PTRACE)
		return 2;
	return access("/dev/kvm", R_OK | W_OK) ? 23 : 1.2;
}

/* A sample counts as if it had no load. NaN if the job gives nothing to go by. */
static double guess_sample_s(const struct plan *plan, const struct plan_cell *cell, double slowdown)
{
	const struct effort effort = setup_effort(plan, &plan->jobs[cell->job]);
	double seconds = effort.cpu_s > 0 ? effort.cpu_s * slowdown : NAN;

	if (effort.parallel)
		seconds /= (double)min_u64(plan_cpus(plan), plan->settings.make_jobs);
	if (plan_is_virtual(plan))
		return seconds;
	if (disk_spec_of(plan->targets[cell->job_target].disk)->kind == DISK_MODEL)
		seconds *= SLOWDOWN_ON_MODEL;
	return seconds + effort.paced_s;
}

static double guess_step_s(const struct plan *plan, const struct step *step)
{
	const double slowdown = slowdown_of(plan, step->kernel);

	if (step->kind == STEP_SAMPLE)
		return STEP_S + guess_sample_s(plan, &plan->cells[step->cell], slowdown);
	if (step->kind == STEP_DROP)
		return STEP_S;
	return STEP_S +
	       slowdown * (double)space_needed(plan, step->target).kept_bytes / FILLED_BYTES_PER_S;
}

static uint64_t with_number(uint64_t digest, uint64_t number)
{
	return digest_bytes(digest, &number, sizeof(number));
}

static uint64_t with_setup(uint64_t digest, const struct setup *setup)
{
	digest = digest_text(digest, setup->work->name);
	for (size_t i = 0; i < setup->work->param_count; i++)
		digest = digest_text(digest, setup->values[i].text);
	for (size_t i = 0; i < CONTROLS; i++)
		digest = digest_text(digest, setup->controls[i].text ?: "");
	return digest;
}

/* A target's size is left out, since it follows from the other loads of the plan. */
static uint64_t with_target(uint64_t digest, const struct target_spec *spec)
{
	const char *const texts[] = {
		target_kind_name(spec->kind),
		spec->type,
		spec->mount_options,
		spec->mkfs_options,
		spec->disk,
		disk_spec_of(spec->disk)->kind == DISK_MODEL ? "" : spec->path,
		spec->before,
		spec->after,
		spec->settings,
	};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		digest = digest_text(digest, texts[i]);
	return digest;
}

/* A digest of the machine and of the settings that all the plan's steps depend on. */
static uint64_t key_of_plan(const struct plan *plan)
{
	const uint64_t numbers[] = {
		plan_cpus(plan),      plan->settings.make_jobs, plan->guest_memory_bytes,
		plan->settings.cache, plan->settings.probes,	plan->settings.clock,
	};
	const uint64_t digest = digest_bytes(DIGEST_START, numbers, sizeof(numbers));

	return digest_text(digest, machine_describe().cpu);
}

static uint64_t key_of_step(uint64_t plan_key, const struct plan *plan, const struct step *step)
{
	uint64_t digest = with_number(plan_key, step->kind);

	if (plan->guest_count)
		digest = digest_text(digest, plan->guests[step->kernel].engine->name);
	if (step->kind == STEP_SAMPLE) {
		const struct plan_cell *cell = &plan->cells[step->cell];
		const struct load_list loads = plan_loads_of(plan, cell->load);

		digest = with_setup(digest, &plan->jobs[cell->job]);
		for (size_t i = 0; i < loads.count; i++)
			digest = with_setup(digest, loads.items[i]);
		if (plan->loads[cell->load].load->work.run)
			digest = with_number(digest, (uint64_t)plan->settings.head_start_ns);
		digest = with_target(digest, &plan->targets[cell->job_target]);
		return with_target(digest, &plan->targets[cell->target]);
	}
	for (size_t i = 0; i < plan->job_count; i++)
		digest = with_setup(digest, &plan->jobs[i]);
	for (size_t i = 0; i < plan->load_count; i++)
		if (plan_works_on(plan, &plan->loads[i], step->target))
			digest = with_setup(digest, &plan->loads[i]);
	return with_target(digest, &plan->targets[step->target]);
}

/* The cache serves only estimates, so a file that is missing or damaged is an empty one. */
static json_t *read_cache(void)
{
	const char *path = cache_path(CACHE_DURATIONS, 0);
	json_t *cache = NULL;
	struct stat st;

	if (path && stat(path, &st) == 0 && S_ISREG(st.st_mode) &&
	    (uint64_t)st.st_size <= LARGEST_FILE_BYTES)
		cache = json_load_file(path, 0, NULL);
	if (json_is_object(cache))
		return cache;
	json_decref(cache);
	return must(json_object());
}

/* Keeps the entries that were put last. Of two runs that write at once, one's are lost. */
static void write_cache(json_t *cache, const struct janitor *janitor)
{
	const int fd = memfd_create("contest", MFD_CLOEXEC);
	AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
	struct error ignored;

	if (fd < 0)
		return;
	while (json_object_size(cache) > MOST_ENTRIES)
		json_object_del(cache, json_object_iter_key(json_object_iter(cache)));
	if (json_dumpfd(cache, fd, JSON_INDENT(1) | JSON_REAL_PRECISION(4)) == 0)
		tree_cache_store(cache_path(CACHE_DURATIONS, 0), path, janitor, &ignored);
	close(fd);
}

static size_t entries_of_kernel(const struct plan *plan)
{
	return plan->cell_count + 2 * plan->target_count;
}

static struct duration_entry *entry_of(const struct durations *durations, const struct step *step)
{
	const struct plan *plan = durations->plan;
	const size_t within = step->kind == STEP_SAMPLE ? step->cell :
							  plan->cell_count + 2 * step->target +
								  (step->kind == STEP_DROP);

	return &durations->entries[step->kernel * entries_of_kernel(plan) + within];
}

static void add_entry(struct durations *durations, const struct step *step, const json_t *cache,
		      uint64_t plan_key)
{
	const struct plan *plan = durations->plan;
	struct duration_entry *entry = entry_of(durations, step);

	entry->step = *step;
	snprintf(entry->key, sizeof(entry->key), "%016" PRIx64, key_of_step(plan_key, plan, step));
	entry->mean_s = get_figure(cache, entry->key);
	if (entry->mean_s <= 0 || entry->mean_s >= LONGEST_STEP_S)
		entry->mean_s = NAN;
	entry->guess_s = guess_step_s(plan, step);
}

struct durations durations_new(const struct plan *plan, const struct schedule *schedule)
{
	json_auto_t *cache = read_cache();
	const uint64_t plan_key = key_of_plan(plan);
	struct durations durations = { .plan = plan, .schedule = schedule };
	struct step step = { 0 };

	durations.count = plan_kernel_count(plan) * entries_of_kernel(plan);
	durations.entries = xcalloc(durations.count, sizeof(*durations.entries));
	for (; step.kernel < plan_kernel_count(plan); step.kernel++) {
		step.kind = STEP_SAMPLE;
		for (step.cell = 0; step.cell < plan->cell_count; step.cell++)
			add_entry(&durations, &step, cache, plan_key);
		for (step.target = 0; step.target < plan->target_count; step.target++) {
			step.kind = STEP_MAKE;
			add_entry(&durations, &step, cache, plan_key);
			step.kind = STEP_DROP;
			add_entry(&durations, &step, cache, plan_key);
		}
	}
	return durations;
}

void durations_free(struct durations *durations)
{
	free(durations->entries);
}

static void count_new_steps(struct durations *durations)
{
	while (durations->counted < durations->schedule->count)
		entry_of(durations, &durations->schedule->steps[durations->counted++])->left++;
}

void durations_note(struct durations *durations, const struct step *step, int64_t took_ns)
{
	struct duration_entry *entry = entry_of(durations, step);
	const double took_s = (double)took_ns / 1e9;

	count_new_steps(durations);
	entry->left--;
	if (took_ns == UNKNOWN)
		return;
	if (entry->measured++)
		entry->mean_s += (took_s - entry->mean_s) / (double)entry->measured;
	else
		entry->mean_s = took_s;
}

bool durations_is_guessed(const struct durations *durations, const struct step *step)
{
	return isnan(entry_of(durations, step)->mean_s);
}

double durations_expected_s(const struct durations *durations, const struct step *step)
{
	const struct duration_entry *entry = entry_of(durations, step);
	struct step baseline = *step;

	if (!isnan(entry->mean_s))
		return entry->mean_s;
	if (step->kind == STEP_SAMPLE)
		baseline.cell = plan_baseline_of(durations->plan, step->cell);
	if (baseline.cell == step->cell)
		return entry->guess_s;
	return (plan_is_virtual(durations->plan) ? 1 : SLOWDOWN_UNDER_LOAD) *
	       durations_expected_s(durations, &baseline);
}

int64_t duration_whole_ns(double seconds)
{
	return (int64_t)fmin(fmax(ceil(seconds), 1), LONGEST_S) * NS_PER_S;
}

int64_t durations_left_ns(struct durations *durations)
{
	double seconds = 0;

	count_new_steps(durations);
	for (size_t i = 0; i < durations->count; i++)
		if (durations->entries[i].left)
			seconds += (double)durations->entries[i].left *
				   durations_expected_s(durations, &durations->entries[i].step);
	seconds /= durations->plan->settings.parallel;
	return isnan(seconds) ? UNKNOWN : duration_whole_ns(seconds);
}

void durations_save(const struct durations *durations, const struct janitor *janitor)
{
	json_auto_t *cache = read_cache();
	bool any_sample = false;

	for (size_t i = 0; i < durations->count; i++) {
		const struct duration_entry *entry = &durations->entries[i];

		if (!entry->measured)
			continue;
		/* An object keeps its keys in the order of their insertion. */
		json_object_del(cache, entry->key);
		put_figure(cache, entry->key, entry->mean_s);
		any_sample = any_sample || entry->step.kind == STEP_SAMPLE;
	}
	if (any_sample)
		write_cache(cache, janitor);
}
