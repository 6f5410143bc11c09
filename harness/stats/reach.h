/* How much of a load's work reached its device. Pure. */
#pragma once

#include "harness/stats/series.h"

enum reach {
	REACH_YES,
	REACH_NO,
	REACH_UNKNOWN,
};

struct device_bytes {
	double read;
	double written;
};

/*
 * The load's bytes in one direction, for its rate: with those that had waited in the cache, and no
 * more than its device counted. Without a device's count, they are the load's own.
 */
double load_bytes_moved(const struct sample *sample, bool writes);
/* Whether the load's bytes measure its work, and not its passes. */
bool load_is_rated_in_bytes(struct series series, const struct workload_record *load);
/*
 * Whether the device's counters bear out the bytes that the load says it read or wrote, beyond
 * `job_alone`, which the job moves by itself on that device. There, NaN counts as 0.
 */
enum reach load_reach(const struct sample *sample, const struct workload_record *load,
		      struct device_bytes job_alone);
