#include "harness/stats/gaps.h"

#include <inttypes.h>

#include "lib/util/text.h"

static void add_samples(const struct results *results, struct strv *gaps)
{
	uint64_t planned = 0;
	uint64_t taken = 0;

	for (size_t i = 0; i < results->run_count; i++) {
		const struct run *run = &results->runs[i];
		const int64_t least = run->header.planned_samples;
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

static bool has_section(const struct results *results, const char *name)
{
	for (size_t i = 0; i < results->run_count; i++)
		if (text_is(results->runs[i].header.experiment, name))
			return true;
	return false;
}

/* With several shards, a section that one lacks is another's. */
static void add_sections(const struct results *results, struct strv *gaps)
{
	AUTO_STRV struct strv planned = { 0 };
	AUTO_STRV struct strv names = { 0 };
	AUTO_FREE char *list = NULL;

	for (size_t i = 0; i < results->run_count; i++)
		for (size_t k = 0; k < results->runs[i].header.experiments.names.count; k++)
			strv_add_once(&planned, results->runs[i].header.experiments.names.items[k]);
	for (size_t i = 0; i < planned.count; i++)
		if (!has_section(results, planned.items[i]))
			strv_addf(&names, "[%s]", planned.items[i]);
	list = strv_join_prose(&names);
	if (names.count)
		strv_addf(gaps, "nothing is here of %s", list);
}

static void add_shards(const struct results *results, struct strv *gaps)
{
	AUTO_STRV struct strv present = { 0 };
	int64_t expected = 0;

	for (size_t i = 0; i < results->run_count; i++) {
		const struct header *header = &results->runs[i].header;

		expected = max_i64(expected, header->shards);
		if (header->shards != UNKNOWN)
			strv_add_once(&present, header->plan.shard);
	}
	if ((int64_t)present.count < expected)
		strv_addf(gaps, "%zu of %" PRId64 " shards are here", present.count, expected);
}

void gaps_find(const struct results *results, struct strv *gaps)
{
	add_samples(results, gaps);
	add_sections(results, gaps);
	add_shards(results, gaps);
}
