#include "harness/stats/gaps.h"

#include <inttypes.h>

static void add_samples(const struct results *results, struct strv *gaps)
{
	uint64_t planned = 0;
	uint64_t taken = 0;

	for (size_t i = 0; i < results->run_count; i++) {
		const struct run *run = &results->runs[i];
		const int64_t least = get_counter(run->header, "planned_samples");
		uint64_t count = 0;

		for (size_t k = 0; k < run->sample_count; k++)
			count += !run->samples[k].retaken;
		planned += least == UNKNOWN ? count : max_u64((uint64_t)least, count);
		taken += count;
	}
	if (taken < planned)
		strv_addf(gaps, "%" PRIu64 " of %" PRIu64 " planned samples were taken", taken,
			  planned);
}

/* With several shards, a section that one lacks is another's. */
static void add_sections(const struct results *results, struct strv *gaps)
{
	json_auto_t *missing = must(json_object());
	AUTO_STRV struct strv names = { 0 };
	AUTO_FREE char *list = NULL;
	const char *name;
	json_t *unused;

	for (size_t i = 0; i < results->run_count; i++)
		json_object_update(missing,
				   json_object_get(results->runs[i].header, "experiments"));
	for (size_t i = 0; i < results->run_count; i++)
		json_object_del(missing, get_text(results->runs[i].header, "experiment"));
	json_object_foreach(missing, name, unused)
		strv_addf(&names, "[%s]", name);
	list = strv_join_prose(&names);
	if (names.count)
		strv_addf(gaps, "nothing is here of %s", list);
}

static void add_shards(const struct results *results, struct strv *gaps)
{
	json_auto_t *present = must(json_object());
	int64_t expected = 0;

	for (size_t i = 0; i < results->run_count; i++) {
		const struct run *run = &results->runs[i];
		const int64_t count = get_counter(run->header, "shards");

		if (count == UNKNOWN)
			continue;
		expected = count > expected ? count : expected;
		put_flag(present, get_text(run_plan(run), "shard"), true);
	}
	if ((int64_t)json_object_size(present) < expected)
		strv_addf(gaps, "%zu of %" PRId64 " shards are here", json_object_size(present),
			  expected);
}

void gaps_find(const struct results *results, struct strv *gaps)
{
	add_samples(results, gaps);
	add_sections(results, gaps);
	add_shards(results, gaps);
}
