#include "harness/record/load_part.h"

#define LATENCY(name) MEMBER(struct latency, name, FIELD_COUNTER)
static const struct field latency_members[] = {
	{ LATENCY(count) },  { LATENCY(mean_ns) },  { LATENCY(median_ns) },
	{ LATENCY(p99_ns) }, { LATENCY(worst_ns) },
};
static const struct schema latency_schema = SCHEMA_OF(struct latency, latency_members);

static const char *const cap_units[] = {
	[RATE_NONE] = "",
	[RATE_BYTES] = "bytes",
	[RATE_OPERATIONS] = "operations",
	NULL,
};

#define PART(name, type) MEMBER(struct part_progress, name, type)
#define LATENCY_OF(key, kind)                                                                     \
	MEMBER_AT(key, FIELD_OBJECT, offsetof(struct part_progress, latencies[kind])), OMIT_NONE, \
		.schema = &latency_schema

static const struct field part_members[] = {
	{ PART(load, FIELD_INDEX), WRITE_EMPTY },
	{ PART(passes, FIELD_NUMBER) },
	{ PART(alone_passes, FIELD_NUMBER), OMIT_NONE },
	{ PART(read_bytes, FIELD_COUNTER) },
	{ PART(written_bytes, FIELD_COUNTER) },
	{ PART(operations, FIELD_COUNTER) },
	{ PART(cap, FIELD_COUNTER), OMIT_NONE },
	{ PART(cap_unit, FIELD_CHOICE), OMIT_NONE, .choices = cap_units },
	{ PART(cap_used, FIELD_COUNTER), OMIT_NONE },
	{ LATENCY_OF("read_latency", LATENCY_READ) },
	{ LATENCY_OF("write_latency", LATENCY_WRITE) },
	{ LATENCY_OF("sync_latency", LATENCY_SYNC) },
};
const struct schema part_progress_schema = SCHEMA_OF(struct part_progress, part_members);

double part_cap_share(const struct part_progress *part, int64_t span_ns)
{
	if (part->cap <= 0 || span_ns <= 0)
		return NAN;
	return counter_figure(part->cap_used) / (double)part->cap * (double)NS_PER_S /
	       (double)span_ns;
}
