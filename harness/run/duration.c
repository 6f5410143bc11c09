#include "harness/run/duration.h"

#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

#include "harness/plan/record.h"
#include "harness/record/identity.h"
#include "harness/sys/cache.h"
#include "lib/util/clock.h"
#include "lib/util/digest.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define MOST_ENTRIES 2000
#define LARGEST_FILE_BYTES (256 * KIB)
#define LONGEST_STEP_S 1e7
/* Well within what fits in nanoseconds. */
#define LONGEST_S 1e9

/* The built-in guess. Any step takes STEP_S, however little it has to do. */
#define STEP_S 0.2
/*
 * These factors hold in real time only, since virtual time skips waits. The first is a compile's.
 */
#define SLOWDOWN_ON_MODEL 2.7
#define SLOWDOWN_UNDER_LOAD 2

struct duration_entry {
	struct step step;
	const char *key; /* in the cache; NULL until the entry is first used */
	double mean_s; /* in this run, or else in an earlier one; or NaN */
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

/* The time of a sample with no load. NaN if the job gives nothing to go by. */
static double guess_sample_s(const struct plan *plan, const struct step *step)
{
	const struct plan_cell *cell = &plan->cells[step->cell];
	const struct effort effort = setup_effort(plan, &plan->jobs[cell->job]);
	double seconds = effort.cpu_s > 0 ? effort.cpu_s * slowdown_of(plan, step->kernel) : NAN;

	if (effort.parallel)
		seconds /= (double)min_u64(plan_cpus(plan), plan->settings.make_jobs);
	if (plan_is_virtual(plan))
		return seconds;
	if (disk_spec_of(plan->targets[cell->job_target].disk)->kind == DISK_MODEL)
		seconds *= SLOWDOWN_ON_MODEL;
	return seconds + effort.paced_s;
}

/* A digest of the machine and of the sample's cell, or of all the cells on the step's target. */
static const char *key_of(const struct durations *durations, const struct step *step)
{
	const struct plan *plan = durations->plan;
	const char *engine = plan->guest_count ? plan->guests[step->kernel].engine->name : "";
	struct target_spec target = plan->targets[step->target];
	uint64_t digest = digest_text(DIGEST_START,
				      intern_printf("%u %s %s %" PRIu64, step->kind, durations->cpu,
						    engine, plan->guest_memory_bytes));

	/* The size follows from the plan's other loads, and a model is alike wherever it lies. */
	target.size_bytes = 0;
	if (disk_spec_of(target.disk)->kind == DISK_MODEL)
		target.path = "";
	for (size_t i = 0; i < plan->cell_count; i++) {
		const struct plan_cell *cell = &plan->cells[i];
		const struct conditions conditions = { .plan = &durations->record,
						       .job = plan_record_job(&durations->record,
									      cell->job),
						       .load = &durations->record.loads[cell->load],
						       .target = &target };

		if (step->kind == STEP_SAMPLE ? i == step->cell : cell->row_target == step->target)
			digest = digest_text(
				digest, text_intern_taken(conditions_key(
						&conditions, PART_JOB | PART_LOAD | PART_TARGET,
						IDENTITY_PLACE)));
	}
	return intern_printf("%016" PRIx64, digest);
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
static void write_cache(json_t *cache)
{
	AUTO_FREE char *directory = cache_directory();
	const char *path = cache_path(CACHE_DURATIONS, 0);
	AUTO_CLOSE int fd = -1;

	if (!directory || g_mkdir_with_parents(directory, 0700))
		return;
	while (json_object_size(cache) > MOST_ENTRIES)
		json_object_del(cache, json_object_iter_key(json_object_iter(cache)));
	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	/* Without a sync, the file would be written out during a sample of the next plan. */
	if (fd >= 0 && json_dumpfd(cache, fd, JSON_INDENT(1) | JSON_REAL_PRECISION(4)) == 0)
		fsync(fd);
}

struct durations durations_new(const struct plan *plan, const struct schedule *schedule)
{
	const size_t count = plan_kernel_count(plan) * (plan->cell_count + 2 * plan->target_count);

	return (struct durations){ plan,
				   schedule,
				   plan_record_of(plan),
				   machine_describe().cpu,
				   read_cache(),
				   .entries = xcalloc(count, sizeof(struct duration_entry)),
				   .count = count };
}

void durations_free(struct durations *durations)
{
	plan_record_free(&durations->record);
	json_decref(durations->cache);
	free(durations->entries);
}

static struct duration_entry *entry_of(const struct durations *durations, const struct step *step)
{
	const struct plan *plan = durations->plan;
	const size_t within = step->kind == STEP_SAMPLE ? step->cell :
							  plan->cell_count + 2 * step->target +
								  (step->kind == STEP_DROP);
	struct duration_entry *entry =
		&durations->entries[within * plan_kernel_count(plan) + step->kernel];

	if (entry->key)
		return entry;
	entry->step = *step;
	entry->key = key_of(durations, step);
	entry->mean_s = get_figure(durations->cache, entry->key);
	if (entry->mean_s <= 0 || entry->mean_s >= LONGEST_STEP_S)
		entry->mean_s = NAN;
	return entry;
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
	if (step->kind != STEP_SAMPLE)
		return STEP_S;
	baseline.cell = plan_baseline_of(durations->plan, step->cell);
	baseline.target = durations->plan->cells[baseline.cell].row_target;
	if (baseline.cell == step->cell)
		return STEP_S + guess_sample_s(durations->plan, step);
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

void durations_save(const struct durations *durations)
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
		write_cache(cache);
}
