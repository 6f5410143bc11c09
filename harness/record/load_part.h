/* What one of a sample's loads did during the job, with all its workers together. */
#pragma once

#include "lib/util/schema.h"
#include "lib/workload/load_progress.h"

#define MOST_LOADS_AT_ONCE 8
/* A load that reaches less of its cap than this has fallen short of it. */
#define LEAST_CAP_SHARE 0.95

/* Counters are UNKNOWN, and passes NaN, where the load cannot tell. */
struct part_progress {
	size_t load; /* an index into the header's loads, which a damaged file may not have */
	double passes;
	double alone_passes; /* with --fairness, without the job */
	int64_t read_bytes;
	int64_t written_bytes;
	int64_t operations;
	int64_t cap; /* for each second; UNKNOWN without one */
	enum rate_unit cap_unit;
	int64_t cap_used; /* all that counted against it */
	struct latency latencies[LATENCIES];
};

extern const struct schema part_progress_schema;

/* How much of its cap it reached over that span: 1 for all of it, and NaN without a cap. */
double part_cap_share(const struct part_progress *part, int64_t span_ns);
