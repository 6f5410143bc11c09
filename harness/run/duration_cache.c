#include "harness/run/duration_cache.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/run/tree_cache.h"
#include "harness/sys/topology.h"
#include "lib/util/digest.h"
#include "lib/util/units.h"

#define MOST_ENTRIES 2000
#define LARGEST_FILE_BYTES (256 * KIB)
#define LONGEST_STEP_S 1e7

static uint64_t with_text(uint64_t digest, const char *text)
{
	return digest_bytes(digest, text, strlen(text) + 1);
}

static uint64_t with_number(uint64_t digest, uint64_t number)
{
	return digest_bytes(digest, &number, sizeof(number));
}

static uint64_t with_setup(uint64_t digest, const struct setup *setup)
{
	digest = with_text(digest, setup->work->name);
	for (size_t i = 0; i < setup->work->param_count; i++)
		digest = with_text(digest, setup->values[i].text);
	for (size_t i = 0; i < CONTROLS; i++)
		digest = with_text(digest, setup->controls[i].text ?: "");
	return digest;
}

/* Not its size, which follows from the other loads of the plan. */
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
		digest = with_text(digest, texts[i]);
	return digest;
}

uint64_t duration_plan_key(const struct plan *plan)
{
	const uint64_t numbers[] = {
		plan_cpus(plan),      plan->settings.make_jobs, plan->guest_memory_bytes,
		plan->settings.cache, plan->settings.probes,	plan->settings.clock,
	};
	const uint64_t digest = digest_bytes(DIGEST_START, numbers, sizeof(numbers));

	return with_text(digest, machine_describe().cpu);
}

uint64_t duration_step_key(uint64_t plan_key, const struct plan *plan, const struct step *step)
{
	uint64_t digest = with_number(plan_key, step->kind);

	if (plan->guest_count)
		digest = with_text(digest, engine_name(plan->guests[step->kernel].engine));
	if (step->kind == STEP_SAMPLE) {
		const struct plan_cell *cell = &plan->cells[step->cell];
		const struct load_list loads = plan_loads_of(plan, cell->load);

		digest = with_setup(digest, &plan->jobs[cell->job]);
		for (size_t i = 0; i < loads.count; i++)
			digest = with_setup(digest, &loads.items[i]->setup);
		if (plan->loads[cell->load].load->work.run)
			digest = with_number(digest, (uint64_t)plan->settings.head_start_ns);
		digest = with_target(digest, &plan->targets[cell->job_target]);
		return with_target(digest, &plan->targets[cell->target]);
	}
	for (size_t i = 0; i < plan->job_count; i++)
		digest = with_setup(digest, &plan->jobs[i]);
	for (size_t i = 0; i < plan->load_count; i++)
		if (plan_has_load_on(plan, i, step->target))
			digest = with_setup(digest, &plan->loads[i].setup);
	return with_target(digest, &plan->targets[step->target]);
}

json_t *duration_cache_read(void)
{
	AUTO_FREE char *directory = tree_cache_directory();
	AUTO_FREE char *path = directory ? xprintf("%s/" DURATION_CACHE_NAME, directory) : NULL;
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

static struct short_text name_of(uint64_t key)
{
	struct short_text name;

	snprintf(name.text, sizeof(name.text), "%016" PRIx64, key);
	return name;
}

double duration_cache_get(const json_t *cache, uint64_t key)
{
	const double seconds = get_figure(cache, name_of(key).text);

	return seconds > 0 && seconds < LONGEST_STEP_S ? seconds : (double)NAN;
}

void duration_cache_put(json_t *cache, uint64_t key, double seconds)
{
	/* An object keeps its keys in the order of their insertion. */
	json_object_del(cache, name_of(key).text);
	put_figure(cache, name_of(key).text, seconds);
}

void duration_cache_write(json_t *cache, const struct janitor *janitor)
{
	const int fd = memfd_create(DURATION_CACHE_NAME, MFD_CLOEXEC);
	AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);
	struct error ignored;

	if (fd < 0)
		return;
	while (json_object_size(cache) > MOST_ENTRIES)
		json_object_del(cache, json_object_iter_key(json_object_iter(cache)));
	if (json_dumpfd(cache, fd, JSON_INDENT(1) | JSON_REAL_PRECISION(4)) == 0)
		tree_cache_store(DURATION_CACHE_NAME, path, janitor, &ignored);
	close(fd);
}
